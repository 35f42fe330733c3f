/* COUNT lags in a row, every other one fast, for FMI 3. The references are u, y, and then each state and its rate. */
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

typedef struct { double u, x[COUNT]; } Chain;

static double rate(const Chain *chain, size_t at) {
    return ((at ? chain->x[at - 1] : chain->u) - chain->x[at]) * (at % 2 ? 1e5 : 10);
}

static Chain *make(void) {
    Chain *chain = calloc(1, sizeof *chain);
    return chain->u = 1, chain;
}

void *fmi3InstantiateCoSimulation(void) { return make(); }
void *fmi3InstantiateModelExchange(void) { return make(); }
void fmi3FreeInstance(Chain *chain) { free(chain); }

#define IDLE(name) int fmi3##name(void) { return 0; }
IDLE(EnterInitializationMode) IDLE(ExitInitializationMode) IDLE(Terminate) IDLE(SetTime)
IDLE(EnterEventMode) IDLE(UpdateDiscreteStates) IDLE(EnterContinuousTimeMode)

int fmi3GetFloat64(Chain *chain, const unsigned *references, size_t count, double *values) {
    while (count--) {
        unsigned it = references[count];
        values[count] = it == 0 ? chain->u : it == 1 ? chain->x[COUNT - 1] : it % 2 ? rate(chain, it / 2 - 1) : chain->x[it / 2 - 1];
    }
    return 0;
}

int fmi3SetFloat64(Chain *chain, const unsigned *references, size_t count, const double *values) {
    while (count--) *(references[count] ? &chain->x[references[count] / 2 - 1] : &chain->u) = values[count];
    return 0;
}

/* Only a single lag is stepped. */
int fmi3DoStep(Chain *chain, double point, double step) { return chain->x[0] += rate(chain, 0) * step / (1 + 5 * step), 0; }
int fmi3SetContinuousStates(Chain *chain, const double *x) { return memcpy(chain->x, x, sizeof chain->x), 0; }
int fmi3GetContinuousStates(Chain *chain, double *x) { return memcpy(x, chain->x, sizeof chain->x), 0; }

int fmi3GetContinuousStateDerivatives(Chain *chain, double *rates) {
    for (size_t at = 0; at < COUNT; at++) rates[at] = rate(chain, at);
    return 0;
}

int fmi3GetNominalsOfContinuousStates(Chain *chain, double *nominals) {
    for (size_t at = 0; at < COUNT; at++) nominals[at] = 1;
    return 0;
}
