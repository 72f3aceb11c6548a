/* No packet is led by an operation from this file, so the compiler's line table lacks it. */
static inline int shifted(int value, int bits) { return value >> bits; }
