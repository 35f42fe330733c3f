/* x' = a x + b u and y = c x + d u + e + q u², solved exactly, as an FMU without derivatives. It aborts at a get after a
 * set between steps, and at a step if a is below `crashes_below`. */
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { U, Y, X, RATE, A, B, C, D, E, Q, CRASHES_BELOW, ENDS_AT, COUNT };
typedef struct { double v[COUNT]; bool is_stepping, was_set; } Fmu;

void *fmi3InstantiateCoSimulation(void) {
    Fmu *fmu = calloc(1, sizeof *fmu);
    return fmu->v[CRASHES_BELOW] = -1e9, fmu->v[ENDS_AT] = 1e9, fmu;
}

void fmi3FreeInstance(Fmu *fmu) { free(fmu); }
int fmi3EnterInitializationMode(Fmu *fmu) { return 0; }
int fmi3ExitInitializationMode(Fmu *fmu) { return fmu->is_stepping = true, 0; }
int fmi3Terminate(Fmu *fmu) { return 0; }

int fmi3DoStep(Fmu *fmu, double point, double step, bool only_forward, bool *event, bool *stop, bool *early, double *reached) {
    double *v = fmu->v;
    if (v[A] < v[CRASHES_BELOW]) abort();
    v[X] += (v[A] * v[X] + v[B] * v[U]) * (v[A] == 0 ? step : expm1(v[A] * step) / v[A]);
    *event = *early = false, *reached = point + step, *stop = *reached >= v[ENDS_AT];
    return fmu->was_set = false, 0;
}

int fmi3GetFloat64(Fmu *fmu, unsigned *references, size_t count, double *values) {
    double *v = fmu->v;
    if (fmu->was_set) abort();
    v[RATE] = v[A] * v[X] + v[B] * v[U], v[Y] = v[C] * v[X] + (v[D] + v[Q] * v[U]) * v[U] + v[E];
    while (count--) values[count] = v[references[count]];
    return 0;
}

int fmi3SetFloat64(Fmu *fmu, unsigned *references, size_t count, double *values) {
    while (count--) {
        if (fmu->is_stepping && references[count] != U) abort();
        fmu->v[references[count]] = values[count];
    }
    return fmu->was_set = fmu->is_stepping, 0;
}

int fmi3GetFMUState(Fmu *fmu, Fmu **state) { return *state = memcpy(malloc(sizeof *fmu), fmu, sizeof *fmu), 0; }
int fmi3SetFMUState(Fmu *fmu, Fmu *state) { return *fmu = *state, 0; }
int fmi3FreeFMUState(Fmu *fmu, Fmu **state) { return free(*state), *state = NULL, 0; }
