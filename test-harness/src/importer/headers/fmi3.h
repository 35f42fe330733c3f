/* The types and functions of FMI 3.0, for an FMU that is compiled here. No name gets a prefix. */
#ifndef FMU_HARNESS_FMI3_H
#define FMU_HARNESS_FMI3_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#ifdef __cplusplus
extern "C" {
#endif

#define fmi3Version "3.0"
#undef FMI3_Export
#ifdef _WIN32
#define FMI3_Export __declspec(dllexport)
#else
#define FMI3_Export __attribute__((visibility("default")))
#endif
#define FMI3_DECLARE(Result, name, ...) \
    typedef Result fmi3##name##TYPE(__VA_ARGS__); \
    FMI3_Export fmi3##name##TYPE fmi3##name;

typedef void *fmi3Instance, *fmi3InstanceEnvironment, *fmi3FMUState;
typedef float fmi3Float32;
typedef double fmi3Float64;
typedef int8_t fmi3Int8;
typedef int16_t fmi3Int16;
typedef int32_t fmi3Int32;
typedef int64_t fmi3Int64;
typedef uint8_t fmi3UInt8, fmi3Byte;
typedef uint16_t fmi3UInt16;
typedef uint32_t fmi3UInt32, fmi3ValueReference;
typedef uint64_t fmi3UInt64;
typedef bool fmi3Boolean, fmi3Clock;
typedef char fmi3Char;
typedef const fmi3Char *fmi3String;
typedef const fmi3Byte *fmi3Binary;
#define fmi3False false
#define fmi3True true
#define fmi3ClockInactive false
#define fmi3ClockActive true

typedef enum { fmi3OK, fmi3Warning, fmi3Discard, fmi3Error, fmi3Fatal } fmi3Status;
typedef enum { fmi3Independent, fmi3Constant, fmi3Fixed, fmi3Tunable, fmi3Discrete, fmi3Dependent } fmi3DependencyKind;
typedef enum { fmi3IntervalNotYetKnown, fmi3IntervalUnchanged, fmi3IntervalChanged } fmi3IntervalQualifier;

typedef void (*fmi3LogMessageCallback)(void *, fmi3Status, fmi3String, fmi3String);
typedef void (*fmi3ClockUpdateCallback)(void *);
typedef void (*fmi3IntermediateUpdateCallback)(void *, double, bool, bool, bool, bool, bool *, double *);
typedef void (*fmi3LockPreemptionCallback)(void);
typedef void (*fmi3UnlockPreemptionCallback)(void);

#define FMI3_REQUEST fmi3String, fmi3String, fmi3String, bool, bool
FMI3_DECLARE(const char *, GetVersion, void)
FMI3_DECLARE(void *, InstantiateModelExchange, FMI3_REQUEST, void *, fmi3LogMessageCallback)
FMI3_DECLARE(void *, InstantiateCoSimulation, FMI3_REQUEST, bool, bool, const uint32_t *, size_t, void *,
             fmi3LogMessageCallback, fmi3IntermediateUpdateCallback)
FMI3_DECLARE(void *, InstantiateScheduledExecution, FMI3_REQUEST, void *, fmi3LogMessageCallback,
             fmi3ClockUpdateCallback, fmi3LockPreemptionCallback, fmi3UnlockPreemptionCallback)
FMI3_DECLARE(void, FreeInstance, void *)

#define FMI3_CALL(name, ...) FMI3_DECLARE(fmi3Status, name, void *, __VA_ARGS__)
FMI3_CALL(SetDebugLogging, fmi3Boolean, size_t, const fmi3String *)
FMI3_CALL(EnterInitializationMode, fmi3Boolean, fmi3Float64, fmi3Float64, fmi3Boolean, fmi3Float64)
FMI3_DECLARE(fmi3Status, ExitInitializationMode, void *)
FMI3_DECLARE(fmi3Status, EnterConfigurationMode, void *)
FMI3_DECLARE(fmi3Status, ExitConfigurationMode, void *)
FMI3_DECLARE(fmi3Status, EnterEventMode, void *)
FMI3_DECLARE(fmi3Status, EnterStepMode, void *)
FMI3_DECLARE(fmi3Status, EnterContinuousTimeMode, void *)
FMI3_DECLARE(fmi3Status, EvaluateDiscreteStates, void *)
FMI3_DECLARE(fmi3Status, Terminate, void *)
FMI3_DECLARE(fmi3Status, Reset, void *)

FMI3_CALL(GetFMUState, fmi3FMUState *)
FMI3_CALL(SetFMUState, fmi3FMUState)
FMI3_CALL(FreeFMUState, fmi3FMUState *)
FMI3_CALL(SerializedFMUStateSize, fmi3FMUState, size_t *)
FMI3_CALL(SerializeFMUState, fmi3FMUState, fmi3Byte *, size_t)
FMI3_CALL(DeserializeFMUState, const fmi3Byte *, size_t, fmi3FMUState *)

FMI3_CALL(GetBinary, const fmi3ValueReference *, size_t, size_t *, fmi3Binary *, size_t)
FMI3_CALL(SetBinary, const fmi3ValueReference *, size_t, const size_t *, const fmi3Binary *, size_t)
FMI3_CALL(GetClock, const fmi3ValueReference *, size_t, fmi3Clock *)
FMI3_CALL(SetClock, const fmi3ValueReference *, size_t, const fmi3Clock *)
FMI3_CALL(GetIntervalDecimal, const fmi3ValueReference *, size_t, fmi3Float64 *, fmi3IntervalQualifier *)
FMI3_CALL(SetIntervalDecimal, const fmi3ValueReference *, size_t, const fmi3Float64 *)
FMI3_CALL(GetIntervalFraction, const fmi3ValueReference *, size_t, fmi3UInt64 *, fmi3UInt64 *, fmi3IntervalQualifier *)
FMI3_CALL(SetIntervalFraction, const fmi3ValueReference *, size_t, const fmi3UInt64 *, const fmi3UInt64 *)
FMI3_CALL(GetShiftDecimal, const fmi3ValueReference *, size_t, fmi3Float64 *)
FMI3_CALL(SetShiftDecimal, const fmi3ValueReference *, size_t, const fmi3Float64 *)
FMI3_CALL(GetShiftFraction, const fmi3ValueReference *, size_t, fmi3UInt64 *, fmi3UInt64 *)
FMI3_CALL(SetShiftFraction, const fmi3ValueReference *, size_t, const fmi3UInt64 *, const fmi3UInt64 *)

FMI3_CALL(GetNumberOfVariableDependencies, fmi3ValueReference, size_t *)
FMI3_CALL(GetVariableDependencies, fmi3ValueReference, size_t *, fmi3ValueReference *, size_t *, fmi3DependencyKind *, size_t)
FMI3_CALL(GetDirectionalDerivative, const fmi3ValueReference *, size_t, const fmi3ValueReference *, size_t, const fmi3Float64 *, size_t, fmi3Float64 *, size_t)
FMI3_CALL(GetAdjointDerivative, const fmi3ValueReference *, size_t, const fmi3ValueReference *, size_t, const fmi3Float64 *, size_t, fmi3Float64 *, size_t)
FMI3_CALL(GetOutputDerivatives, const fmi3ValueReference *, size_t, const fmi3Int32 *, fmi3Float64 *, size_t)

FMI3_CALL(DoStep, fmi3Float64, fmi3Float64, fmi3Boolean, fmi3Boolean *, fmi3Boolean *, fmi3Boolean *, fmi3Float64 *)
FMI3_CALL(UpdateDiscreteStates, fmi3Boolean *, fmi3Boolean *, fmi3Boolean *, fmi3Boolean *, fmi3Boolean *, fmi3Float64 *)
FMI3_CALL(CompletedIntegratorStep, fmi3Boolean, fmi3Boolean *, fmi3Boolean *)
FMI3_CALL(ActivateModelPartition, fmi3ValueReference, fmi3Float64)
FMI3_CALL(SetTime, fmi3Float64)
FMI3_CALL(SetContinuousStates, const fmi3Float64 *, size_t)
FMI3_CALL(GetContinuousStates, fmi3Float64 *, size_t)
FMI3_CALL(GetContinuousStateDerivatives, fmi3Float64 *, size_t)
FMI3_CALL(GetNominalsOfContinuousStates, fmi3Float64 *, size_t)
FMI3_CALL(GetEventIndicators, fmi3Float64 *, size_t)
FMI3_CALL(GetNumberOfContinuousStates, size_t *)
FMI3_CALL(GetNumberOfEventIndicators, size_t *)

#define FMI3_ACCESSORS(Type) \
    FMI3_CALL(Get##Type, const fmi3ValueReference *, size_t, fmi3##Type *, size_t) \
    FMI3_CALL(Set##Type, const fmi3ValueReference *, size_t, const fmi3##Type *, size_t)
FMI3_ACCESSORS(Float32) FMI3_ACCESSORS(Float64) FMI3_ACCESSORS(Boolean) FMI3_ACCESSORS(String)
FMI3_ACCESSORS(Int8) FMI3_ACCESSORS(Int16) FMI3_ACCESSORS(Int32) FMI3_ACCESSORS(Int64)
FMI3_ACCESSORS(UInt8) FMI3_ACCESSORS(UInt16) FMI3_ACCESSORS(UInt32) FMI3_ACCESSORS(UInt64)

#ifdef __cplusplus
}
#endif
#endif
