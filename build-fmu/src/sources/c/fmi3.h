/* The functions of FMI 3.0. */

#if defined(FMI3_ACTUAL_FUNCTION_PREFIX)
#define FMU_PREFIX FMI3_ACTUAL_FUNCTION_PREFIX
#elif defined(FMI3_FUNCTION_PREFIX) && !defined(FMI3_OVERRIDE_FUNCTION_PREFIX)
#define FMU_PREFIX FMI3_FUNCTION_PREFIX
#else
#define FMU_PREFIX
#endif

FMU_EXPORT const char *PREFIXED(FMU_PREFIX, fmi3GetVersion)(void) { return "3.0"; }

#define REQUEST const char *name, const char *token, const char *resources, bool visible, bool logging_on
#define COPIED_REQUEST m, copy_text(m, name), copy_text(m, token), copy_text(m, resources), visible, logging_on

FMU_EXPORT void *PREFIXED(FMU_PREFIX, fmi3InstantiateCoSimulation)(
    REQUEST, bool event_mode, bool early_return, const u32 *intermediate, size_t count, void *environment, Logger logger,
    Function update) {
    INSTANTIATE(fmi3InstantiateCoSimulation, logger, environment, (COPIED_REQUEST, event_mode, early_return, 0, 0, 0, HOST_LOG, 0))
}

FMU_EXPORT void *PREFIXED(FMU_PREFIX, fmi3InstantiateModelExchange)(REQUEST, void *environment, Logger logger) {
    INSTANTIATE(fmi3InstantiateModelExchange, logger, environment, (COPIED_REQUEST, 0, HOST_LOG))
}

FMU_EXPORT void *PREFIXED(FMU_PREFIX, fmi3InstantiateScheduledExecution)(
    REQUEST, void *environment, Logger logger, Function update, Function lock, Function unlock) {
    INSTANTIATE(fmi3InstantiateScheduledExecution, logger, environment, (COPIED_REQUEST, 0, HOST_LOG, 0, 0, 0))
}

FMU_EXPORT void PREFIXED(FMU_PREFIX, fmi3FreeInstance)(void *instance) { free_machine(instance); }

SET_DEBUG_LOGGING(fmi3SetDebugLogging, bool)
FORWARD(fmi3EnterInitializationMode,
        (void *instance, bool has_tolerance, double tolerance, double start, bool has_stop, double stop),
        (SELF, has_tolerance, tolerance, start, has_stop, stop))
PLAIN(fmi3ExitInitializationMode)
PLAIN(fmi3EnterEventMode)
PLAIN(fmi3EnterStepMode)
PLAIN(fmi3EnterContinuousTimeMode)
PLAIN(fmi3EvaluateDiscreteStates)
PLAIN(fmi3Terminate)
PLAIN(fmi3Reset)
FMU_STATES(fmi3GetFMUState, fmi3SetFMUState, fmi3FreeFMUState, fmi3SerializedFMUStateSize, fmi3SerializeFMUState,
           fmi3DeserializeFMUState)

FORWARD(fmi3GetFloat64, (REFERENCES, double *values, size_t size), (COPIED_REFERENCES, OUT(values, size), COUNT(size)))
FORWARD(fmi3SetFloat64, (REFERENCES, const double *values, size_t size), (COPIED_REFERENCES, IN(values, size), COUNT(size)))
FORWARD(fmi3GetBoolean, (REFERENCES, bool *values, size_t size), (COPIED_REFERENCES, OUT(values, size), COUNT(size)))
FORWARD(fmi3SetBoolean, (REFERENCES, const bool *values, size_t size), (COPIED_REFERENCES, IN(values, size), COUNT(size)))

#define DERIVATIVE(name) \
    FORWARD(name, (REFERENCES, const u32 *knowns, size_t known_count, const double *seed, size_t seeds, double *values, size_t size), \
            (COPIED_REFERENCES, IN(knowns, known_count), COUNT(known_count), IN(seed, seeds), COUNT(seeds), OUT(values, size), COUNT(size)))
