//! From instantiation to freeing.

use crate::abi::creation::{Request, free, instantiate};
use crate::abi::guard::guarded;
use crate::abi::logging::{log_to, switch};
use crate::abi::pointers::text;
use crate::abi::types::{Boolean, Handle, Logger, References, Text};
use crate::driver::EventHandling;
use crate::error::Error;
use crate::error::Rule;
use crate::instance::Mode;
use crate::instance::backend::Interface;

type IntermediateUpdate = Option<
    unsafe extern "C" fn(Handle, f64, Boolean, Boolean, Boolean, Boolean, *mut Boolean, *mut f64),
>;
type ClockUpdate = Option<unsafe extern "C" fn(Handle)>;
type Preemption = Option<unsafe extern "C" fn()>;

#[unsafe(no_mangle)]
pub extern "C" fn fmi3GetVersion() -> Text {
    c"3.0".as_ptr()
}

/// A request that asks for neither Event Mode nor early return.
unsafe fn request(name: Text, token: Text, location: Text, interface: Interface) -> Request {
    let resources = unsafe { text(location, "resourcePath") }.unwrap_or_default().into_owned();
    Request {
        name,
        token,
        location,
        resources: resources.into(),
        interface,
        event_handling: EventHandling::default(),
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn fmi3InstantiateCoSimulation(
    name: Text,
    token: Text,
    resources: Text,
    _visible: Boolean,
    logging_on: Boolean,
    event_mode_used: Boolean,
    early_return_allowed: Boolean,
    _intermediate_variables: References,
    _intermediate_variable_count: usize,
    environment: Handle,
    log_message: Logger,
    _: IntermediateUpdate,
) -> Handle {
    let log = unsafe { log_to(log_message, environment, logging_on != 0) };
    let event_handling =
        EventHandling { event_mode: event_mode_used != 0, early_return: early_return_allowed != 0 };
    let plain = || unsafe { request(name, token, resources, Interface::CoSimulation) };
    unsafe {
        instantiate("fmi3InstantiateCoSimulation", log, || {
            Ok(Request { event_handling, ..plain() })
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn fmi3InstantiateModelExchange(
    name: Text,
    token: Text,
    resources: Text,
    _visible: Boolean,
    logging_on: Boolean,
    environment: Handle,
    log_message: Logger,
) -> Handle {
    let log = unsafe { log_to(log_message, environment, logging_on != 0) };
    let request = || Ok(unsafe { request(name, token, resources, Interface::ModelExchange) });
    unsafe { instantiate("fmi3InstantiateModelExchange", log, request) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn fmi3InstantiateScheduledExecution(
    _name: Text,
    _token: Text,
    _resources: Text,
    _visible: Boolean,
    _logging_on: Boolean,
    environment: Handle,
    log_message: Logger,
    _: ClockUpdate,
    _lock: Preemption,
    _unlock: Preemption,
) -> Handle {
    let log = unsafe { log_to(log_message, environment, false) };
    let refusal = || {
        Err(Error::new("this FMU has no Scheduled Execution interface")
            .breaking(Rule::Instantiation))
    };
    unsafe { instantiate("fmi3InstantiateScheduledExecution", log, refusal) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn fmi3FreeInstance(instance: Handle) {
    unsafe { free("fmi3FreeInstance", instance) };
}

guarded! {
    #[Anytime]
    fn fmi3SetDebugLogging(instance, on: Boolean, count: usize, categories: *const Text) {
        unsafe { switch(instance, on != 0, categories, count) }
    }

    #[EnterInitialization]
    fn fmi3EnterInitializationMode(
        instance,
        tolerance_defined: Boolean,
        tolerance: f64,
        start_time: f64,
        stop_time_defined: Boolean,
        stop_time: f64,
    ) {
        let tolerance = (tolerance_defined != 0).then_some(tolerance);
        let stop_time = (stop_time_defined != 0).then_some(stop_time);
        instance.set_experiment(tolerance, start_time, stop_time)?;
        instance.enter(Mode::Initialization);
        Ok(())
    }

    #[EnterStep]
    fn fmi3EnterStepMode(instance) {
        instance.enter(Mode::Step);
        Ok(())
    }
}
