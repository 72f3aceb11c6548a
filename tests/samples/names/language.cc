// One use of each C++ construct that has a mangling of its own. It includes no header, so it compiles quickly.

using size_t = decltype(sizeof 0);
void *operator new(size_t, void *) noexcept;
namespace std { class type_info; template <class T> struct initializer_list { const T *begin; size_t size; }; }
template <class T> T &&declval();
template <class...> struct List {};
template <auto...> struct Values {};
template <int> struct Number {};
template <bool, class T = void> struct If {};
template <class T> struct If<true, T> { using type = T; };
template <class T> struct Trait { static constexpr bool value = true; using type = T; template <class U> struct Inner { static constexpr int value = 1; }; };
namespace ns { template <class T> struct Trait { static constexpr bool value = true; }; template <class T> constexpr bool is = true; template <class T> T id(T); }

struct Plain {
  int field; int array[3];
  int method(int); int constant() const; void lvalue() &; void rvalue() const volatile &&; static int shared(); Plain *operator->();
  template <class T> static T make();
  struct Nested {};
};
enum Colour { red, green };
enum class Small : char { one = 1 };
int global; int table[4]; void function(int) {}

namespace constructors {
struct S {
  template <class T> S(int *, T) {}
  template <class T> S(long *, T) {}
  template <class... T> S(char, T &&...) {}
  S(double) {}
  ~S() {}
};
struct Heir : S { using S::S; };
template <class T> struct Box { template <class U> Box(const Box<U> &, U) {} Box() {} ~Box() {} };
void use() { S a((int *)0, 'c'), b((long *)0, 'c'), c('c'), d('c', global, 1.0); Heir e(1.0), f((int *)0, 1); Box<int> g; Box<long> h(g, 1); }
}

namespace operators {
struct S {
  operator int() const { return 0; }
  template <class T> operator T *() { return 0; }
  template <class T> operator List<T, T>() { return {}; }
  template <class T> bool operator<(T) { return 0; }
  template <class T> bool operator<<(T) { return 0; }
  template <class T> bool operator>(T) { return 0; }
  template <class T> bool operator>>(T) { return 0; }
  template <class T> int operator<=>(T) { return 0; }
  void operator()() {} void operator[](int) {} void operator,(int) {} void operator->*(int) {} void operator++(int) {} void operator~() {}
  void operator co_await() {}
  static void *operator new[](size_t) { return &global; } static void operator delete(void *) {}
};
struct Any { template <class T> operator T() const { return T(); } };
int operator""_km(unsigned long long) { return 0; }
template <char...> int operator""_m() { return 0; }
void use(S s) {
  int i = s; char *p = s; List<int, int> l = s; s < 1; s << 1; s > 1; s >> l; s <=> 1; s(); s[1]; s, 1; s->*1; s++; ~s; s.operator co_await();
  new S[1]; delete &s; long n = Any(); 12_m;
}
}

namespace types {
void builtins(wchar_t, bool, signed char, unsigned char, short, unsigned short, unsigned, long long, unsigned long long, __int128, unsigned __int128,
              float, long double, __float128, char8_t, char16_t, char32_t, decltype(nullptr), _Complex double, ...) {}
void pointers(const volatile int *__restrict *, int (*)(int), int (&)[3], int (*)[2][3], int (*(*)(char))[4], void (*(&)[2])(), const char (&)[], int (*const *)()) {}
void members(int Plain::*, int (Plain::*)(int), int (Plain::*)() const, void (Plain::*)() &, void (Plain::*)() const volatile &&, int (Plain::*)[3], int (Plain::**)() const) {}
void exceptions(void (*)() noexcept, int (Plain::*)() const noexcept, void (*(*)(int) noexcept)(char)) {}
void vectors(float __attribute__((vector_size(16))), const int __attribute__((vector_size(8))) *) {}
void arguments(List<int(), int[2], int(int) const, int *(), int (*())(), const int[2], int &(Plain &), List<>, List<List<>>>) {}
template <class T> void constant(const T &, const T *) {}
template <class T> void forwarded(T &&, T &) {}
template <class T> T *returned(T *) { return 0; }
template <class T> T Plain::*member(T) { return 0; }
template <class T, int N> T (&same(T (&array)[N]))[N] { return array; }
template <int N> void longer(int (&)[N + 1]) {}
template <bool B> void conditional(void (*)() noexcept(B)) {}
template <template <class...> class C, class T> C<T> wrapped(C<T>, C<T, T>) { return {}; }
template <class... T> void pack(T...) {}
template <class... T> void middle(int, T &&..., int) {}
template <class... T, class... U> void two(List<T...>, List<List<U, T...>...>, const U *...) {}
template <class... T, class U> void first(U) {}
template <class T> void dependent(typename T::Nested, typename Trait<T>::template Inner<int>, struct T::Nested *) {}
template <class T> auto deduced(T t) { return t; }
template <class T> decltype(auto) exact(T t) { return t; }
void use() {
  constant<int[2]>({}, 0); constant<const int>(0, 0); constant<void (*)()>(0, 0); constant<void(int)>(function, 0); constant<volatile int>(global, 0);
  forwarded<int &>(global, global); forwarded<int &&>(1, global); forwarded<int (&)[4]>(table, table); forwarded<void (&)(int)>(function, function);
  returned(function); returned(&table); member(1); same(table); longer<3>(table); conditional<true>(0); wrapped<List, int>({}, {});
  pack(); pack(1, 'c', List<>()); middle<>(1, 1); middle<int &, char>(1, global, 'c', 1); two(List<int, char>(), List<List<long, int, char>, List<bool, int, char>>(), (long *)0, (bool *)0);
  first(1); dependent<Plain>({}, {}, 0); deduced(1); exact(1);
}
}

