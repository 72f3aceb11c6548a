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

/* The word would join the next packet, and the statement writes to another section too. */
int with_table(int x) {
  __asm__ volatile("jump 1f\n .word 0x12345678\n .byte 1\n .ascii \"a{\"\n .p2align 2\n 1:"
                   ".pushsection .rodata\n .word 1b\n .popsection");
  return x * 5;
}

int with_nop(int x) {
  __asm__ volatile("nop");
  return x;
}

int with_nops_as_data(int x) {
  __asm__ volatile(".word 0x7f00c000\n jump 1f\n .word 0, 0x7f00c000\n .p2align 4\n .word 0x78004020\n 1:");
  return x * 7;
}
