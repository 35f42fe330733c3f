/* The types and functions of FMI 2.0, for an FMU that is compiled here. No name gets a prefix. */
#ifndef FMU_HARNESS_FMI2_H
#define FMU_HARNESS_FMI2_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#ifdef __cplusplus
extern "C" {
#endif

#define fmi2Version "2.0"
#undef FMI2_Export
#ifdef _WIN32
#define FMI2_Export __declspec(dllexport)
#else
#define FMI2_Export __attribute__((visibility("default")))
#endif
#define FMI2_DECLARE(Result, name, ...) \
    typedef Result fmi2##name##TYPE(__VA_ARGS__); \
    FMI2_Export fmi2##name##TYPE fmi2##name;

#define fmi2TypesPlatform "default"
typedef void *fmi2Component, *fmi2ComponentEnvironment, *fmi2FMUstate;
typedef unsigned fmi2ValueReference;
typedef double fmi2Real;
typedef int fmi2Integer, fmi2Boolean;
typedef char fmi2Char, fmi2Byte;
typedef const fmi2Char *fmi2String;
#define fmi2False 0
#define fmi2True 1

typedef enum { fmi2OK, fmi2Warning, fmi2Discard, fmi2Error, fmi2Fatal, fmi2Pending } fmi2Status;
typedef enum { fmi2ModelExchange, fmi2CoSimulation } fmi2Type;
typedef enum { fmi2DoStepStatus, fmi2PendingStatus, fmi2LastSuccessfulTime, fmi2Terminated } fmi2StatusKind;

typedef void (*fmi2CallbackLogger)(void *, fmi2String, fmi2Status, fmi2String, fmi2String, ...);
typedef void *(*fmi2CallbackAllocateMemory)(size_t, size_t);
typedef void (*fmi2CallbackFreeMemory)(void *);
typedef void (*fmi2StepFinished)(void *, fmi2Status);

typedef struct {
    fmi2CallbackLogger logger;
    fmi2CallbackAllocateMemory allocateMemory;
    fmi2CallbackFreeMemory freeMemory;
    fmi2StepFinished stepFinished;
    void *componentEnvironment;
} fmi2CallbackFunctions;

typedef struct {
    fmi2Boolean newDiscreteStatesNeeded, terminateSimulation, nominalsOfContinuousStatesChanged,
        valuesOfContinuousStatesChanged, nextEventTimeDefined;
    fmi2Real nextEventTime;
} fmi2EventInfo;

FMI2_DECLARE(const char *, GetTypesPlatform, void)
FMI2_DECLARE(const char *, GetVersion, void)
FMI2_DECLARE(void *, Instantiate, fmi2String, fmi2Type, fmi2String, fmi2String, const fmi2CallbackFunctions *, int, int)
FMI2_DECLARE(void, FreeInstance, void *)

#define FMI2_CALL(name, ...) FMI2_DECLARE(fmi2Status, name, void *, __VA_ARGS__)
FMI2_CALL(SetDebugLogging, fmi2Boolean, size_t, const fmi2String *)
FMI2_CALL(SetupExperiment, fmi2Boolean, fmi2Real, fmi2Real, fmi2Boolean, fmi2Real)
FMI2_DECLARE(fmi2Status, EnterInitializationMode, void *)
FMI2_DECLARE(fmi2Status, ExitInitializationMode, void *)
FMI2_DECLARE(fmi2Status, EnterEventMode, void *)
FMI2_DECLARE(fmi2Status, EnterContinuousTimeMode, void *)
FMI2_DECLARE(fmi2Status, CancelStep, void *)
FMI2_DECLARE(fmi2Status, Terminate, void *)
FMI2_DECLARE(fmi2Status, Reset, void *)

FMI2_CALL(GetFMUstate, fmi2FMUstate *)
FMI2_CALL(SetFMUstate, fmi2FMUstate)
FMI2_CALL(FreeFMUstate, fmi2FMUstate *)
FMI2_CALL(SerializedFMUstateSize, fmi2FMUstate, size_t *)
FMI2_CALL(SerializeFMUstate, fmi2FMUstate, fmi2Byte *, size_t)
FMI2_CALL(DeSerializeFMUstate, const fmi2Byte *, size_t, fmi2FMUstate *)

FMI2_CALL(GetDirectionalDerivative, const fmi2ValueReference *, size_t, const fmi2ValueReference *, size_t, const fmi2Real *, fmi2Real *)
FMI2_CALL(SetRealInputDerivatives, const fmi2ValueReference *, size_t, const fmi2Integer *, const fmi2Real *)
FMI2_CALL(GetRealOutputDerivatives, const fmi2ValueReference *, size_t, const fmi2Integer *, fmi2Real *)

FMI2_CALL(DoStep, fmi2Real, fmi2Real, fmi2Boolean)
FMI2_CALL(GetStatus, fmi2StatusKind, fmi2Status *)
FMI2_CALL(NewDiscreteStates, fmi2EventInfo *)
FMI2_CALL(CompletedIntegratorStep, fmi2Boolean, fmi2Boolean *, fmi2Boolean *)
FMI2_CALL(SetTime, fmi2Real)
FMI2_CALL(SetContinuousStates, const fmi2Real *, size_t)
FMI2_CALL(GetContinuousStates, fmi2Real *, size_t)
FMI2_CALL(GetDerivatives, fmi2Real *, size_t)
FMI2_CALL(GetNominalsOfContinuousStates, fmi2Real *, size_t)
FMI2_CALL(GetEventIndicators, fmi2Real *, size_t)

#define FMI2_ACCESSORS(Type) \
    FMI2_CALL(Get##Type, const fmi2ValueReference *, size_t, fmi2##Type *) \
    FMI2_CALL(Set##Type, const fmi2ValueReference *, size_t, const fmi2##Type *) \
    FMI2_CALL(Get##Type##Status, fmi2StatusKind, fmi2##Type *)
FMI2_ACCESSORS(Real) FMI2_ACCESSORS(Integer) FMI2_ACCESSORS(Boolean) FMI2_ACCESSORS(String)

#ifdef __cplusplus
}
#endif
#endif
