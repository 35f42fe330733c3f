/* Prints the seconds that the steps of a rudder sweep take by themselves: each step, and a get after it.
 *
 *   steps LIBRARY RUNS */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "fmi3FunctionTypes.h"
#include "rudder.h"

#define FUNCTION(name) fmi3##name##TYPE *name = dlsym(library, "fmi3" #name)

static double seconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + 1e-9 * time.tv_nsec;
}

int main(int argc, char **argv) {
    void *library = dlopen(argv[1], RTLD_NOW);
    FUNCTION(InstantiateCoSimulation);
    FUNCTION(EnterInitializationMode);
    FUNCTION(ExitInitializationMode);
    FUNCTION(SetFloat64);
    FUNCTION(GetFloat64);
    FUNCTION(DoStep);
    FUNCTION(FreeInstance);
    double spent = 0, angle, reached;
    bool flag;
    for (int run = 0, runs = atoi(argv[2]); run < runs; run++) {
        void *it = InstantiateCoSimulation("it", RUDDER_INSTANTIATION_TOKEN, NULL, 0, 0, 0, 0, NULL, 0, NULL, NULL, NULL);
        if (SetFloat64(it, (uint32_t[]){RUDDER_VR_friction, RUDDER_VR_pwm_pct}, 2, (double[]){2 + 6.0 * run / runs, 100}, 2)) return 1;
        if (EnterInitializationMode(it, 0, 0, 0, 0, 0) || ExitInitializationMode(it)) return 1;
        spent -= seconds();
        for (int step = 0; step < 300; step++) {
            if (DoStep(it, step / 100.0, 0.01, 1, &flag, &flag, &flag, &reached)) return 1;
            if (GetFloat64(it, &(uint32_t){RUDDER_VR_angle_deg}, 1, &angle, 1)) return 1;
        }
        spent += seconds();
        FreeInstance(it);
    }
    printf("%g\n", spent);
    return 0;
}
