/* Blocks and inlined copies that share packets, and what else a compiler's DWARF refers to. */
#include "scopes.h"

int table[64];
int report(int);

static inline int scale(int x, int factor) {
  int product = x * factor;
  return product;
}

static inline int mask(int x, int bits) { return x >> bits; }

/* Its variables' locations need DW_OP_convert, which refers to a DIE. */
static inline long long widen(signed char c, long long v) {
  short narrow = (short)v + c;
  report(narrow);
  long long wide = narrow;
  report(0);
  return wide + narrow;
}

int mix(int a, int b, int c) {
  int scaled = scale(a, c);
  int moved = shifted(b, c);
  return scaled ^ moved;
}

/* A linker can fold these two. */
int twin(int a, int b, int c) { return scale(b, c) ^ mask(a, c); }
int other_twin(int a, int b, int c) { return scale(b, c) ^ mask(a, c); }

int sum(int *values, int count) {
  static int calls;
  int total = calls++;
  for (int i = 0; i < count; i++) {
    int value = values[i];
    total += scale(value, count) + mask(value, i);
    __asm__ volatile("");
    table[i & 63] = total;
  }
  if (total > 5) {
    int reported = report(total);
    if (reported < 0) goto done;
    total += scale(reported, count) ^ mask(total, reported);
  }
done:
  return total + widen(total, count);
}

int _start(int a, int b) { return mix(a, b, 3) + twin(a, b, 1) + sum(table, a); }

/* The offset of `last` takes four bytes, as that of a location list does. */
struct large { char bytes[1 << 20]; int last; } *large;
