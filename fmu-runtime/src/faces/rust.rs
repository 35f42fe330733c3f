//! The FMI 3.0 functions, for a Rust program that links plants in rather than loading them.
//!
//! They are the exported C functions, with two differences. A step that warns returns
//! [`Status::Ok`], with the reason in the log. A function for a feature that these FMUs lack takes
//! only the arguments that it reads.
//!
//! # Safety
//!
//! An instance is NULL, or comes from [`fmi3InstantiateCoSimulation`], is not yet freed, and is not
//! in use by another call. Any other pointer is NULL, or valid for the count that goes with it.
//! Strings end in a zero.

use std::ffi::{c_char, c_void};

pub use super::description::fmuRuntimeDescribe;
use super::fmi3::lifecycle;
pub use super::fmi3::lifecycle::{
    fmi3EnterInitializationMode, fmi3ExitInitializationMode, fmi3FreeInstance, fmi3GetVersion,
    fmi3Reset, fmi3SetDebugLogging, fmi3Terminate,
};
pub use super::fmi3::state::*;
pub use super::fmi3::unsupported::abridged::*;
pub use super::fmi3::values::*;
use super::guard::log_to;
use super::types::Logger;
pub use super::types::{Boolean, Handle, Status};

/// `fmi3LogMessageCallback`.
pub type LogCallback = Logger<Status>;

pub unsafe extern "C" fn fmi3InstantiateCoSimulation(
    name: *const c_char,
    token: *const c_char,
    resource_path: *const c_char,
    _visible: Boolean,
    logging_on: Boolean,
    event_mode_used: Boolean,
    _early_return_allowed: Boolean,
    _intermediate_variables: *const u32,
    _intermediate_variable_count: usize,
    environment: Handle,
    log_message: LogCallback,
    _intermediate_update: *const c_void,
) -> Handle {
    let log = unsafe { log_to(log_message, environment, logging_on != 0) };
    unsafe { lifecycle::instantiate([name, token, resource_path], event_mode_used != 0, log) }
}

pub unsafe extern "C" fn fmi3DoStep(
    instance: Handle,
    point: f64,
    step: f64,
    no_earlier_state: Boolean,
    event: *mut Boolean,
    terminate: *mut Boolean,
    early: *mut Boolean,
    time: *mut f64,
) -> Status {
    let do_step = lifecycle::fmi3DoStep;
    unsafe { do_step(instance, point, step, no_earlier_state, event, terminate, early, time) }
        .into()
}
