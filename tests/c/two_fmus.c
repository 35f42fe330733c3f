/* Two source FMUs in one program, under their prefixes. Link it with --wrap=realloc and --wrap=malloc. */
#include <assert.h>
#include <stdio.h>
#include <string.h>

#include "fmi3FunctionTypes.h"
#include "own.h"
#include "rudder.h"

#define DECLARE(name) fmi3##name##TYPE own_fmi3##name, rudder_fmi3##name
DECLARE(InstantiateCoSimulation);
DECLARE(EnterInitializationMode);
DECLARE(ExitInitializationMode);
DECLARE(SetFloat64);
DECLARE(GetFloat64);
DECLARE(DoStep);
DECLARE(GetFMUState);
DECLARE(SetFMUState);
DECLARE(FreeInstance);

static int allocations;
static char said[1024];
void *__real_malloc(size_t), *__real_realloc(void *, size_t);
void *__wrap_malloc(size_t size) { return allocations++, __real_malloc(size); }
void *__wrap_realloc(void *old, size_t size) { return allocations++, __real_realloc(old, size); }

static void keep(void *environment, fmi3Status status, const char *category, const char *message) {
    assert(environment == said);
    strcpy(said, message);
}

#define START(plant, token, instance) \
    void *instance = plant##_fmi3InstantiateCoSimulation("it", token, NULL, 0, 0, 0, 0, NULL, 0, said, keep, NULL); \
    assert(!plant##_fmi3EnterInitializationMode(instance, 0, 0, 0, 0, 0) && !plant##_fmi3ExitInitializationMode(instance))
#define SET(plant, instance, reference, value) plant##_fmi3SetFloat64(instance, &(uint32_t){reference}, 1, &(double){value}, 1)
#define STEP(plant, instance, time) plant##_fmi3DoStep(instance, time, 0.5, 0, &flag, &flag, &flag, &reached)

int main(void) {
    bool flag;
    double reached, level, angle;
    void *state = NULL, *other = NULL;
    START(own, OWN_INSTANTIATION_TOKEN, doomed);
    START(own, OWN_INSTANTIATION_TOKEN, sound);
    START(rudder, RUDDER_INSTANTIATION_TOKEN, rudder);
    assert(!own_fmi3GetFMUState(doomed, &state) && !own_fmi3GetFMUState(sound, &other));
    assert(own_fmi3SetFMUState(sound, state) == fmi3Error && !own_fmi3SetFMUState(sound, other));

    assert(!SET(own, doomed, OWN_VR_u, -1) && STEP(own, doomed, 0) == fmi3Error);
    puts(said);
    assert(own_fmi3SetFMUState(doomed, state) == fmi3Error);

    allocations = 0;
    for (int step = 0; step < 100; step++) {
        assert(!SET(rudder, rudder, RUDDER_VR_pwm_pct, 100) && !STEP(rudder, rudder, 0.5 * step));
        assert(!SET(own, sound, OWN_VR_u, 0.5) && !STEP(own, sound, 0.5 * step));
    }
    assert(!own_fmi3GetFloat64(sound, &(uint32_t){OWN_VR_x}, 1, &level, 1));
    assert(!rudder_fmi3GetFloat64(rudder, &(uint32_t){RUDDER_VR_angle_deg}, 1, &angle, 1));
    printf("%g %g %d\n", level, angle, allocations);
    own_fmi3FreeInstance(doomed), own_fmi3FreeInstance(sound), rudder_fmi3FreeInstance(rudder);
    return 0;
}
