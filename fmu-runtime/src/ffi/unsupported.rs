//! The functions that the standard wants present, for features that these FMUs lack.
//!
//! Each declares only the arguments that it reads. In C the caller removes the rest.

use std::ffi::c_char;
use std::ptr::null_mut;

use super::guard::{guarded, log_to};
use super::{Boolean, Handle, LogCallback};
use crate::{Error, ensure};

macro_rules! refuse {
    ($($lack:literal: $($name:ident)*;)*) => {$($(
        guarded! {
            #[Anytime]
            fn $name(_instance) {
                Err(Error::new(concat!("not supported: this FMU has no ", $lack)))
            }
        }
    )*)*};
}

refuse! {
    "Event Mode":
        fmi3EnterEventMode fmi3EnterStepMode fmi3EvaluateDiscreteStates fmi3UpdateDiscreteStates;
    "structural parameters": fmi3EnterConfigurationMode fmi3ExitConfigurationMode;
    "per-element dependencies": fmi3GetNumberOfVariableDependencies fmi3GetVariableDependencies;
    "Scheduled Execution interface": fmi3ActivateModelPartition;
    "Model Exchange interface":
        fmi3EnterContinuousTimeMode fmi3CompletedIntegratorStep fmi3SetTime fmi3SetContinuousStates
        fmi3GetContinuousStateDerivatives fmi3GetEventIndicators fmi3GetContinuousStates
        fmi3GetNominalsOfContinuousStates fmi3GetNumberOfEventIndicators
        fmi3GetNumberOfContinuousStates;
}

/// Importers call the accessors of every type, with empty lists for the types not in use.
macro_rules! accept_only_empty {
    ($($call:ident $lack:literal: $($name:ident)*;)*) => {$($(
        guarded! {
            #[$call]
            fn $name(_instance, _references: *const u32, count: usize) {
                ensure!(count == 0, "nValueReferences is {count}, but this FMU has no {}", $lack);
                Ok(())
            }
        }
    )*)*};
}

accept_only_empty! {
    Anytime "variables of this type":
        fmi3GetFloat32 fmi3GetInt8 fmi3GetUInt8 fmi3GetInt16 fmi3GetUInt16 fmi3GetInt32
        fmi3GetUInt32 fmi3GetInt64 fmi3GetUInt64 fmi3GetString fmi3GetBinary;
    Set "variables of this type":
        fmi3SetFloat32 fmi3SetInt8 fmi3SetUInt8 fmi3SetInt16 fmi3SetUInt16 fmi3SetInt32
        fmi3SetUInt32 fmi3SetInt64 fmi3SetUInt64 fmi3SetString fmi3SetBinary;
    Anytime "clocks":
        fmi3GetClock fmi3GetIntervalDecimal fmi3GetIntervalFraction fmi3GetShiftDecimal
        fmi3GetShiftFraction;
    Set "clocks":
        fmi3SetClock fmi3SetIntervalDecimal fmi3SetIntervalFraction fmi3SetShiftDecimal
        fmi3SetShiftFraction;
    Anytime "output derivatives": fmi3GetOutputDerivatives;
}

macro_rules! refuse_to_instantiate {
    ($($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name(
            _name: *const c_char,
            _token: *const c_char,
            _resource_path: *const c_char,
            _visible: Boolean,
            _logging_on: Boolean,
            environment: Handle,
            log_message: LogCallback,
        ) -> Handle {
            let log = unsafe { log_to(log_message, environment, false) };
            log.error(concat!(stringify!($name), ": this FMU is for Co-Simulation only"));
            null_mut()
        }
    )*};
}

refuse_to_instantiate!(fmi3InstantiateModelExchange fmi3InstantiateScheduledExecution);