DERIVATIVE(fmi3GetDirectionalDerivative)
DERIVATIVE(fmi3GetAdjointDerivative)
FORWARD(fmi3GetOutputDerivatives, (REFERENCES, const int32_t *orders, double *values, size_t size),
        (COPIED_REFERENCES, IN(orders, count), OUT(values, size), COUNT(size)))

FORWARD(fmi3DoStep,
        (void *instance, double point, double step, bool no_earlier_state, bool *event, bool *terminate, bool *early, double *reached),
        (SELF, point, step, no_earlier_state, OUT(event, 1), OUT(terminate, 1), OUT(early, 1), OUT(reached, 1)))
FORWARD(fmi3UpdateDiscreteStates,
        (void *instance, bool *again, bool *terminate, bool *new_nominals, bool *new_states, bool *has_time, double *time),
        (SELF, OUT(again, 1), OUT(terminate, 1), OUT(new_nominals, 1), OUT(new_states, 1), OUT(has_time, 1), OUT(time, 1)))
COMPLETED_INTEGRATOR_STEP(fmi3CompletedIntegratorStep, bool)
SET_TIME(fmi3SetTime)
SET_VECTOR(fmi3SetContinuousStates)
GET_VECTOR(fmi3GetContinuousStates)
GET_VECTOR(fmi3GetContinuousStateDerivatives)
GET_VECTOR(fmi3GetEventIndicators)
GET_VECTOR(fmi3GetNominalsOfContinuousStates)
FORWARD(fmi3GetNumberOfContinuousStates, (void *instance, size_t *count), (SELF, OUT_SIZE(count)))
FORWARD(fmi3GetNumberOfEventIndicators, (void *instance, size_t *count), (SELF, OUT_SIZE(count)))

PLAIN(fmi3EnterConfigurationMode)
PLAIN(fmi3ExitConfigurationMode)
FORWARD(fmi3GetNumberOfVariableDependencies, (void *instance, u32 reference, size_t *count), (SELF, reference, 0))
FORWARD(fmi3GetVariableDependencies, (void *instance, u32 reference, void *a, void *b, void *c, void *d, size_t count),
        (SELF, reference, 0, 0, 0, 0, 0))
FORWARD(fmi3ActivateModelPartition, (void *instance, u32 clock, double time), (SELF, clock, time))
UNUSED_2(fmi3GetFloat32, size_t) UNUSED_2(fmi3SetFloat32, size_t)
UNUSED_2(fmi3GetInt8, size_t) UNUSED_2(fmi3SetInt8, size_t)
UNUSED_2(fmi3GetUInt8, size_t) UNUSED_2(fmi3SetUInt8, size_t)
UNUSED_2(fmi3GetInt16, size_t) UNUSED_2(fmi3SetInt16, size_t)
UNUSED_2(fmi3GetUInt16, size_t) UNUSED_2(fmi3SetUInt16, size_t)
UNUSED_2(fmi3GetInt32, size_t) UNUSED_2(fmi3SetInt32, size_t)
UNUSED_2(fmi3GetUInt32, size_t) UNUSED_2(fmi3SetUInt32, size_t)
UNUSED_2(fmi3GetInt64, size_t) UNUSED_2(fmi3SetInt64, size_t)
UNUSED_2(fmi3GetUInt64, size_t) UNUSED_2(fmi3SetUInt64, size_t)
UNUSED_2(fmi3GetString, size_t) UNUSED_2(fmi3SetString, size_t)
UNUSED_3(fmi3GetBinary, size_t) UNUSED_3(fmi3SetBinary, size_t)
UNUSED_1(fmi3GetClock) UNUSED_1(fmi3SetClock)
UNUSED_2(fmi3GetIntervalDecimal, void *) UNUSED_1(fmi3SetIntervalDecimal)
UNUSED_3(fmi3GetIntervalFraction, void *) UNUSED_2(fmi3SetIntervalFraction, void *)
UNUSED_1(fmi3GetShiftDecimal) UNUSED_1(fmi3SetShiftDecimal)
UNUSED_2(fmi3GetShiftFraction, void *) UNUSED_2(fmi3SetShiftFraction, void *)
