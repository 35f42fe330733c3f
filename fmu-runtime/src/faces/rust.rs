//! FMI 3.0 Co-Simulation, for a Rust program that links plants in rather than loading them.
//!
//! These are the exported C functions, with three differences. A step that warns returns
//! [`Status::Ok`], with the reason in the log. There is no Event Mode, early return, Model Exchange
//! or output derivative. A function for a feature that is lacking takes only the arguments that it
//! reads.
//!
//! # Safety
//!
//! An instance is NULL, or comes from [`fmi3InstantiateCoSimulation`], is not yet freed, and is not
//! in use by another call. Any other pointer is NULL, or valid for the count that goes with it.
//! Strings end in a zero.

use std::ffi::c_void;

use super::both::{modes, state};
use super::creation::instantiate;
use super::description::{self, Receive};
pub use super::fmi3::lifecycle::{fmi3FreeInstance, fmi3GetVersion};
use super::fmi3::{lifecycle, stepping, values};
use super::guard::guard;
use super::logging::log_to;
use super::stubs::{accept_if_empty, refuse};
use super::types::{self, Logger, References, Text};
pub use super::types::{Boolean, Handle};
use crate::backend::Interface;
use crate::ensure;
use crate::error::Error;
use crate::instance::Call;

/// Whether a call has done its work.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Ok = 0,
    Error = 3,
}

impl From<types::Status> for Status {
    fn from(status: types::Status) -> Self {
        if matches!(status, types::Status::Ok | types::Status::Warning) {
            Self::Ok
        } else {
            Self::Error
        }
    }
}

/// `fmi3LogMessageCallback`.
pub type LogCallback = Logger<Status>;

pub unsafe extern "C" fn fmi3InstantiateCoSimulation(
    name: Text,
    token: Text,
    resources: Text,
    _visible: Boolean,
    logging_on: Boolean,
    event_mode_used: Boolean,
    _early_return_allowed: Boolean,
    _intermediate_variables: References,
    _intermediate_variable_count: usize,
    environment: Handle,
    log_message: LogCallback,
    _intermediate_update: *const c_void,
) -> Handle {
    let log = unsafe { log_to(log_message, environment, logging_on != 0) };
    let request = || {
        ensure!(event_mode_used == 0, "eventModeUsed is true, but this module has no Event Mode");
        Ok(unsafe { lifecycle::request(name, token, resources, Interface::CoSimulation) })
    };
    unsafe { instantiate("fmi3InstantiateCoSimulation", log, request) }
}

macro_rules! forwarded {
    ($($module:ident::$name:ident($($argument:ident: $type:ty),*);)*) => {$(
        pub unsafe extern "C" fn $name($($argument: $type),*) -> Status {
            unsafe { $module::$name($($argument),*) }.into()
        }
    )*};
}

forwarded! {
    description::fmuRuntimeDescribe(package: Text, arrays: Boolean, receiver: Handle, receive: Receive);
    lifecycle::fmi3SetDebugLogging(instance: Handle, on: Boolean, count: usize, categories: *const Text);
    lifecycle::fmi3EnterInitializationMode(
        instance: Handle, tolerance_defined: Boolean, tolerance: f64, start_time: f64,
        stop_time_defined: Boolean, stop_time: f64
    );
    modes::fmi3ExitInitializationMode(instance: Handle);
    modes::fmi3Terminate(instance: Handle);
    modes::fmi3Reset(instance: Handle);
    stepping::fmi3DoStep(
        instance: Handle, point: f64, step: f64, no_earlier_state: Boolean, event: *mut Boolean,
        terminate: *mut Boolean, early: *mut Boolean, time: *mut f64
    );
    values::fmi3GetFloat64(
        instance: Handle, references: References, count: usize, values: *mut f64, len: usize
    );
    values::fmi3SetFloat64(
        instance: Handle, references: References, count: usize, values: *const f64, len: usize
    );
    values::fmi3GetBoolean(
        instance: Handle, references: References, count: usize, values: *mut Boolean, len: usize
    );
    values::fmi3SetBoolean(
        instance: Handle, references: References, count: usize, values: *const Boolean, len: usize
    );
    values::fmi3GetDirectionalDerivative(
        instance: Handle, unknowns: References, unknown_count: usize, knowns: References,
        known_count: usize, seed: *const f64, seed_count: usize, sensitivity: *mut f64,
        sensitivity_count: usize
    );
    values::fmi3GetAdjointDerivative(
        instance: Handle, unknowns: References, unknown_count: usize, knowns: References,
        known_count: usize, seed: *const f64, seed_count: usize, sensitivity: *mut f64,
        sensitivity_count: usize
    );
    state::fmi3GetFMUState(instance: Handle, state: *mut Handle);
    state::fmi3SetFMUState(instance: Handle, state: Handle);
    state::fmi3FreeFMUState(instance: Handle, state: *mut Handle);
    state::fmi3SerializedFMUStateSize(instance: Handle, state: Handle, size: *mut usize);
    state::fmi3SerializeFMUState(instance: Handle, state: Handle, buffer: *mut u8, size: usize);
    state::fmi3DeserializeFMUState(instance: Handle, bytes: *const u8, size: usize, state: *mut Handle);
}

