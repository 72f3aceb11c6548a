/* See first.c. */
extern int left;

static inline int halve(int x) { return x / 2 - left; }

__attribute__((noinline)) static int step(int x) { return halve(x) * x; }

__attribute__((weak)) int hook(int x) { return x * x * x - 9; }

int second(int x) { return step(x) + step(x + 1); }
