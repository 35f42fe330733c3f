/* y' = k[1] u as an FMU, with the habit of another exporter that -DHABIT='"name"' asks for. It is strict
 * about the order of calls, and aborts at one that is forbidden. */
#include <math.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define HAS(habit) (!strcmp(HABIT, habit))
enum { TIME, U, Y, K, ROWS, COLUMNS, GEAR, LABEL };

typedef struct { double value[3], k[9]; uint64_t size[2]; int64_t gear; bool is_entered, is_stepping; } State;
typedef struct {
    State state;
    char label[100];
    bool was_set;
    void *environment;
    void (*log)(void *, int, const char *, const char *);
} Fmu;

static int instances;
static bool was_fatal, logs;
int helper(void);

static int refuse(Fmu *fmu, const char *reason) {
    if (logs) fmu->log(fmu->environment, 3, "logStatusError", reason);
    return 3;
}

static size_t elements(const Fmu *fmu) { return fmu->state.size[0] * fmu->state.size[1]; }

const char *fmi3GetVersion(void) { return "3.0"; }

void *fmi3InstantiateCoSimulation(char *name, char *token, char *resources, bool visible, bool logging, bool events,
                                  bool early, void *references, size_t count, void *environment, void *log) {
    if (was_fatal || (instances++ && HAS("solitary"))) abort();
    Fmu *fmu = calloc(1, sizeof *fmu);
    *fmu = (Fmu){.state = {.k = {1, 5}, .size = {1, 2}, .gear = 1}, .environment = environment, .log = log};
    logs = logging;
    if (HAS("moves") && chdir("/")) abort();
    if (HAS("prints")) puts("banner");
    if (HAS("shares")) fmu->state.value[Y] = instances;
#ifdef BUNDLES
    fmu->state.value[Y] = helper();
#endif
    return fmu;
}

void fmi3FreeInstance(Fmu *fmu) { was_fatal ? abort() : free(fmu); }
int fmi3EnterConfigurationMode(Fmu *fmu) { return 0; }

int fmi3ExitConfigurationMode(Fmu *fmu) {
    return fmu->state.size[1] == fmu->state.size[0] + 1 ? 0 : refuse(fmu, "columns must be rows + 1");
}

int fmi3EnterInitializationMode(Fmu *fmu, bool has_tolerance, double tolerance, double start, bool has_stop, double stop) {
    if (HAS("needs-stop") && !has_stop) return refuse(fmu, "no stop time");
    return fmu->state.is_entered = true, fmu->state.value[TIME] = start, 0;
}

int fmi3ExitInitializationMode(Fmu *fmu) { return fmu->state.is_stepping = true, 0; }
int fmi3Terminate(Fmu *fmu) { return was_fatal ? abort(), 4 : 0; }

static void *complain(void *fmu) { return refuse(fmu, "#2# is too large, ##1"), NULL; }

int fmi3DoStep(Fmu *fmu, double point, double step, bool only_forward, bool *event, bool *stop, bool *early, double *reached) {
    double *value = fmu->state.value;
    const bool is_due = point + step > 0.5 && fmu->state.k[0] >= 1;
    pthread_t thread;
    if (HAS("fails-on-a-thread")) return pthread_create(&thread, NULL, complain, fmu), pthread_join(thread, NULL), 3;
    if (HAS("last-words") && is_due) complain(fmu), abort();
    if (HAS("hangs") && is_due) for (;;) pause();
    if (HAS("fatal") && is_due) return was_fatal = true, 4;
    if (HAS("needs-promise") && !only_forward) value[Y] = 0;
    if (HAS("slow")) usleep(20000);
    *event = false, *stop = HAS("ends") && is_due, *early = HAS("returns-early") && step > 0.2;
    step = *early ? 0.125 : step;
    value[Y] = HAS("nan") && point == 0.25 ? NAN : (isnan(value[Y]) ? 0 : value[Y]) + step * fmu->state.k[0] * value[U];
    value[TIME] = point + step, *reached = value[TIME] - (HAS("lags") ? 0.01 : 0);
    return fmu->was_set = false, 0;
}

#define MAY_GET if (!fmu->state.is_entered || fmu->was_set) abort()
#define NOTE_SET fmu->was_set = fmu->state.is_stepping

int fmi3GetFloat64(Fmu *fmu, unsigned *references, size_t count, double *values, size_t value_count) {
    MAY_GET;
    if (HAS("hides-time") && references[0] == TIME) return 3;
    const double *end = values + value_count;
    for (size_t i = 0; i < count; i++) {
        if (references[i] != K) *values++ = fmu->state.value[references[i]];
        else if (values + elements(fmu) > end) abort();
        else for (size_t j = 0; j < elements(fmu); j++) *values++ = fmu->state.k[j];
    }
    return 0;
}

int fmi3SetFloat64(Fmu *fmu, unsigned *references, size_t count, double *values, size_t value_count) {
    NOTE_SET;
    for (size_t i = 0; i < count; i++) {
        if (references[i] != K) fmu->state.value[references[i]] = *values++;
        else for (size_t j = 0; j < elements(fmu); j++) fmu->state.k[j] = *values++;
    }
    return 0;
}

int fmi3GetUInt64(Fmu *fmu, unsigned *references, size_t count, uint64_t *values, size_t value_count) {
    MAY_GET;
    while (count--) values[count] = fmu->state.size[references[count] - ROWS];
    return 0;
}

int fmi3SetUInt64(Fmu *fmu, unsigned *references, size_t count, uint64_t *values, size_t value_count) {
    while (count--) fmu->state.size[references[count] - ROWS] = values[count];
    return 0;
}

int fmi3GetInt64(Fmu *fmu, unsigned *references, size_t count, int64_t *values) { return *values = fmu->state.gear, 0; }
int fmi3SetInt64(Fmu *fmu, unsigned *references, size_t count, int64_t *values) { return fmu->state.gear = *values, 0; }
int fmi3GetString(Fmu *fmu, unsigned *references, size_t count, char **values) { return *values = fmu->label, 0; }

int fmi3SetString(Fmu *fmu, unsigned *references, size_t count, char **values) {
    return snprintf(fmu->label, sizeof fmu->label, "%s", *values), 0;
}

int fmi3GetFMUState(Fmu *fmu, State **state) { return *state = malloc(sizeof **state), **state = fmu->state, 0; }
int fmi3SetFMUState(Fmu *fmu, State *state) { return fmu->state = *state, 0; }
int fmi3FreeFMUState(Fmu *fmu, State **state) { return free(*state), *state = NULL, 0; }
int fmi3SerializedFMUStateSize(Fmu *fmu, State *state, size_t *size) { return *size = sizeof *state, 0; }
int fmi3SerializeFMUState(Fmu *fmu, State *state, void *bytes, size_t size) { return memcpy(bytes, state, size), 0; }

int fmi3DeserializeFMUState(Fmu *fmu, State *bytes, size_t size, State **state) {
    return *state = memcpy(malloc(size), bytes, size), 0;
}

/* Just enough of FMI 2 to refuse an instance, as printf would put it. */
typedef struct { void (*log)(void *, const char *, int, const char *, const char *, ...); void *unused[3], *environment; } Callbacks;

void *fmi2Instantiate(char *name, int type, char *token, char *resources, Callbacks *callbacks) {
    callbacks->log(callbacks->environment, name, 3, "", "%s has %d of %.2f%% in #r2#, %g %lu %s", name, 3, 0.5, 1e-9, 7ul, "end");
    return NULL;
}
