/* Another exporter's source FMU, for FMI 2 or 3: x' = RATE (1 - x). It leaves the headers to its importer. */
#include <math.h>
#include <stdlib.h>

#include "rate.h"

#if VERSION == 2
#define FMI2_FUNCTION_PREFIX lag_
#include "fmi2Functions.h"
fmi2Component fmi2Instantiate(fmi2String name, fmi2Type type, fmi2String guid, fmi2String resources,
                              const fmi2CallbackFunctions *callbacks, fmi2Boolean visible, fmi2Boolean logs) {
    return calloc(1, sizeof(fmi2Real));
}
fmi2Status fmi2SetupExperiment(fmi2Component x, fmi2Boolean a, fmi2Real b, fmi2Real c, fmi2Boolean d, fmi2Real e) { return fmi2OK; }
fmi2Status fmi2EnterInitializationMode(fmi2Component x) { return fmi2OK; }
fmi2Status fmi2ExitInitializationMode(fmi2Component x) { return fmi2OK; }
fmi2Status fmi2Terminate(fmi2Component x) { return fmi2OK; }
void fmi2FreeInstance(fmi2Component x) { free(x); }
fmi2Status fmi2GetReal(fmi2Component x, const fmi2ValueReference references[], size_t count, fmi2Real values[]) {
    return values[0] = *(fmi2Real *)x, fmi2OK;
}
fmi2Status fmi2DoStep(fmi2Component x, fmi2Real time, fmi2Real step, fmi2Boolean is_final) {
    return *(fmi2Real *)x = 1 - exp(-RATE * (time + step)), fmi2OK;
}
#else
#define FMI3_FUNCTION_PREFIX lag_
#include "fmi3Functions.h"
fmi3Instance fmi3InstantiateCoSimulation(fmi3String name, fmi3String token, fmi3String resources, fmi3Boolean a, fmi3Boolean b,
                                         fmi3Boolean c, fmi3Boolean d, const fmi3ValueReference e[], size_t f, fmi3InstanceEnvironment g,
                                         fmi3LogMessageCallback h, fmi3IntermediateUpdateCallback i) {
    return calloc(1, sizeof(fmi3Float64));
}
fmi3Status fmi3EnterInitializationMode(fmi3Instance x, fmi3Boolean a, fmi3Float64 b, fmi3Float64 c, fmi3Boolean d, fmi3Float64 e) { return fmi3OK; }
fmi3Status fmi3ExitInitializationMode(fmi3Instance x) { return fmi3OK; }
fmi3Status fmi3Terminate(fmi3Instance x) { return fmi3OK; }
void fmi3FreeInstance(fmi3Instance x) { free(x); }
fmi3Status fmi3GetFloat64(fmi3Instance x, const fmi3ValueReference references[], size_t count, fmi3Float64 values[], size_t size) {
    return values[0] = *(fmi3Float64 *)x, fmi3OK;
}
fmi3Status fmi3DoStep(fmi3Instance x, fmi3Float64 time, fmi3Float64 step, fmi3Boolean is_final, fmi3Boolean *event, fmi3Boolean *ends,
                      fmi3Boolean *early, fmi3Float64 *reached) {
    return *(fmi3Float64 *)x = 1 - exp(-RATE * (time + step)), fmi3OK;
}
#endif
