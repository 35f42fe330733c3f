//! From instantiation to freeing.

use std::ffi::{c_int, c_void};
use std::ptr::null_mut;

use super::location::folder;
use crate::abi::creation::{Request, free, instantiate};
use crate::abi::guard::guarded;
use crate::abi::logging::{c_string, log_with, switch};
use crate::abi::pointers::{check, text};
use crate::abi::types::{Boolean2, Handle, Status, Text};
use crate::driver::EventHandling;
use crate::error::Error;
use crate::error::Rule;
use crate::instance::Mode;
use crate::instance::backend::Interface;
use crate::instance::log::Log;

/// `fmi2Type`.
type FmuType = c_int;

/// `fmi2CallbackFunctions`.
#[repr(C)]
pub struct Callbacks {
    logger: Option<unsafe extern "C" fn(Handle, Text, Status, Text, Text, ...)>,
    allocate_memory: *const c_void,
    free_memory: *const c_void,
    step_finished: *const c_void,
    environment: Handle,
}

#[unsafe(no_mangle)]
pub extern "C" fn fmi2GetTypesPlatform() -> Text {
    c"default".as_ptr()
}

#[unsafe(no_mangle)]
pub extern "C" fn fmi2GetVersion() -> Text {
    c"2.0".as_ptr()
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn fmi2Instantiate(
    name: Text,
    fmu_type: FmuType,
    token: Text,
    location: Text,
    callbacks: *const Callbacks,
    _visible: Boolean2,
    logging_on: Boolean2,
) -> Handle {
    let request = || {
        let interface = match fmu_type {
            0 => Interface::ModelExchange,
            1 => Interface::CoSimulation,
            _ => {
                let error = Error::new(format_args!("fmuType is {fmu_type}, but must be 0 or 1"));
                return Err(error.breaking(Rule::Instantiation));
            }
        };
        let uri = unsafe { text(location, "fmuResourceLocation") }.unwrap_or_default();
        let (resources, event_handling) = (folder(&uri)?, EventHandling::default());
        Ok(Request { name, token, location, resources, interface, event_handling })
    };
    unsafe { instantiate("fmi2Instantiate", log_to(callbacks, name, logging_on != 0), request) }
}

/// It copies what it needs, since importers keep the callbacks and the name on their stacks.
unsafe fn log_to(callbacks: *const Callbacks, name: Text, logging_on: bool) -> Log {
    let callbacks = check(callbacks, "functions").map(|()| unsafe { &*callbacks });
    let (logger, environment) =
        callbacks.map_or((None, null_mut()), |it| (it.logger, it.environment));
    let name = c_string(&unsafe { text(name, "instanceName") }.unwrap_or_default());
    log_with(environment, logging_on, move |environment, status, category, message| {
        // The logger takes the message as a format for printf.
        let format = c_string(&message.replace('%', "%%"));
        if let Some(logger) = logger {
            unsafe { logger(environment, name.as_ptr(), status, category, format.as_ptr()) };
        }
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn fmi2FreeInstance(instance: Handle) {
    unsafe { free("fmi2FreeInstance", instance) };
}

guarded! {
    #[Anytime]
    fn fmi2SetDebugLogging(instance, on: Boolean2, count: usize, categories: *const Text) {
        unsafe { switch(instance, on != 0, categories, count) }
    }

    #[EnterInitialization]
    fn fmi2SetupExperiment(
        instance,
        tolerance_defined: Boolean2,
        tolerance: f64,
        start_time: f64,
        stop_time_defined: Boolean2,
        stop_time: f64,
    ) {
        let tolerance = (tolerance_defined != 0).then_some(tolerance);
        instance.set_experiment(tolerance, start_time, (stop_time_defined != 0).then_some(stop_time))
    }

    #[EnterInitialization]
    fn fmi2EnterInitializationMode(instance) {
        instance.enter(Mode::Initialization);
        Ok(())
    }
}
