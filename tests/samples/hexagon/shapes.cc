// Templates, overloads, virtual calls and exceptions, with functions in sections of their own.
namespace geometry {
template <typename T> struct Point {
  T x, y;
  Point operator+(Point other) const { return {x + other.x, y + other.y}; }
  T dot(Point other) const { return x * other.x + y * other.y; }
};

struct Shape {
  virtual int area() const = 0;
};

struct Box : Shape {
  Point<int> size;
  int area() const override { return size.x * size.y; }
};

template <typename T> [[gnu::noinline]] T fold(const Point<T> *points, int count) {
  Point<T> sum{};
  for (int i = 0; i < count; i++)
    sum = sum + points[i];
  return sum.dot(points[0]);
}

int measure(const Point<int> *points, int count) { return fold(points, count) + 1; }
long long measure(const Point<long long> *points, int count) { return fold(points, count) * 0x123456789abLL; }
} // namespace geometry

struct Guard {
  int *depth;
  explicit Guard(int *depth) : depth(depth) { ++*depth; }
  ~Guard() { --*depth; }
};

void visit(const geometry::Shape &);

int walk(int *depth, int width) {
  Guard guard(depth);
  geometry::Box box;
  box.size = {width, [&] { return *depth + width; }()};
  visit(box);
  return *depth;
}
