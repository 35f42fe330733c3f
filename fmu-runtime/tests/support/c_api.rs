//! The C functions that every FMU exports, declared as an importer would declare them.

use std::ffi::{c_char, c_void};

pub type Handle = *mut c_void;
pub type Text = *const c_char;
pub type Logger = unsafe extern "C" fn(Handle, Status, Text, Text);
pub type Logger2 = unsafe extern "C" fn(Handle, Text, Status, Text, Text);

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Ok,
    Warning,
    Discard,
    Error,
    Fatal,
}

#[repr(C)]
pub struct Callbacks(pub Logger2, pub [usize; 3], pub Handle);

#[repr(C)]
pub struct EventInfo(pub [i32; 5], pub f64);

#[rustfmt::skip]
unsafe extern "C" {
    pub fn fmi3FreeInstance(fmu: Handle);
    pub fn fmi3SetDebugLogging(fmu: Handle, on: bool, count: usize, categories: *const Text) -> Status;
    pub fn fmi3EnterInitializationMode(fmu: Handle, has_tolerance: bool, tolerance: f64, start: f64,
        has_stop: bool, stop: f64) -> Status;
    pub fn fmi3ExitInitializationMode(fmu: Handle) -> Status;
    pub fn fmi3EnterConfigurationMode(fmu: Handle) -> Status;
    pub fn fmi3Terminate(fmu: Handle) -> Status;
    pub fn fmi3Reset(fmu: Handle) -> Status;
    pub fn fmi3SetTime(fmu: Handle, time: f64) -> Status;
    pub fn fmi3GetFloat64(fmu: Handle, references: *const u32, count: usize, values: *mut f64, len: usize) -> Status;
    pub fn fmi3SetFloat64(fmu: Handle, references: *const u32, count: usize, values: *const f64, len: usize) -> Status;
    pub fn fmi3SetBoolean(fmu: Handle, references: *const u32, count: usize, values: *const u8, len: usize) -> Status;
    pub fn fmi3GetInt32(fmu: Handle, references: *const u32, count: usize, values: *mut i32, len: usize) -> Status;
    pub fn fmi3SetString(fmu: Handle, references: *const u32, count: usize, values: *const Text, len: usize) -> Status;
    pub fn fmi3GetDirectionalDerivative(fmu: Handle, unknown: &u32, rows: usize, known: &u32, columns: usize,
        seed: &f64, seeds: usize, slope: &mut f64, slopes: usize) -> Status;
    pub fn fmi3GetFMUState(fmu: Handle, state: &mut Handle) -> Status;
    pub fn fmi3SetFMUState(fmu: Handle, state: Handle) -> Status;
    pub fn fmi3FreeFMUState(fmu: Handle, state: &mut Handle) -> Status;
    pub fn fmi3SerializedFMUStateSize(fmu: Handle, state: Handle, size: &mut usize) -> Status;
    pub fn fmi3SerializeFMUState(fmu: Handle, state: Handle, bytes: *mut u8, size: usize) -> Status;
    pub fn fmi3DeserializeFMUState(fmu: Handle, bytes: *const u8, size: usize, state: &mut Handle) -> Status;
    pub fn fmi3InstantiateCoSimulation(name: Text, token: Text, resources: Text, visible: bool, logs: bool,
        event_mode: bool, early: bool, variables: *const u32, count: usize, environment: Handle,
        log: Logger, update: usize) -> Handle;
    pub fn fmi3InstantiateModelExchange(name: Text, token: Text, resources: Text, visible: bool, logs: bool,
        environment: Handle, log: Logger) -> Handle;
    pub fn fmi3DoStep(fmu: Handle, from: f64, step: f64, last: bool, event: *mut bool, stop: *mut bool,
        early: *mut bool, time: &mut f64) -> Status;
    pub fn fmi3UpdateDiscreteStates(fmu: Handle, again: &mut bool, stop: &mut bool, nominals: &mut bool,
        states: &mut bool, timed: &mut bool, time: &mut f64) -> Status;
    pub fn fmi3CompletedIntegratorStep(fmu: Handle, last: bool, event: &mut bool, stop: &mut bool) -> Status;
    pub fn fmi3GetOutputDerivatives(fmu: Handle, output: &u32, count: usize, order: &i32, slope: &mut f64,
        len: usize) -> Status;
    pub fn fmi3GetNumberOfContinuousStates(fmu: Handle, count: &mut usize) -> Status;
    pub fn fmi3EnterStepMode(fmu: Handle) -> Status;

    pub fn fmi2Instantiate(name: Text, kind: i32, token: Text, resources: Text, callbacks: &Callbacks,
        visible: i32, logs: i32) -> Handle;
    pub fn fmi2SetupExperiment(fmu: Handle, has_tolerance: i32, tolerance: f64, start: f64, has_stop: i32,
        stop: f64) -> Status;
    pub fn fmi2EnterInitializationMode(fmu: Handle) -> Status;
    pub fn fmi2DoStep(fmu: Handle, from: f64, step: f64, last: i32) -> Status;
    pub fn fmi2SetReal(fmu: Handle, references: *const u32, count: usize, values: *const f64) -> Status;
    pub fn fmi2GetReal(fmu: Handle, references: *const u32, count: usize, values: *mut f64) -> Status;
    pub fn fmi2GetDirectionalDerivative(fmu: Handle, unknown: &u32, rows: usize, known: &u32, columns: usize,
        seed: &f64, slope: &mut f64) -> Status;
    pub fn fmi2NewDiscreteStates(fmu: Handle, info: &mut EventInfo) -> Status;
    pub fn fmi2CompletedIntegratorStep(fmu: Handle, last: i32, event: &mut i32, stop: &mut i32) -> Status;
    pub fn fmi2GetRealOutputDerivatives(fmu: Handle, output: &u32, count: usize, order: &i32,
        slope: &mut f64) -> Status;
}
