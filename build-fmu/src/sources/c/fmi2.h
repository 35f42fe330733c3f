/* The functions of FMI 2.0. */

#if defined(FMI2_ACTUAL_FUNCTION_PREFIX)
#define FMU_PREFIX FMI2_ACTUAL_FUNCTION_PREFIX
#elif defined(FMI2_FUNCTION_PREFIX) && !defined(FMI2_OVERRIDE_FUNCTION_PREFIX)
#define FMU_PREFIX FMI2_FUNCTION_PREFIX
#else
#define FMU_PREFIX
#endif

FMU_EXPORT const char *PREFIXED(FMU_PREFIX, fmi2GetVersion)(void) { return "2.0"; }
FMU_EXPORT const char *PREFIXED(FMU_PREFIX, fmi2GetTypesPlatform)(void) { return "default"; }

/* fmi2CallbackFunctions. */
typedef struct {
    Logger logger;
    Function allocate, release, step_finished;
    void *environment;
} Callbacks;

FMU_EXPORT void *PREFIXED(FMU_PREFIX, fmi2Instantiate)(
    const char *name, int type, const char *token, const char *location, const Callbacks *callbacks, int visible, int logging_on) {
    static const u32 stand_ins[5] = {HOST_LOG};
    INSTANTIATE(fmi2Instantiate, callbacks ? callbacks->logger : NULL, callbacks ? callbacks->environment : NULL,
                (m, copy_text(m, name), type, copy_text(m, token), copy_text(m, location), IN(stand_ins, 5), visible, logging_on))
}

FMU_EXPORT void PREFIXED(FMU_PREFIX, fmi2FreeInstance)(void *instance) { free_machine(instance); }

SET_DEBUG_LOGGING(fmi2SetDebugLogging, int)
FORWARD(fmi2SetupExperiment, (void *instance, int has_tolerance, double tolerance, double start, int has_stop, double stop),
        (SELF, has_tolerance, tolerance, start, has_stop, stop))
PLAIN(fmi2EnterInitializationMode)
PLAIN(fmi2ExitInitializationMode)
PLAIN(fmi2EnterEventMode)
PLAIN(fmi2EnterContinuousTimeMode)
PLAIN(fmi2Terminate)
PLAIN(fmi2Reset)
FMU_STATES(fmi2GetFMUstate, fmi2SetFMUstate, fmi2FreeFMUstate, fmi2SerializedFMUstateSize, fmi2SerializeFMUstate,
           fmi2DeSerializeFMUstate)

FORWARD(fmi2GetReal, (REFERENCES, double *values), (COPIED_REFERENCES, OUT(values, count)))
FORWARD(fmi2SetReal, (REFERENCES, const double *values), (COPIED_REFERENCES, IN(values, count)))
FORWARD(fmi2GetBoolean, (REFERENCES, int *values), (COPIED_REFERENCES, OUT(values, count)))
FORWARD(fmi2SetBoolean, (REFERENCES, const int *values), (COPIED_REFERENCES, IN(values, count)))
FORWARD(fmi2GetDirectionalDerivative, (REFERENCES, const u32 *knowns, size_t known_count, const double *seed, double *values),
        (COPIED_REFERENCES, IN(knowns, known_count), COUNT(known_count), IN(seed, known_count), OUT(values, count)))
FORWARD(fmi2GetRealOutputDerivatives, (REFERENCES, const int *orders, double *values),
        (COPIED_REFERENCES, IN(orders, count), OUT(values, count)))

FORWARD(fmi2DoStep, (void *instance, double point, double step, int no_earlier_state), (SELF, point, step, no_earlier_state))
FORWARD(fmi2GetRealStatus, (void *instance, int kind, double *value), (SELF, kind, OUT(value, 1)))
FORWARD(fmi2GetBooleanStatus, (void *instance, int kind, int *value), (SELF, kind, OUT(value, 1)))
FORWARD(fmi2NewDiscreteStates, (void *instance, EventInfo *info), (SELF, room_for(m, info, 1, 32, EVENT_INFO)))
COMPLETED_INTEGRATOR_STEP(fmi2CompletedIntegratorStep, int)
SET_TIME(fmi2SetTime)
SET_VECTOR(fmi2SetContinuousStates)
GET_VECTOR(fmi2GetContinuousStates)
GET_VECTOR(fmi2GetDerivatives)
GET_VECTOR(fmi2GetEventIndicators)
GET_VECTOR(fmi2GetNominalsOfContinuousStates)

PLAIN(fmi2CancelStep)
FORWARD(fmi2GetStatus, (void *instance, int kind, void *value), (SELF, kind, 0))
FORWARD(fmi2GetIntegerStatus, (void *instance, int kind, void *value), (SELF, kind, 0))
FORWARD(fmi2GetStringStatus, (void *instance, int kind, void *value), (SELF, kind, 0))
UNUSED_1(fmi2GetInteger) UNUSED_1(fmi2SetInteger)
UNUSED_1(fmi2GetString) UNUSED_1(fmi2SetString)
UNUSED_2(fmi2SetRealInputDerivatives, void *)
