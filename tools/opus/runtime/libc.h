/* As much of the C library as fixed-point Opus uses. builds.py installs it under the standard headers' names. */

#include <stddef.h>

#define alloca __builtin_alloca
#define abs __builtin_abs
#define stderr NULL

typedef struct FILE FILE;

int fprintf(FILE *file, const char *format, ...);
_Noreturn void _exit(int code);
_Noreturn void abort(void);
void *malloc(size_t size);
void free(void *block);
void *memcpy(void *to, const void *from, size_t size);
void *memmove(void *to, const void *from, size_t size);
void *memset(void *to, int byte, size_t size);
double floor(double number);
