//! The functions that the standard wants present, for features that these FMUs lack.

use std::ffi::{c_char, c_int, c_void};
use std::ptr::null_mut;

use crate::ensure;
use crate::error::Error;
use crate::faces::guard::{guard, log_to};
use crate::faces::types::{Boolean, FullStatus, Handle, Logger, Status};
use crate::instance::Call;

type References = *const u32;

/// Defines each function with the standard's signature, and again in [`abridged`]. The second kind
/// has a list of value references before the arguments that are given here.
macro_rules! stubs {
    (
        refused { $($lack:literal { $($refused:ident($($ignored:ty),*);)* })* }
        if_empty { $($call:ident $kind:literal { $($accessor:ident($($unread:ty),*);)* })* }
    ) => {
        $($(
            #[unsafe(no_mangle)]
            pub unsafe extern "C" fn $refused(instance: Handle $(, _: $ignored)*) -> Status {
                unsafe { abridged::$refused(instance) }
            }
        )*)*
        $($(
            #[unsafe(no_mangle)]
            pub unsafe extern "C" fn $accessor(
                instance: Handle, references: References, count: usize $(, _: $unread)*
            ) -> Status {
                unsafe { abridged::$accessor(instance, references, count) }
            }
        )*)*

        /// The same functions, with only the arguments that they read.
        pub mod abridged {
            use super::*;

            $($(
                pub unsafe extern "C" fn $refused(instance: Handle) -> Status {
                    unsafe { refuse(instance, stringify!($refused), $lack) }
                }
            )*)*
            $($(
                pub unsafe extern "C" fn $accessor(
                    instance: Handle, _: References, count: usize
                ) -> Status {
                    unsafe { accept_if_empty(instance, stringify!($accessor), Call::$call, count, $kind) }
                }
            )*)*
            refuse_to_instantiate!(Status; fmi3InstantiateModelExchange();
                fmi3InstantiateScheduledExecution(););
        }
    };
}

macro_rules! refuse_to_instantiate {
    ($status:ty; $($(#[$export:meta])? $name:ident($($ignored:ty),*);)*) => {$(
        $(#[$export])?
        pub unsafe extern "C" fn $name(
            _name: *const c_char,
            _token: *const c_char,
            _resource_path: *const c_char,
            _visible: Boolean,
            _logging_on: Boolean,
            environment: Handle,
            log_message: Logger<$status>,
            $(_: $ignored),*
        ) -> Handle {
            let log = unsafe { log_to(log_message, environment, false) };
            log.error(concat!(stringify!($name), ": this FMU is for Co-Simulation only"));
            null_mut()
        }
    )*};
}

refuse_to_instantiate! {
    FullStatus;
    #[unsafe(no_mangle)]
    fmi3InstantiateModelExchange();
    #[unsafe(no_mangle)]
    fmi3InstantiateScheduledExecution(*const c_void, *const c_void, *const c_void);
}

unsafe fn refuse(instance: Handle, function: &str, lack: &str) -> Status {
    let refusal = Error::new(format_args!("not supported: this FMU has no {lack}"));
    unsafe { guard(instance, function, Call::Anytime, |_| Err(refusal)) }
}

/// Importers call the accessors of every type, with empty lists for the types not in use.
unsafe fn accept_if_empty(
    instance: Handle,
    function: &str,
    call: Call,
    count: usize,
    lack: &str,
) -> Status {
    let check = |_: &mut _| {
        ensure!(count == 0, "nValueReferences is {count}, but this FMU has no {lack}");
        Ok(())
    };
    unsafe { guard(instance, function, call, check) }
}

stubs! {
    refused {
        "Event Mode" {
            fmi3EnterEventMode();
            fmi3EnterStepMode();
            fmi3EvaluateDiscreteStates();
            fmi3UpdateDiscreteStates(
                *mut Boolean, *mut Boolean, *mut Boolean, *mut Boolean, *mut Boolean, *mut f64
            );
        }
        "structural parameters" {
            fmi3EnterConfigurationMode();
            fmi3ExitConfigurationMode();
        }
        "per-element dependencies" {
            fmi3GetNumberOfVariableDependencies(u32, *mut usize);
            fmi3GetVariableDependencies(u32, *mut usize, *mut u32, *mut usize, *mut c_int, usize);
        }
        "Scheduled Execution interface" {
            fmi3ActivateModelPartition(u32, f64);
        }
        "Model Exchange interface" {
            fmi3EnterContinuousTimeMode();
            fmi3CompletedIntegratorStep(Boolean, *mut Boolean, *mut Boolean);
            fmi3SetTime(f64);
            fmi3SetContinuousStates(*const f64, usize);
            fmi3GetContinuousStateDerivatives(*mut f64, usize);
            fmi3GetEventIndicators(*mut f64, usize);
            fmi3GetContinuousStates(*mut f64, usize);
            fmi3GetNominalsOfContinuousStates(*mut f64, usize);
            fmi3GetNumberOfEventIndicators(*mut usize);
            fmi3GetNumberOfContinuousStates(*mut usize);
        }
    }
    if_empty {
        Anytime "variables of this type" {
            fmi3GetFloat32(*mut f32, usize);
            fmi3GetInt8(*mut i8, usize);
            fmi3GetUInt8(*mut u8, usize);
            fmi3GetInt16(*mut i16, usize);
            fmi3GetUInt16(*mut u16, usize);
            fmi3GetInt32(*mut i32, usize);
            fmi3GetUInt32(*mut u32, usize);
            fmi3GetInt64(*mut i64, usize);
            fmi3GetUInt64(*mut u64, usize);
            fmi3GetString(*mut *const c_char, usize);
            fmi3GetBinary(*mut usize, *mut *const u8, usize);
        }
        Set "variables of this type" {
            fmi3SetFloat32(*const f32, usize);
            fmi3SetInt8(*const i8, usize);
            fmi3SetUInt8(*const u8, usize);
            fmi3SetInt16(*const i16, usize);
            fmi3SetUInt16(*const u16, usize);
            fmi3SetInt32(*const i32, usize);
            fmi3SetUInt32(*const u32, usize);
            fmi3SetInt64(*const i64, usize);
            fmi3SetUInt64(*const u64, usize);
            fmi3SetString(*const *const c_char, usize);
            fmi3SetBinary(*const usize, *const *const u8, usize);
        }
        Anytime "clocks" {
            fmi3GetClock(*mut Boolean);
            fmi3GetIntervalDecimal(*mut f64, *mut c_int);
            fmi3GetIntervalFraction(*mut u64, *mut u64, *mut c_int);
            fmi3GetShiftDecimal(*mut f64);
            fmi3GetShiftFraction(*mut u64, *mut u64);
        }
        Set "clocks" {
            fmi3SetClock(*const Boolean);
            fmi3SetIntervalDecimal(*const f64);
            fmi3SetIntervalFraction(*const u64, *const u64);
            fmi3SetShiftDecimal(*const f64);
            fmi3SetShiftFraction(*const u64, *const u64);
        }
        Anytime "output derivatives" {
            fmi3GetOutputDerivatives(*const i32, *mut f64, usize);
        }
    }
}
