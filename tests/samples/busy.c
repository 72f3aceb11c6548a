/* A program to profile: its time goes to inlined calls, to a callback, and to the C library. */
#include <stdio.h>
#include <stdlib.h>

static inline unsigned mix(unsigned x)
{
    x ^= x >> 15;
    x *= 0x2c1b3c6d;
    return x ^ (x >> 12);
}

static inline unsigned twice(unsigned x)
{
    return mix(mix(x) + 1);
}

__attribute__((noinline)) unsigned hash(unsigned n)
{
    unsigned h = 0;
    for (unsigned i = 0; i < n; i++)
        h = twice(h + i);
    return h;
}

static int compare(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

static int values[200000];

int main(int argc, char **argv)
{
    for (int i = 0; i < 200000; i++)
        values[i] = rand();
    qsort(values, 200000, sizeof *values, compare);
    printf("%u\n", hash(30000000 * argc));
}
