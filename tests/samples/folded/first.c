// Each function with `3 * n + 1` has the same code, and so has each `helper`.
#include "shared.h"

volatile int sink;
int second(int);

KEEP int apples(int n) {
  note(n);
  return 3 * n + 1;
}

KEEP int pears(int n) {
  mark(n);
  return 3 * n + 1;
}

KEEP static int helper(int n) {
  sink = n;
  return n * 13;
}

KEEP int alone(int n) {
  return n + 1234;
}

#ifndef __cplusplus
int other_name(int) __attribute__((weak, alias("alone")));
#endif

int main(int n, char **words) {
  return apples(n) + pears(n) + helper(n) + alone(n) + second(n) + MORE(n);
}