macro_rules! abridged {
    (
        never_instantiate { $($creator:ident)* }
        refused { $($feature:literal { $($refused:ident)* })* }
        if_empty { $($call:ident $lack:literal { $($accessor:ident)* })* }
    ) => {
        $(
            pub unsafe extern "C" fn $creator(
                _name: Text, _token: Text, _resources: Text, _visible: Boolean, _logging_on: Boolean,
                environment: Handle, log_message: LogCallback,
            ) -> Handle {
                let log = unsafe { log_to(log_message, environment, false) };
                let refusal = || Err(Error::new("this module is for Co-Simulation only"));
                unsafe { instantiate(stringify!($creator), log, refusal) }
            }
        )*
        $($(
            pub unsafe extern "C" fn $refused(instance: Handle) -> Status {
                unsafe { guard(instance, stringify!($refused), Call::Anytime, |_| refuse($feature)) }.into()
            }
        )*)*
        $($(
            pub unsafe extern "C" fn $accessor(instance: Handle, _: References, count: usize) -> Status {
                let work = |_: &mut _| accept_if_empty(count, $lack);
                unsafe { guard(instance, stringify!($accessor), Call::$call, work) }.into()
            }
        )*)*
    };
}

abridged! {
    never_instantiate { fmi3InstantiateModelExchange fmi3InstantiateScheduledExecution }
    refused {
        "Event Mode" {
            fmi3EnterEventMode fmi3EnterStepMode fmi3EvaluateDiscreteStates fmi3UpdateDiscreteStates
        }
        "structural parameters" { fmi3EnterConfigurationMode fmi3ExitConfigurationMode }
        "per-element dependencies" { fmi3GetNumberOfVariableDependencies fmi3GetVariableDependencies }
        "Scheduled Execution interface" { fmi3ActivateModelPartition }
        "Model Exchange interface" {
            fmi3EnterContinuousTimeMode fmi3CompletedIntegratorStep fmi3SetTime
            fmi3SetContinuousStates fmi3GetContinuousStateDerivatives fmi3GetEventIndicators
            fmi3GetContinuousStates fmi3GetNominalsOfContinuousStates fmi3GetNumberOfEventIndicators
            fmi3GetNumberOfContinuousStates
        }
    }
    if_empty {
        Anytime "variables of this type" {
            fmi3GetFloat32 fmi3GetInt8 fmi3GetUInt8 fmi3GetInt16 fmi3GetUInt16 fmi3GetInt32
            fmi3GetUInt32 fmi3GetInt64 fmi3GetUInt64 fmi3GetString fmi3GetBinary
        }
        Set "variables of this type" {
            fmi3SetFloat32 fmi3SetInt8 fmi3SetUInt8 fmi3SetInt16 fmi3SetUInt16 fmi3SetInt32
            fmi3SetUInt32 fmi3SetInt64 fmi3SetUInt64 fmi3SetString fmi3SetBinary
        }
        Anytime "clocks" {
            fmi3GetClock fmi3GetIntervalDecimal fmi3GetIntervalFraction fmi3GetShiftDecimal
            fmi3GetShiftFraction
        }
        Set "clocks" {
            fmi3SetClock fmi3SetIntervalDecimal fmi3SetIntervalFraction fmi3SetShiftDecimal
            fmi3SetShiftFraction
        }
        Anytime "output derivatives" { fmi3GetOutputDerivatives }
    }
}
