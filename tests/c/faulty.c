/* x' = u - k x and y = x + 2 u as an FMU, with the one fault that -DFAULT='"name"' asks for. */
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define HAS(fault) (!strcmp(FAULT, fault))
enum { TIME, U, K, X, DER_X, Y };
enum { INSTANTIATED, INITIALIZING, STEPPING, TERMINATED };

typedef struct { double value[4], stop, mode, checksum; } State;
typedef struct {
    State state;
    void *environment;
    void (*log)(void *, int, const char *, const char *);
    bool failed, logs;
} Fmu;

static int instances;
static double shared_x;
static void *first_thread;
static _Thread_local char this_thread;

/* A Rust host would shrug off the first raise(SIGSEGV). */
static void crash(void) { *(volatile int *)NULL = 0; }

static int refuse(Fmu *fmu) {
    if (!HAS("reasons") && (fmu->logs || !HAS("obeys-logging-off")))
        fmu->log(HAS("environment") ? NULL : fmu->environment, 3, NULL, "refused");
    fmu->state.mode = TERMINATED, fmu->failed = true;
    return HAS("discards") ? 2 : 3;
}
/* Refuses the call, unless forgetting this rule is the fault. */
#define RULE(name, holds) if (!HAS(name) && !(holds)) return refuse(fmu)
#define IN_MODE(wanted) RULE("wrong-state", fmu->state.mode == wanted)

const char *fmi3GetVersion(void) { return "3.0"; }

int fmi3Reset(Fmu *fmu) {
    if (HAS("recovery") && fmu->failed) return 0;
    const double k = HAS("reset") && fmu->state.value[K] ? fmu->state.value[K] : HAS("start-values") ? 4 : 3;
    fmu->state = (State){.value = {0, 0, k, 1}};
    return 0;
}

void *fmi3InstantiateCoSimulation(char *name, char *token, char *resources, bool visible, bool logging, bool events,
                                  bool early, void *references, size_t count, void *environment, void *log) {
    Fmu *fmu = calloc(1, sizeof *fmu);
    fmu->environment = environment, fmu->log = log, fmu->logs = logging;
    fmi3Reset(fmu);
    if (HAS("determinism")) fmu->state.value[X] += 1e-12 * instances++;
    if (HAS("instances")) shared_x = 1;
    if (!first_thread) first_thread = &this_thread;
    if (HAS("silence")) puts("hello");
    /* Unlike atexit, this waits for the end of the process even if the library is unloaded. */
    if (HAS("crashes-at-exit")) on_exit((void (*)(int, void *))abort, NULL);
    return fmu;
}

void fmi3FreeInstance(Fmu *fmu) { free(fmu); }

int fmi3EnterInitializationMode(Fmu *fmu, bool has_tolerance, double tolerance, double start, bool has_stop, double stop) {
    IN_MODE(INSTANTIATED);
    fmu->state.value[TIME] = start, fmu->state.stop = has_stop ? stop : INFINITY, fmu->state.mode = INITIALIZING;
    return 0;
}

int fmi3ExitInitializationMode(Fmu *fmu) {
    IN_MODE(INITIALIZING);
    return fmu->state.mode = STEPPING, 0;
}

int fmi3Terminate(Fmu *fmu) {
    if (!fmu) return 3;
    IN_MODE(STEPPING);
    return fmu->state.mode = TERMINATED, 0;
}

int fmi3DoStep(Fmu *fmu, double point, double step, bool unused, bool *event, bool *stop, bool *early, double *reached) {
    double *value = fmu->state.value;
    IN_MODE(STEPPING);
    RULE("null-pointer", event && stop && early && reached);
    RULE("not-finite", !isnan(step));
    RULE("backward-step", !(step <= 0));
    RULE("skipped-time", fabs(point - value[TIME]) < 1e-9);
    RULE("past-stop-time", !(point + step > fmu->state.stop + 1e-9));
    if (HAS("simulation") && point > 0.45) crash();
    if (HAS("exits") && point > 0.45) exit(0);
    if (HAS("crashes-if-stiff") && value[K] > 10) crash();
    if (HAS("crashes-on-a-thread") && first_thread != &this_thread) crash();
    if (HAS("fails") && point > 0.45) return refuse(fmu);
    if ((HAS("huge-step") && step > 1e9) || HAS("hangs")) for (;;) pause();
    if (HAS("threads") && first_thread != &this_thread) value[X] = 0;
    double *x = HAS("instances") ? &shared_x : &value[X];
    value[X] = *x = value[U] / value[K] + (*x - value[U] / value[K]) * exp(-value[K] * step);
    *event = *early = false, *stop = HAS("ends-early") && point > 0.25, *reached = value[TIME] = point + step;
    return 0;
}

