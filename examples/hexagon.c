/* Two inlined functions whose operations share packets. */
static inline int scale(int x, int factor) {
  return x * factor;
}

static inline int mask(int x, int bits) {
  return x >> bits;
}

int mix(int a, int b, int c) {
  int scaled = scale(a, c);
  int masked = mask(b, c);
  return scaled ^ masked;
}
