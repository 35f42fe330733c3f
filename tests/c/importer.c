/* Calls all 75 functions with the official headers' types, in 100 cycles of load, run and unload.
 * Compile it with -DHEADER='"rdd2.h"' -DPLANT=RDD2, and give it the library. */
#include <assert.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fmi3FunctionTypes.h"
#include HEADER

#define JOIN(a, b) a##_##b
#define EXPAND(a, b) JOIN(a, b)
#define OF(name) EXPAND(PLANT, name)
#define CALL(name, ...) ((fmi3##name##TYPE *)symbol("fmi3" #name))(__VA_ARGS__)
#define WORKS(name, ...) assert(CALL(name, fmu, ##__VA_ARGS__) == fmi3OK)
#define FAILS(name, ...) do { \
        const int before = messages; \
        assert(CALL(name, fmu, ##__VA_ARGS__) == fmi3Error && messages == before + 1); \
        WORKS(SetFMUState, state); \
    } while (0)
#define LACKS(type) do { \
        fmi3##type value = 0; \
        WORKS(Get##type, NULL, 0, NULL, 0); \
        FAILS(Get##type, inputs, 1, &value, 1); \
        FAILS(Set##type, inputs, 1, &value, 1); \
    } while (0)

static void *library;
static int messages;
static bool lists_calls = true;
static const fmi3ValueReference inputs[] = OF(INPUT_REFERENCES), outputs[] = OF(OUTPUT_REFERENCES);

static void *symbol(const char *name) {
    if (lists_calls) puts(name);
    void *found = dlsym(library, name);
    assert(found);
    return found;
}

static void log_message(fmi3InstanceEnvironment environment, fmi3Status status, fmi3String category, fmi3String message) {
    assert(environment == &messages && strlen(category) && strlen(message));
    messages += status == fmi3Error;
}

static void call_the_unsupported(fmi3Instance fmu, fmi3FMUState state) {
    fmi3Boolean flag;
    fmi3Float64 number = 0;
    fmi3UInt64 counter = 0;
    fmi3Binary binary = NULL;
    fmi3ValueReference reference;
    fmi3IntervalQualifier qualifier;
    fmi3DependencyKind kind;
    size_t size = 0;
    LACKS(Float32); LACKS(Int8); LACKS(UInt8); LACKS(Int16); LACKS(UInt16);
    LACKS(Int32); LACKS(UInt32); LACKS(Int64); LACKS(UInt64); LACKS(String);
    FAILS(GetBinary, inputs, 1, &size, &binary, 1);
    FAILS(SetBinary, inputs, 1, &size, &binary, 1);
    FAILS(GetClock, inputs, 1, &flag);
    FAILS(SetClock, inputs, 1, &flag);
    FAILS(GetIntervalDecimal, inputs, 1, &number, &qualifier);
    FAILS(GetIntervalFraction, inputs, 1, &counter, &counter, &qualifier);
    FAILS(GetShiftDecimal, inputs, 1, &number);
    FAILS(GetShiftFraction, inputs, 1, &counter, &counter);
    FAILS(SetIntervalDecimal, inputs, 1, &number);
    FAILS(SetIntervalFraction, inputs, 1, &counter, &counter);
    FAILS(SetShiftDecimal, inputs, 1, &number);
    FAILS(SetShiftFraction, inputs, 1, &counter, &counter);
    FAILS(GetNumberOfVariableDependencies, outputs[0], &size);
    FAILS(GetVariableDependencies, outputs[0], &size, &reference, &size, &kind, 1);
    FAILS(GetOutputDerivatives, outputs, 1, &(fmi3Int32){1}, &number, 1);
    FAILS(EnterEventMode); FAILS(EnterStepMode); FAILS(EvaluateDiscreteStates);
    FAILS(UpdateDiscreteStates, &flag, &flag, &flag, &flag, &flag, &number);
    FAILS(EnterConfigurationMode); FAILS(ExitConfigurationMode); FAILS(EnterContinuousTimeMode);
    FAILS(CompletedIntegratorStep, true, &flag, &flag);
    FAILS(SetTime, 0);
    FAILS(SetContinuousStates, &number, 1);
    FAILS(GetContinuousStates, &number, 1);
    FAILS(GetContinuousStateDerivatives, &number, 1);
    FAILS(GetNominalsOfContinuousStates, &number, 1);
    FAILS(GetEventIndicators, &number, 1);
    FAILS(GetNumberOfEventIndicators, &size);
    FAILS(GetNumberOfContinuousStates, &size);
    FAILS(ActivateModelPartition, 0, 0);
    assert(!CALL(InstantiateModelExchange, "a", OF(INSTANTIATION_TOKEN), NULL, false, false, &messages, log_message));
    assert(!CALL(InstantiateScheduledExecution, "a", OF(INSTANTIATION_TOKEN), NULL, false, false, &messages, log_message, NULL, NULL, NULL));
}

static void run(void) {
    assert(!strcmp(CALL(GetVersion), "3.0"));
    fmi3Instance fmu = CALL(InstantiateCoSimulation, "a", OF(INSTANTIATION_TOKEN), NULL, false, false, false, false, NULL, 0, &messages, log_message, NULL);
    WORKS(SetDebugLogging, true, 0, NULL);
    WORKS(EnterInitializationMode, true, 1e-6, 0, true, 1);
    WORKS(ExitInitializationMode);

    fmi3Float64 in[OF(INPUT_VALUE_COUNT)] = {0.8}, out[OF(OUTPUT_VALUE_COUNT)], time = 0;
    fmi3Boolean event, stop, early;
    WORKS(SetFloat64, inputs, OF(INPUT_REFERENCE_COUNT), in, OF(INPUT_VALUE_COUNT));
    for (int k = 0; k < 5; k++) WORKS(DoStep, time, 0.02, true, &event, &stop, &early, &time);
    assert(!event && !stop && !early && time > 0.099);
    WORKS(GetFloat64, outputs, OF(OUTPUT_REFERENCE_COUNT), out, OF(OUTPUT_VALUE_COUNT));
    WORKS(GetBoolean, NULL, 0, NULL, 0);
    WORKS(SetBoolean, NULL, 0, NULL, 0);
    WORKS(GetDirectionalDerivative, outputs, OF(OUTPUT_REFERENCE_COUNT), inputs, OF(INPUT_REFERENCE_COUNT), in, OF(INPUT_VALUE_COUNT), out, OF(OUTPUT_VALUE_COUNT));
    WORKS(GetAdjointDerivative, outputs, OF(OUTPUT_REFERENCE_COUNT), inputs, OF(INPUT_REFERENCE_COUNT), out, OF(OUTPUT_VALUE_COUNT), in, OF(INPUT_VALUE_COUNT));

    fmi3FMUState state = NULL, copy;
    size_t size;
    WORKS(GetFMUState, &state);
    WORKS(GetFMUState, &state);
    WORKS(SerializedFMUStateSize, state, &size);
    fmi3Byte *bytes = malloc(size);
    WORKS(SerializeFMUState, state, bytes, size);
    WORKS(DeserializeFMUState, bytes, size, &copy);
    FAILS(SerializeFMUState, state, bytes, size - 1);
    FAILS(DeserializeFMUState, bytes, size - 1, &copy);
    FAILS(DoStep, time, 0.02, true, &event, NULL, &early, &time);
    free(bytes);
    call_the_unsupported(fmu, state);
    WORKS(FreeFMUState, &state);
    assert(!state);
    WORKS(Terminate);
    WORKS(Reset);
    /* `copy` is left for the instance to free. */
    CALL(FreeInstance, fmu);
}

int main(int argc, char **argv) {
    for (int cycle = 0; cycle < 100; cycle++, lists_calls = false) {
        assert(argc == 2 && (library = dlopen(argv[1], RTLD_NOW)));
        run();
        assert(!dlclose(library) && !dlopen(argv[1], RTLD_NOW | RTLD_NOLOAD));
    }
    return 0;
}
