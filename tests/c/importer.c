/* Calls the functions of FMI 3.0. */
#include "fmi3FunctionTypes.h"

#define CALL(name, ...) ((fmi3##name##TYPE *)symbol("fmi3" #name))(__VA_ARGS__)
#define RESTORE(state) WORKS(SetFMUState, state)
#include "calls.h"

#define LACKS(type) do { \
        fmi3##type value = 0; \
        WORKS(Get##type, NULL, 0, NULL, 0); \
        FAILS(Get##type, inputs, 1, &value, 1); \
        FAILS(Set##type, inputs, 1, &value, 1); \
    } while (0)

static void log_message(fmi3InstanceEnvironment environment, fmi3Status status, fmi3String category, fmi3String message) {
    assert(environment == &errors && strlen(category) && strlen(message));
    errors += status == fmi3Error;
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
    FAILS(EnterConfigurationMode); FAILS(ExitConfigurationMode);
    FAILS(ActivateModelPartition, 0, 0);
    assert(!CALL(InstantiateScheduledExecution, "a", OF(INSTANTIATION_TOKEN), NULL, false, false, &errors, log_message, NULL, NULL, NULL));
}

static void update(fmi3Instance fmu) {
    fmi3Boolean again, stop, ignored;
    fmi3Float64 next;
    WORKS(EvaluateDiscreteStates);
    WORKS(UpdateDiscreteStates, &again, &stop, &ignored, &ignored, &ignored, &next);
    assert(!again && !stop);
}

static void step(fmi3Instance fmu, fmi3FMUState state) {
    fmi3Float64 time = 0, slope;
    fmi3Boolean event, stop, early;
    FAILS(EnterContinuousTimeMode);
    FAILS(SetTime, 0);
    WORKS(EnterStepMode);
    for (int k = 0; k < 5; k++) WORKS(DoStep, time, 0.02, true, &event, &stop, &early, &time);
    assert(!event && !stop && !early && time > 0.099);
    WORKS(GetOutputDerivatives, outputs, 1, &(fmi3Int32){1}, &slope, 1);
    WORKS(EnterEventMode);
    update(fmu);
    WORKS(EnterStepMode);
    FAILS(DoStep, time, 0.02, true, &event, NULL, &early, &time);
}

static void integrate(fmi3Instance fmu, fmi3FMUState state) {
    size_t count, indicators;
    fmi3Boolean event, stop;
    FAILS(EnterStepMode);
    WORKS(GetNumberOfContinuousStates, &count);
    WORKS(GetNumberOfEventIndicators, &indicators);
    fmi3Float64 *x = malloc(count * sizeof *x), *rates = malloc(count * sizeof *x), *z = malloc(indicators * sizeof *z);
    WORKS(GetNominalsOfContinuousStates, x, count);
    for (int k = 1; k <= 5; k++) {
        WORKS(EnterContinuousTimeMode);
        WORKS(GetContinuousStates, x, count);
        WORKS(GetContinuousStateDerivatives, rates, count);
        for (size_t i = 0; i < count; i++) x[i] += 0.001 * rates[i];
        WORKS(SetTime, 0.001 * k);
        WORKS(SetContinuousStates, x, count);
        WORKS(GetEventIndicators, z, indicators);
        WORKS(CompletedIntegratorStep, true, &event, &stop);
        WORKS(EnterEventMode);
        update(fmu);
    }
    FAILS(GetContinuousStates, x, count + 1);
    free(x), free(rates), free(z);
}

static void run(void) {
    assert(!strcmp(CALL(GetVersion), "3.0"));
    fmi3Instance stepped = CALL(InstantiateCoSimulation, "a", OF(INSTANTIATION_TOKEN), NULL, false, false, true, true, NULL, 0, &errors, log_message, NULL);
    fmi3Instance exchanged = CALL(InstantiateModelExchange, "a", OF(INSTANTIATION_TOKEN), NULL, false, false, &errors, log_message);
    fmi3Instance fmu = EXCHANGE ? exchanged : stepped;
    assert(fmu && !(stepped && exchanged));
    WORKS(SetDebugLogging, true, 0, NULL);
    WORKS(EnterInitializationMode, true, 1e-6, 0, true, 1);
    WORKS(ExitInitializationMode);

    fmi3Float64 in[OF(INPUT_VALUE_COUNT)] = {0.8}, out[OF(OUTPUT_VALUE_COUNT)];
    WORKS(SetFloat64, inputs, OF(INPUT_REFERENCE_COUNT), in, OF(INPUT_VALUE_COUNT));
    update(fmu);
    fmi3FMUState state = NULL, copy;
    WORKS(GetFMUState, &state);
    (EXCHANGE ? integrate : step)(fmu, state);
    WORKS(GetFloat64, outputs, OF(OUTPUT_REFERENCE_COUNT), out, OF(OUTPUT_VALUE_COUNT));
    WORKS(GetBoolean, NULL, 0, NULL, 0);
    WORKS(SetBoolean, NULL, 0, NULL, 0);
    WORKS(GetDirectionalDerivative, outputs, OF(OUTPUT_REFERENCE_COUNT), inputs, OF(INPUT_REFERENCE_COUNT), in, OF(INPUT_VALUE_COUNT), out, OF(OUTPUT_VALUE_COUNT));
    WORKS(GetAdjointDerivative, outputs, OF(OUTPUT_REFERENCE_COUNT), inputs, OF(INPUT_REFERENCE_COUNT), out, OF(OUTPUT_VALUE_COUNT), in, OF(INPUT_VALUE_COUNT));

    size_t size;
    WORKS(GetFMUState, &state);
    WORKS(SerializedFMUStateSize, state, &size);
    fmi3Byte *bytes = malloc(size);
    WORKS(SerializeFMUState, state, bytes, size);
    WORKS(DeserializeFMUState, bytes, size, &copy);
    FAILS(SerializeFMUState, state, bytes, size - 1);
    FAILS(DeserializeFMUState, bytes, size - 1, &copy);
    free(bytes);
    call_the_unsupported(fmu, state);
    WORKS(FreeFMUState, &state);
    assert(!state);
    WORKS(Terminate);
    WORKS(Reset);
    /* `copy` is left for the instance to free. */
    CALL(FreeInstance, fmu);
}
