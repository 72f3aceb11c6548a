/* Walks a list in a random order. Reading `mass` misses the cache, and so brings in `next`. */
#include <stdlib.h>

struct particle {
    long id;
    char name[120];
    long mass;
    struct particle *next;
    char notes[112];
};

enum { COUNT = 1 << 18 };

__attribute__((noinline)) long weigh(volatile struct particle *p, long steps)
{
    long sum = 0;
    while (steps--) {
        sum += p->mass;
        p = p->next;
    }
    return sum;
}

int main(void)
{
    struct particle *all = calloc(COUNT, sizeof *all);
    for (unsigned i = 0; i < COUNT; i++)
        all[i].next = &all[(i * 1664525u + 1013904223u) % COUNT];
    return weigh(all, 5000000) != 0;
}
