#include "shared.h"

KEEP int figs(int n) {
  note(n);
  return 3 * n + 1;
}

KEEP int plums(int n) {
  sink = n;
  return 3 * n + 1;
}

KEEP static int helper(int n) {
  sink = n;
  return n * 13;
}

int second(int n) {
  return figs(n) + plums(n) + helper(n) + MORE(n);
}