int fmi3GetFloat64(Fmu *fmu, unsigned *references, size_t count, double *values, size_t value_count) {
    const double *value = fmu->state.value;
    RULE("null-pointer", references && values);
    RULE("wrong-count", count == value_count);
    for (size_t i = 0; i < count; i++) {
        RULE("unknown-reference", references[i] <= Y);
        const double y = value[X] + 2 * value[U] + (HAS("dependencies") ? value[K] : 0);
        values[i] = references[i] >= Y ? y : references[i] == DER_X ? value[U] - value[K] * value[X] : value[references[i]];
    }
    return 0;
}

int fmi3SetFloat64(Fmu *fmu, unsigned *references, size_t count, double *values, size_t value_count) {
    for (size_t i = 0; i < count; i++) {
        RULE("unknown-reference", references[i] <= Y);
        RULE("not-finite", isfinite(values[i]));
        RULE("read-only", references[i] == U || ((references[i] == K || references[i] == X) && fmu->state.mode < STEPPING));
        if (references[i] <= X) fmu->state.value[references[i]] = values[i];
    }
    return 0;
}

static double slope(Fmu *fmu, unsigned unknown, unsigned known) {
    const double *value = fmu->state.value;
    if (unknown == Y) return known == X ? 1 : known == U ? 2 : 0;
    return known == U ? 1 : known == K ? -value[X] : HAS("derivatives") ? value[K] : -value[K];
}

int fmi3GetDirectionalDerivative(Fmu *fmu, unsigned *unknowns, size_t rows, unsigned *knowns, size_t columns,
                                 double *seed, size_t seeds, double *result, size_t results) {
    for (size_t row = 0; row < rows; row++) {
        result[row] = 0;
        for (size_t column = 0; column < columns; column++) result[row] += slope(fmu, unknowns[row], knowns[column]) * seed[column];
    }
    return 0;
}

int fmi3GetAdjointDerivative(Fmu *fmu, unsigned *unknowns, size_t rows, unsigned *knowns, size_t columns,
                             double *seed, size_t seeds, double *result, size_t results) {
    for (size_t column = 0; column < columns; column++) {
        result[column] = HAS("adjoint");
        for (size_t row = 0; row < rows; row++) result[column] += slope(fmu, unknowns[row], knowns[column]) * seed[row];
    }
    return 0;
}

static double checksum(const State *state) { return state->value[K] + state->value[X] + state->mode; }

int fmi3GetFMUState(Fmu *fmu, State **state) {
    if (!*state) *state = malloc(sizeof **state);
    **state = fmu->state;
    return (*state)->checksum = checksum(*state), 0;
}

int fmi3SetFMUState(Fmu *fmu, State *state) {
    const double x = fmu->state.value[X];
    fmu->state = *state;
    if (HAS("rollback")) fmu->state.value[X] = x;
    return 0;
}

int fmi3FreeFMUState(Fmu *fmu, State **state) { return free(*state), *state = NULL, 0; }

int fmi3SerializedFMUStateSize(Fmu *fmu, State *state, size_t *size) { return *size = sizeof *state, 0; }

int fmi3SerializeFMUState(Fmu *fmu, State *state, void *bytes, size_t size) {
    /* Like a pointer in the bytes, this means something only within one process. */
    if (HAS("restore")) shared_x = state->value[X];
    return memcpy(bytes, state, size), 0;
}

int fmi3DeserializeFMUState(Fmu *fmu, State *bytes, size_t size, State **state) {
    if (size != sizeof *bytes) return refuse(fmu);
    RULE("damaged-state", bytes->checksum == checksum(bytes));
    *state = memcpy(malloc(size), bytes, size);
    if (HAS("restore")) (*state)->value[X] = shared_x;
    return 0;
}

#define STUB(name) int fmi3##name(void) { return 3; }
#define PAIR(name) STUB(Get##name) STUB(Set##name)
PAIR(Float32) PAIR(Int8) PAIR(UInt8) PAIR(Int16) PAIR(UInt16) PAIR(Int32) PAIR(UInt32) PAIR(Int64) PAIR(UInt64)
PAIR(Boolean) PAIR(String) PAIR(Binary) PAIR(Clock) PAIR(ContinuousStates)
PAIR(IntervalDecimal) PAIR(IntervalFraction) PAIR(ShiftDecimal) PAIR(ShiftFraction)
STUB(SetDebugLogging) STUB(InstantiateModelExchange) STUB(InstantiateScheduledExecution) STUB(EnterEventMode)
STUB(EnterStepMode) STUB(EvaluateDiscreteStates) STUB(UpdateDiscreteStates) STUB(EnterConfigurationMode)
STUB(ExitConfigurationMode) STUB(GetNumberOfVariableDependencies) STUB(GetVariableDependencies)
STUB(EnterContinuousTimeMode) STUB(CompletedIntegratorStep) STUB(SetTime) STUB(GetContinuousStateDerivatives)
STUB(GetEventIndicators) STUB(GetNominalsOfContinuousStates) STUB(GetNumberOfEventIndicators)
STUB(GetNumberOfContinuousStates) STUB(GetOutputDerivatives)
#ifndef LACKS_A_SYMBOL
STUB(ActivateModelPartition)
#endif
