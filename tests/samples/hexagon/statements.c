/* asm statements: of several packets, empty, and with a word of data among its packets. */
static inline int swap(int x) {
  __asm__("%0 = swiz(%0)\n %0 = not(%0)" : "+r"(x));
  return x;
}

int several(int x) {
  __asm__ volatile("" ::: "memory");
  return swap(x) + 1;
}

int with_data(int x) {
  __asm__ volatile(".word 0x7800c020" ::: "r0");
  return x * 3;
}