namespace literals {
struct Point { int x, y; };
struct Text { char text[4]; };
union Either { int a; char b; };
void integers(Values<1, -1, 1u, 1l, 1ul, 1ll, 1ull, (short)-1, 'a', (unsigned char)1, L'a', u'a', true, false, (__int128)1, green, Small::one>) {}
void addresses(Values<&global, &function, &Plain::field, &Plain::method, &Plain::constant, &Plain::shared, &Plain::make<int>, nullptr, (int *)0, (int Plain::*)0>) {}
void objects(Values<Point{1, 2}, Point{}, Text{"abc"}, Either{.b = 1}, 1.5, 1.5f>) {}
template <int &> void reference() {}
template <void (&)(int)> void callback() {}
template <Point P> const int *address() { return &P.x; }
void use() { reference<global>(); callback<function>(); address<Point{3, 4}>(); }
}

namespace expressions {
int Plain::*field;
#define CASE(name, expression) template <class T> auto name(T t, int i) -> List<decltype(expression)> { return {}; } auto *name##_used = &name<Plain *>;
CASE(unary, (-*&t->field, +i, !t, ~t->field)) CASE(steps, (++t, t--)) CASE(binary, t + i * 2 - 1) CASE(compare, (t < t, t > t, t >= t, t->field >> 1, t == 0 && t || i))
CASE(assign, t += i) CASE(choose, t ? t : nullptr) CASE(index, t[i].array[0]) CASE(call, t->method(i)) CASE(free_call, ns::id(t)) CASE(known_call, (function(i), t))
CASE(member_pointer, (t->*field, (*t).*field)) CASE(member_template, t->template make<T>()) CASE(named_operator, t->operator->())
CASE(casts, (static_cast<void *>(t), const_cast<T>(t), reinterpret_cast<long>(t), dynamic_cast<T>(t), (long)t, T(), T(t)))
CASE(braces, (T{}, T{t}, Trait<T>{})) CASE(sizes, sizeof(T) + sizeof t + alignof(T)) CASE(allocate, (new T, new T(t), new (t) T{t}, ::new T()))
CASE(release, (delete t, delete[] t, ::delete t)) CASE(raise, (t ? throw t : 1, t ? throw : 1)) CASE(destroy, t.~T())
CASE(scoped, Trait<T>::value) CASE(deeply_scoped, Trait<T>::template Inner<T>::value) CASE(namespaced, ns::Trait<T>::value) CASE(rooted, ::ns::is<T>)
CASE(value, declval<T>()->field) CASE(text, (t, "text")) CASE(real, (t, 1.5)) CASE(qualified_member, t->Plain::field)
template <class T> typename If<(sizeof(T) > 1) && !ns::is<T *> == false, T>::type enabled(T t) { return t; }
template <class T> typename If<Trait<T>::value && ns::Trait<T>::value>::type both(T, Trait<T>, ns::Trait<T>) {}
template <int N> Number<-N + 1> negated(Number<N>) { return {}; }
template <class... T> auto folds(T... t) -> decltype((t + ...) + (... * t) + (1 + ... + t) + (t - ... - 1)) { return 0; }
template <class... T> auto count(T... t) -> Number<sizeof...(T) + sizeof...(t)> { return {}; }
template <class F, class... T> auto apply(F f, T &&...t) -> decltype(f(static_cast<T &&>(t)...)) {}
template <class F, class... T> auto pass(F f, T... t) -> decltype(f(t...)) {}
template <int... N> void sequence(Values<N...>, Values<(N + 1)...>) {}
template <class T> void later(T t, decltype(t) *, void (*)(T u, decltype(u) *, decltype(t) *)) {}
struct This { int f(int); template <class T> auto g(T t) -> decltype(this->f(t)) { return 0; } };
void use() { enabled(1); both(1, {}, {}); negated(Number<2>()); folds(1, 2l); count(1, 2); apply(function, 1); pass(function, 1); sequence<1, 2>({}, {}); later<int>(1, 0, nullptr); This().g(1); }
}

