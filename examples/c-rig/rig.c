/* A lockstep rig in C: hovers the RDD2 at 1 m, knowing it only from its generated header.
 *
 *   cc rig.c -I FMU/extra/rs.fmu-runtime -ldl -o rig
 *   ./rig FMU/binaries/x86_64-linux/rdd2.so */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "rdd2.h"

static void *library;

static void *symbol(const char *name) {
    void *found = library ? dlsym(library, name) : NULL;
    if (!found) fprintf(stderr, "%s\n", dlerror()), exit(1);
    return found;
}

static void log_message(void *environment, int status, const char *category, const char *message) {
    (void)environment, (void)status, (void)category;
    fprintf(stderr, "%s\n", message);
}

static void check(int status) {
    if (status > 1) exit(1);
}

int main(int argc, char **argv) {
    if (argc != 2) return fprintf(stderr, "usage: rig LIBRARY\n"), 2;
    library = dlopen(argv[1], RTLD_NOW);
    void *(*instantiate)(const char *, const char *, const char *, bool, bool, bool, bool, const uint32_t *, size_t, void *,
                         void (*)(void *, int, const char *, const char *), void *) = symbol("fmi3InstantiateCoSimulation");
    int (*enter)(void *, bool, double, double, bool, double) = symbol("fmi3EnterInitializationMode");
    int (*leave)(void *) = symbol("fmi3ExitInitializationMode");
    int (*set)(void *, const uint32_t *, size_t, const Rdd2Inputs *, size_t) = symbol("fmi3SetFloat64");
    int (*get)(void *, const uint32_t *, size_t, Rdd2Outputs *, size_t) = symbol("fmi3GetFloat64");
    int (*step)(void *, double, double, bool, bool *, bool *, bool *, double *) = symbol("fmi3DoStep");
    void (*release)(void *) = symbol("fmi3FreeInstance");

    void *plant = instantiate("rig", RDD2_INSTANTIATION_TOKEN, NULL, false, false, false, false, NULL, 0, NULL, log_message, NULL);
    check(enter(plant, false, 0, 0, false, 0));
    check(leave(plant));

    const uint32_t input_references[] = RDD2_INPUT_REFERENCES, output_references[] = RDD2_OUTPUT_REFERENCES;
    Rdd2Inputs in;
    Rdd2Outputs out = {0};
    for (double time = 0; time < 10;) {
        bool event, stop, early;
        check(get(plant, output_references, RDD2_OUTPUT_REFERENCE_COUNT, &out, RDD2_OUTPUT_VALUE_COUNT));
        for (int rotor = 0; rotor < 4; rotor++)
            in.commands_motor[rotor] = 0.6885 + 0.2 * (1 - out.truth_positionWorldEnu_m[2]) - 0.1 * out.truth_velocityWorldEnu_m_s[2];
        check(set(plant, input_references, RDD2_INPUT_REFERENCE_COUNT, &in, RDD2_INPUT_VALUE_COUNT));
        check(step(plant, time, 0.000625, true, &event, &stop, &early, &time));
    }
    printf("height %.2f m, accelerometer %.2f m/s2\n", out.truth_positionWorldEnu_m[2], out.imu_specificForceBodyFlu_m_s2[2]);
    release(plant);
    return 0;
}
