//! From instantiation to freeing.

use std::ffi::{c_char, c_void};
use std::ptr::null_mut;

use crate::ensure;
use crate::error::{Error, Result};
use crate::export::Export;
use crate::faces::guard::{contain, guard, guarded, log_to, silence_panics};
use crate::faces::pointers::{check, slice, text};
use crate::faces::types::{Boolean, FullStatus, Handle, Logger, Status};
use crate::instance::{Call, Instance, Mode};
use crate::log::Log;

#[unsafe(no_mangle)]
pub extern "C" fn fmi3GetVersion() -> *const c_char {
    c"3.0".as_ptr()
}

#[unsafe(no_mangle)]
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
    log_message: Logger<FullStatus>,
    _intermediate_update: *const c_void,
) -> Handle {
    let log = unsafe { log_to(log_message, environment, logging_on != 0) };
    unsafe { instantiate([name, token, resource_path], event_mode_used != 0, log) }
}

pub unsafe fn instantiate(texts: [*const c_char; 3], event_mode: bool, log: Log) -> Handle {
    silence_panics();
    let instance = contain(|| {
        let name = unsafe { text(texts[0], "instanceName") }?;
        ensure!(!name.trim().is_empty(), "instanceName is blank");
        let export = export_for(&unsafe { text(texts[1], "instantiationToken") }?)?;
        ensure!(!event_mode, "eventModeUsed is true, but this FMU has no Event Mode");
        let resources = unsafe { text(texts[2], "resourcePath") }.unwrap_or_default();
        Instance::new(export, resources.into_owned().into(), log.clone())
    });
    match instance {
        Ok(instance) => Box::into_raw(Box::new(instance)).cast(),
        Err(error) => {
            log.error(format_args!("fmi3InstantiateCoSimulation: {error}"));
            null_mut()
        }
    }
}

fn export_for(token: &str) -> Result<&'static Export> {
    Export::all().find(|export| export.token() == token).ok_or_else(|| {
        let expected = Export::all().map(Export::token).collect::<Vec<_>>().join(" or ");
        Error::new(format_args!("instantiationToken is {token:?}, but must be {expected}"))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn fmi3FreeInstance(instance: Handle) {
    if !instance.is_null() {
        // A model's destructor may panic, and there is no status to report that with.
        let _ = contain(|| {
            drop(unsafe { Box::from_raw(instance.cast::<Instance>()) });
            Ok(())
        });
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn fmi3DoStep(
    instance: Handle,
    point: f64,
    step: f64,
    _no_earlier_state_will_be_set: Boolean,
    event_handling_needed: *mut Boolean,
    terminate_simulation: *mut Boolean,
    early_return: *mut Boolean,
    last_successful_time: *mut f64,
) -> FullStatus {
    let mut warned = false;
    let work = |instance: &mut Instance| {
        check(event_handling_needed, "eventHandlingNeeded")?;
        check(terminate_simulation, "terminateSimulation")?;
        check(early_return, "earlyReturn")?;
        check(last_successful_time, "lastSuccessfulTime")?;
        instance.do_step(point, step)?;
        warned = instance.host.warned;
        // Raw writes, because importers pass one dummy for the flags that they ignore.
        unsafe {
            event_handling_needed.write(0);
            early_return.write(0);
            terminate_simulation.write(instance.host.terminate.into());
            last_successful_time.write(instance.host.time);
        }
        Ok(())
    };
    match unsafe { guard(instance, "fmi3DoStep", Call::DoStep, work) } {
        Status::Ok if warned => FullStatus::Warning,
        Status::Ok => FullStatus::Ok,
        Status::Error => FullStatus::Error,
    }
}

guarded! {
    #[Anytime]
    fn fmi3SetDebugLogging(instance, on: Boolean, count: usize, categories: *const *const c_char) {
        let names = unsafe { slice(categories, count, "categories") }?.iter();
        let names = names.map(|&name| unsafe { text(name, "a category") });
        let names = names.collect::<Result<Vec<_>>>()?;
        instance.host.log.switch(on != 0, &names.iter().map(AsRef::as_ref).collect::<Vec<_>>())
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
        instance.enter_initialization(tolerance, start_time, stop_time)
    }

    #[ExitInitialization]
    fn fmi3ExitInitializationMode(instance) {
        instance.exit_initialization()
    }

    #[Terminate]
    fn fmi3Terminate(instance) {
        instance.enter(Mode::Terminated);
        Ok(())
    }

    #[Anytime]
    fn fmi3Reset(instance) {
        instance.reset()
    }
}
