/* A few library functions and the compiler's division routines, for a static Hexagon Linux program.
   Debian has no C library for Hexagon. */

#include "libc.h"

/* Opus prints only when an assertion fails, and the exit code tells of that. */
int fprintf(FILE *file, const char *format, ...) { return 0; }

void abort(void) { _exit(134); }

void *malloc(size_t size) {
    static _Alignas(8) char heap[1 << 18];
    static size_t used;
    if (size > sizeof heap - used)
        return NULL;
    void *block = heap + used;
    used += (size + 7) & ~7u;
    return block;
}

void free(void *block) {}

void *memmove(void *to, const void *from, size_t size) {
    char *target = to;
    const char *source = from;
    if (target < source)
        while (size--)
            *target++ = *source++;
    else
        while (size--)
            target[size] = source[size];
    return to;
}

void *memcpy(void *to, const void *from, size_t size) { return memmove(to, from, size); }

void *memset(void *to, int byte, size_t size) {
    for (char *target = to; size--;)
        *target++ = byte;
    return to;
}

void __hexagon_memcpy_likely_aligned_min32bytes_mult8bytes(void *to, const void *from, size_t size) { memmove(to, from, size); }

unsigned __hexagon_udivsi3(unsigned dividend, unsigned divisor) {
    unsigned quotient = 0;
    if (dividend < divisor)
        return 0;
    for (int bit = __builtin_clz(divisor) - __builtin_clz(dividend); bit >= 0; bit--)
        if (dividend >= divisor << bit) {
            dividend -= divisor << bit;
            quotient |= 1u << bit;
        }
    return quotient;
}

unsigned __hexagon_umodsi3(unsigned dividend, unsigned divisor) { return dividend - __hexagon_udivsi3(dividend, divisor) * divisor; }

int __hexagon_divsi3(int dividend, int divisor) {
    unsigned quotient = __hexagon_udivsi3(dividend < 0 ? 0u - dividend : dividend, divisor < 0 ? 0u - divisor : divisor);
    return (dividend ^ divisor) < 0 ? 0u - quotient : quotient;
}

int __hexagon_modsi3(int dividend, int divisor) { return dividend - __hexagon_divsi3(dividend, divisor) * divisor; }

long long __hexagon_divdi3(long long dividend, long long divisor) {
    unsigned long long rest = dividend < 0 ? 0ull - dividend : dividend;
    unsigned long long step = divisor < 0 ? 0ull - divisor : divisor;
    unsigned long long quotient = 0;
    for (int bit = 63; bit >= 0; bit--)
        if (rest >> bit >= step) {
            rest -= step << bit;
            quotient |= 1ull << bit;
        }
    return (dividend ^ divisor) < 0 ? 0ull - quotient : quotient;
}
