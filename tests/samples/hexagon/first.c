/* With second.c, a program. Both have a static `step`, and a weak `hook`. */
int left, right;
int second(int);

static inline int twice(int x) { return 2 * x + left; }

static inline void set_left(int x) { left = x; }

static inline void set_right(int x) { right = x; }

__attribute__((noinline)) static int step(int x) { return twice(x) ^ right; }

__attribute__((weak)) int hook(int x) { return x + 1; }

void set_both(int x) {
  set_right(x);
  set_left(x);
}

int unused(int x) { return step(x) * 7; }

int _start(int x) {
  switch (x) {
  case 0: return step(3);
  case 1: return second(right);
  case 2: return hook(x) + 4;
  case 3: set_both(hook(left)); return 0;
  case 4: return twice(right);
  case 5: return left - right;
  }
  return step(x);
}
