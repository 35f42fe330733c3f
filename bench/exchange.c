/* Times one closed-loop mission in lockstep (set, step, get), and prints a line of JSON.
 * Compile it with -DMISSION='"missions/NAME.h"'.
 *
 *   exchange bare STEP
 *   exchange fmi2|fmi3 STEP LIBRARY TOKEN RESOURCES INPUT_REFS OUTPUT_REFS [BOOLEAN_TO_SET] */
#include <dlfcn.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static double now;

/* From -0.5 to 0.5. Real commands never stand still, and a solver must not count on that. */
static inline double noise(unsigned *seed) { return (*seed = *seed * 1664525 + 1013904223) * 0x1p-32 - 0.5; }

#include MISSION

static void *library, *instance;
static unsigned input_refs[INPUTS], output_refs[OUTPUTS];
static size_t input_count, output_count;
static int (*set)(void *, const unsigned *, size_t, const double *, size_t);
static int (*get)(void *, const unsigned *, size_t, double *, size_t);
static int (*step3)(void *, double, double, bool, bool *, bool *, bool *, double *);
static int (*step2)(void *, double, double, int);

static void need(bool ok, const char *what) {
    if (!ok) fprintf(stderr, "%s failed at t=%g\n", what, now), exit(1);
}

static void *symbol(const char *name) {
    void *found = dlsym(library, name);
    need(found, name);
    return found;
}
#define CALL(result, name, types, ...) ((result(*) types)symbol(name))(__VA_ARGS__)

static size_t parse_refs(char *list, unsigned *refs) {
    size_t count = 0;
    for (char *item = strtok(list, ","); item; item = strtok(NULL, ",")) refs[count++] = strtoul(item, NULL, 10);
    return count;
}

static void fmi_step(const double *u, double dt) {
    bool event = false, stop = false, early = false;
    double reached;
    need(set(instance, input_refs, input_count, u, INPUTS) < 2, "set");
    need((step3 ? step3(instance, now, dt, true, &event, &stop, &early, &reached) : step2(instance, now, dt, 1)) < 2, "step");
    now += dt;
    need(get(instance, output_refs, output_count, out, OUTPUTS) < 2, "get");
}

static void silent(void) {}

static void start_fmi3(char *token, char *resources, char *boolean) {
    instance = CALL(void *, "fmi3InstantiateCoSimulation",
                    (char *, char *, char *, bool, bool, bool, bool, void *, size_t, void *, void (*)(void), void *),
                    "plant", token, resources, false, false, false, false, NULL, 0, NULL, silent, NULL);
    need(instance, "instantiate");
    if (boolean) {
        unsigned ref = strtoul(boolean, NULL, 10);
        bool on = true;
        need(CALL(int, "fmi3SetBoolean", (void *, unsigned *, size_t, bool *, size_t), instance, &ref, 1, &on, 1) < 2, "set");
    }
    CALL(int, "fmi3EnterInitializationMode", (void *, bool, double, double, bool, double), instance, false, 0, 0, false, 0);
    need(CALL(int, "fmi3ExitInitializationMode", (void *), instance) < 2, "initialize");
    set = symbol("fmi3SetFloat64"), get = symbol("fmi3GetFloat64"), step3 = symbol("fmi3DoStep");
}

static void start_fmi2(char *token, char *resources) {
    static void *callbacks[] = {silent, calloc, free, NULL, NULL};
    instance = CALL(void *, "fmi2Instantiate", (char *, int, char *, char *, void *, int, int),
                    "plant", 1, token, resources, callbacks, 0, 0);
    need(instance, "instantiate");
    CALL(int, "fmi2SetupExperiment", (void *, int, double, double, int, double), instance, 0, 0, 0, 0, 0);
    CALL(int, "fmi2EnterInitializationMode", (void *), instance);
    need(CALL(int, "fmi2ExitInitializationMode", (void *), instance) < 2, "initialize");
    set = symbol("fmi2SetReal"), get = symbol("fmi2GetReal"), step2 = symbol("fmi2DoStep");
}

static double nanoseconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e9 + time.tv_nsec;
}

int main(int argc, char **argv) {
    const bool bare = argc == 3;
    const double dt = atof(argv[2]);
    if (!bare) {
        /* Global, because a library that embeds Python loads extension modules against it. */
        library = dlopen(argv[3], RTLD_NOW | RTLD_GLOBAL);
        if (!library) need(false, dlerror());
        input_count = parse_refs(argv[6], input_refs), output_count = parse_refs(argv[7], output_refs);
    }
    const long steps = lround(SECONDS / dt);
    double best = INFINITY, spent = 0, figures[2] = {0, 0};
    for (int run = 0; run < 25 && spent < 1e9; run++) {
        unsigned seed = 1;
        double u[INPUTS];
        memset(out, 0, sizeof out), now = 0;
        if (bare) bare_start();
        else if (!strcmp(argv[1], "fmi3")) start_fmi3(argv[4], argv[5], argv[8]);
        else start_fmi2(argv[4], argv[5]);
        const double began = nanoseconds();
        for (long k = 0; k < steps; k++) {
            control(k * dt, &seed, u);
            (bare ? bare_step : fmi_step)(u, dt);
            observe(k * dt, figures);
        }
        const double taken = nanoseconds() - began;
        spent += taken, best = fmin(best, taken / steps);
    }
    printf("{\"ns\": %.2f, \"figures\": \"%.4g %.4g\"}\n", best, figures[0], figures[1]);
    /* Some peers crash when they are unloaded. */
    fflush(stdout), _Exit(0);
}
