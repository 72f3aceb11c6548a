// Each function is on one line. The comment after it lists all that it touches, as `inline-chain
// --access` names it. A first word says how much an optimised build must give:
//   exact    one of them, with no alternative and no doubt
//   named    one of them, perhaps among alternatives
//   any      perhaps none, but nothing else as certain
__attribute__((weak)) void use(void *address) {}

struct table { int digit[10], letter[26]; };
int biased_down(struct table *t, long c) { return t->letter[c - 10]; } // named table.letter[]
int biased_down_int(struct table *t, int c) { return t->letter[c - 10]; } // named table.letter[]
int biased_up(struct table *t, long c) { return t->digit[c + 10]; } // named table.digit[]
int biased_far(struct table *t, long c) { return t->letter[c - 'a']; } // any table.letter[]
int biased_by_one(struct table *t, long c) { return t->letter[c - 1]; } // any table.letter[]
int unbiased(struct table *t, long c) { return t->letter[c]; } // named table.letter[]
int masked(struct table *t, long c) { return t->digit[c & 7]; } // exact table.digit[]
int reversed(struct table *t, long c) { return t->letter[-c - 10]; } // any table.letter[]
int doubled(struct table *t, long c) { return t->letter[2 * c - 10]; } // named table.letter[]
void walked(struct table *t, long n) { for (long c = 10; c < n; c++) { t->letter[c - 10]++; use(0); } } // any table.letter[] table.letter[0]

struct list { long count, item[8]; char name[16]; };
long only_array(struct list *l, long i) { return l->item[i]; } // exact list.item[]
long only_array_later(struct list *l, long i) { return l->item[i + 2]; } // exact list.item[]
long only_array_earlier(struct list *l, long i) { return l->item[i - 1]; } // any list.item[]
char other_stride(struct list *l, long i) { return l->name[i]; } // exact list.name[]
long row_of_lists(struct list *l, long i) { return l[i].count; } // any list.count
long as_words(struct list *l, long i) { return ((long *)l)[i]; } // any

struct pair { int x, y; };
struct seven { long a, b, c, d, e, f, g; };
struct mixed { long words[7]; struct seven sevens[5]; struct pair pairs[4]; };
long into_words(struct mixed *m, long i) { return m->sevens[i - 1].a; } // any mixed.sevens[].a
int into_words_narrow(struct mixed *m, long i) { return m->pairs[i - 42].x; } // any mixed.pairs[].x
long into_pairs(struct mixed *m, long i) { return m->words[i + 42]; } // any mixed.words[]
int in_pairs(struct mixed *m, long i) { return m->pairs[i].y; } // named mixed.pairs[].y

struct grid { char tag; short cell[4][8]; };
short constant_cell(struct grid *g) { return g->cell[2][5]; } // exact grid.cell[2][5]
short any_row(struct grid *g, long i) { return g->cell[i][3]; } // exact grid.cell[][]
short any_cell(struct grid *g, long i, long j) { return g->cell[i][j]; } // exact grid.cell[][]

struct tailed { int fixed[4]; int rest[]; };
int in_tail(struct tailed *t) { return t->rest[3]; } // exact tailed.rest[3]
int before_tail(struct tailed *t, long i) { return t->rest[i - 4]; } // named tailed.rest[]

struct a { long one, two; };
struct b { long three, four; };
struct pointers { struct a *as[4]; struct b *bs[4]; };
long through_biased(struct pointers *p, long i) { return p->bs[i - 4]->four; } // named pointers.bs[] b.four

int digits[10] = {1}, letters[26] = {2}, more[10] = {3};
static int low[10] = {4}, high[10] = {5}, top[10] = {6};
void keep(void) { use(low), use(high), use(top); } // any
int global_down(long c) { return letters[c - 10]; } // any letters
int global_down_far(long c) { return digits[c - 26]; } // any digits
int global_up(long c) { return letters[c + 26]; } // any letters
int global_plain(long c) { return letters[c]; } // named letters
int static_down(long c) { return high[c - 10]; } // any high
int static_up(long c) { return high[c + 10]; } // any high
int local_down(long c) { int first[12], second[12]; use(first); use(second); return second[c - 12]; } // any second
int local_up(long c) { int first[12], second[12]; use(first); use(second); return second[c + 12]; } // any second
int local_only(long c) { int only[12]; use(only); return only[c]; } // exact only

struct padded { char kind; long value; };
struct halves { int low, high, next; };
struct real { double number; void *link; };
long wider(struct padded *p) { return *(long *)p; } // any
int straddling(struct halves *h) { return *(int *)((char *)h + 2); } // any
long over_the_end(struct halves *h) { return *(long *)&h->next; } // any
int past_the_end(struct halves *h) { return ((struct pair *)(h + 1))->y; } // any pair.y
int in_a_double(struct real *r) { return ((struct halves *)r)->high; } // any halves.high
int in_a_pointer(struct real *r) { return ((struct halves *)r)->next; } // any halves.next
int one_flag(struct halves *h) { return h->high & 0x100 ? 3 : 7; } // exact halves.high

struct node { struct node *next; };
struct entry { long key; struct node node; long value; };
long before_member(struct node *n) { return ((struct entry *)((char *)n - 8))->key; } // any entry.key
long after_member(struct node *n) { return ((struct entry *)((char *)n - 8))->value; } // any entry.value

union either { long number; struct pair pair; };
int in_union(union either *e) { return e->pair.y; } // named either.pair.y

struct flags { int id; unsigned ready : 1, count : 15, kind : 16; };
unsigned bit_field(struct flags *f) { return f->kind; } // exact flags.kind

struct rgb { char c[3]; };
struct five { char c[5]; };
struct row { _Atomic struct rgb slot[8]; _Atomic struct five deep[2][2]; struct rgb plain[4]; };
char plain_after_atomics(struct row *r) { return r->plain[2].c[1]; } // exact row.plain[2].c[1]
char atomic_byte(struct row *r) { return *(char *)&r->slot[5]; } // exact row.slot[5].c[0]
char atomic_nested(struct row *r) { return *(char *)&r->deep[1][1]; } // exact row.deep[1][1].c[0]
