/* Calls the functions of FMI 2.0. With -DSTATES it takes the number of states. */
#include <stdarg.h>

#include "fmi2TypesPlatform.h"
#include "fmi2FunctionTypes.h"

#define CALL(name, ...) ((fmi2##name##TYPE *)symbol("fmi2" #name))(__VA_ARGS__)
#define RESTORE(state) WORKS(SetFMUstate, state)
#include "calls.h"

static char last_message[1000];

static void logger(fmi2ComponentEnvironment environment, fmi2String name, fmi2Status status, fmi2String category, fmi2String format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(last_message, sizeof last_message, format, arguments);
    va_end(arguments);
    assert(environment == &errors && !strcmp(name, "a") && strlen(category));
    errors += status == fmi2Error;
}

/* The FMU must copy the name and the callbacks. */
static fmi2Component instantiate(fmi2Type type) {
    char *name = strdup("a");
    fmi2CallbackFunctions *callbacks = malloc(sizeof *callbacks);
    *callbacks = (fmi2CallbackFunctions){.logger = logger, .componentEnvironment = &errors};
    fmi2Component fmu = CALL(Instantiate, name, type, OF(INSTANTIATION_TOKEN), "file:////none", callbacks, false, false);
    free(name), free(callbacks);
    return fmu;
}

static void step(fmi2Component fmu, fmi2FMUstate state) {
    fmi2Real number;
    fmi2Integer whole = 1;
    fmi2Status status;
    fmi2String text;
    for (int k = 0; k < 5; k++) WORKS(DoStep, 0.02 * k, 0.02, true);
    WORKS(GetRealOutputDerivatives, outputs, 1, &whole, &number);
    WORKS(GetRealStatus, fmi2LastSuccessfulTime, &number);
    WORKS(GetBooleanStatus, fmi2Terminated, &whole);
    assert(number == 0.1 && !whole);
    assert(CALL(GetStatus, fmu, fmi2DoStepStatus, &status) == fmi2Discard);
    assert(CALL(GetIntegerStatus, fmu, fmi2DoStepStatus, &whole) == fmi2Discard);
    assert(CALL(GetStringStatus, fmu, fmi2PendingStatus, &text) == fmi2Discard);
    FAILS(SetRealInputDerivatives, inputs, 1, &whole, &number);
    FAILS(CancelStep);
    FAILS(EnterEventMode);
}

static void integrate(fmi2Component fmu, fmi2FMUstate state) {
    fmi2Real x[STATES], rates[STATES], z[2];
    fmi2Boolean event, stop;
    fmi2EventInfo info;
    WORKS(GetNominalsOfContinuousStates, x, STATES);
    for (int k = 1; k <= 5; k++) {
        WORKS(NewDiscreteStates, &info);
        assert(!info.newDiscreteStatesNeeded && !info.terminateSimulation && !info.nextEventTimeDefined);
        WORKS(EnterContinuousTimeMode);
        WORKS(GetContinuousStates, x, STATES);
        WORKS(GetDerivatives, rates, STATES);
        for (size_t i = 0; i < STATES; i++) x[i] += 0.001 * rates[i];
        WORKS(SetTime, 0.001 * k);
        WORKS(SetContinuousStates, x, STATES);
        WORKS(GetEventIndicators, z, 2);
        WORKS(CompletedIntegratorStep, true, &event, &stop);
        WORKS(EnterEventMode);
    }
    FAILS(DoStep, 0.005, 0.02, true);
}

static void run(void) {
    assert(!strcmp(CALL(GetVersion), "2.0") && !strcmp(CALL(GetTypesPlatform), fmi2TypesPlatform));
    assert(!instantiate(EXCHANGE ? fmi2CoSimulation : fmi2ModelExchange));
    fmi2Component fmu = instantiate(EXCHANGE ? fmi2ModelExchange : fmi2CoSimulation);
    WORKS(SetDebugLogging, true, 0, NULL);
    WORKS(SetupExperiment, true, 1e-6, 0, true, 1);
    WORKS(EnterInitializationMode);
    WORKS(ExitInitializationMode);

    fmi2Real in[OF(INPUT_VALUE_COUNT)] = {0.8}, out[OF(OUTPUT_VALUE_COUNT)];
    fmi2FMUstate state = NULL, copy;
    WORKS(SetReal, inputs, OF(INPUT_REFERENCE_COUNT), in);
    WORKS(GetFMUstate, &state);
    (EXCHANGE ? integrate : step)(fmu, state);
    WORKS(GetReal, outputs, OF(OUTPUT_REFERENCE_COUNT), out);
    WORKS(GetDirectionalDerivative, outputs, OF(OUTPUT_REFERENCE_COUNT), inputs, OF(INPUT_REFERENCE_COUNT), in, out);
    WORKS(GetBoolean, NULL, 0, NULL); WORKS(SetBoolean, NULL, 0, NULL);
    WORKS(GetString, NULL, 0, NULL); WORKS(SetString, NULL, 0, NULL);
    FAILS(GetInteger, inputs, 1, &(fmi2Integer){0});
    FAILS(SetInteger, inputs, 1, &(fmi2Integer){0});
    assert(CALL(SetDebugLogging, fmu, true, 1, &(fmi2String){"%s%n"}) == fmi2Error);
    assert(strstr(last_message, "\"%s%n\""));
    RESTORE(state);

    size_t size;
    WORKS(SerializedFMUstateSize, state, &size);
    fmi2Byte *bytes = malloc(size);
    WORKS(SerializeFMUstate, state, bytes, size);
    WORKS(DeSerializeFMUstate, bytes, size, &copy);
    FAILS(DeSerializeFMUstate, bytes, size - 1, &copy);
    free(bytes);
    WORKS(FreeFMUstate, &state);
    WORKS(Terminate);
    WORKS(Reset);
    /* `copy` is left for the instance to free. */
    CALL(FreeInstance, fmu);
}
