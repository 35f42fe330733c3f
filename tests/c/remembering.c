/* An FMU whose instances share a count of their steps, and give k times that. -DSTATIC, -DTHREAD, -DHEAP or
 * -DLIBC says where it is kept. With k = -100 it crashes, and with k = -50 it hangs. */
#include <stdlib.h>

#if defined(THREAD)
static __thread int count;
#elif defined(HEAP)
static int *kept;
#define count (*kept)
__attribute__((constructor)) static void load(void) { kept = calloc(1, sizeof *kept); }
#else
static int count;
#endif

void *fmi3InstantiateCoSimulation(void) {
    double *k = malloc(sizeof *k);
    *k = 1;
    return k;
}

int fmi3DoStep(double *k) {
    if (*k == -100) abort();
    while (*(volatile double *)k == -50) continue;
#ifdef LIBC
    count = rand() % 1000;
#endif
    count++;
    return 0;
}

int fmi3SetFloat64(double *k, void *references, size_t n, const double *values) { return *k = values[0], 0; }
int fmi3GetFloat64(double *k, void *references, size_t n, double *values) { return values[0] = *k * count, 0; }
int fmi3EnterInitializationMode(void) { return 0; }
int fmi3ExitInitializationMode(void) { return 0; }
int fmi3Terminate(void) { return 0; }
void fmi3FreeInstance(void *k) { free(k); }