namespace locals {
template <class F> void run(F f) { f(1); }
template <class F> void forward(F &&f) { f(1); }
inline void lambdas() {
  run([](int) {}); run([](int) {}); run([](auto) {}); run([](auto &&...) mutable {}); run([]<class T>(T) {}); run([]<class... T>(T...) {});
  []<int N, template <class...> class C>(Number<N>, C<int>, auto) {}(Number<1>(), List<int>(), 1);
  run([](int) { run([](auto x) { run([](decltype(x)) {}); }); });
  void (*pointer)(int) = [](int) {};
}
template <class T> void in_template(T t, T *) { forward([](T) {}); forward([](auto, T * = 0) {}); struct Local { Local(T) {} void operator()(T) {} }; run(Local(t)); }
template <class T> struct Holder { template <class U> Holder(T, U &&) { forward([](U) {}); } int member = [] { return 1; }(); };
inline int twins() {
  { struct Twin { static int f() { static int n = Plain::shared(); return n; } }; Twin::f(); }
  { struct Twin { static int f() { return 2; } }; return Twin::f(); }
}
inline int defaults(int a = [] { return 1; }()) { return a; }
struct Defaults { int f(int a = [] { return 1; }(), int b = [] { return 2; }()) { return a + b; } struct { void f() {} } first; enum { a } second; };
inline auto variable = [](int) {};
template <class T> auto variable_template = [](T) {};
static void internal() { static int n = Plain::shared(); run([](int) {}); }
namespace { struct Hidden { Hidden() {} void f() {} }; auto unnamed = [](int) {}; }
void use() {
  lambdas(); in_template(1, &global); Holder<char>('c', 1); twins(); defaults(); Defaults d; d.f(); d.first.f(); types::pack(d.second); variable(1); variable_template<int>(1);
  internal(); Hidden().f(); run(unnamed); run([](int) {});
}
}

namespace tags {
struct [[gnu::abi_tag("one", "two")]] Tagged { Tagged() {} ~Tagged() {} [[gnu::abi_tag("three")]] Tagged(int) {} };
Tagged result() { return Tagged(1); }
template <class T> [[gnu::abi_tag("four")]] void generic(T) {}
void use() { generic(Tagged()); }
}

namespace specials {
struct A { virtual ~A() {} virtual A *clone() { return 0; } int a; };
struct B { virtual ~B() {} virtual B *clone() { return 0; } int b; };
struct C : A, B { C *clone() override { return 0; } };
struct D : virtual C { D *clone() override { return 0; } };
struct E : D {};
thread_local E each;
const int &temporary = Plain::shared();
auto [left, right] = literals::Point{1, 2};
void use() { (void)&each; }
}

namespace concepts {
template <class T> concept Any = true;
template <class T, class U> concept Like = sizeof(T) == sizeof(U);
template <Any T> void constrained(T) {}
template <Like<int> T, Any... U> void with_arguments(T, U...) {}
template <class T> requires Any<T> && (sizeof(T) > 1) void before(T) {}
template <class T> void after(T) requires Any<T> || Like<T, char> {}
template <class T> void inline_requirements(T) requires requires(T t) { t + 1; typename Trait<T>::type; { t } noexcept -> Any; requires Any<T>; } {}
void abbreviated(Any auto) {}
template <Any auto N> void value() {}
template <class T, typename If<Trait<T>::value, int>::type = 0> void enabled(T) {}
template <class T> struct Member { void f() requires Any<T> {} template <class U> void g(U) requires Like<T, U> {} friend void befriended(Member) requires Any<T> {} };
void use() {
  constrained(1); with_arguments(1, 2, 3); before(1); after(1); inline_requirements(1); abbreviated(1); value<1>(); enabled(1);
  Member<int> m; m.f(); m.g(1); befriended(m); []<Any T>(T) requires Any<T> {}(1); [](Any auto) {}(1);
}
}
