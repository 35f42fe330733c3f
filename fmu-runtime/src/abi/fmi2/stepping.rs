//! Steps and events.

use std::ffi::c_int;

use crate::abi::guard::guarded;
use crate::abi::pointers::put;
use crate::abi::stubs::refused;
use crate::abi::types::{Boolean2, Status, Text};

/// `fmi2StatusKind`.
type StatusKind = c_int;
const LAST_SUCCESSFUL_TIME: StatusKind = 2;
const TERMINATED: StatusKind = 3;

/// `fmi2EventInfo`.
#[repr(C)]
#[derive(Default)]
pub struct EventInfo {
    needs_update: Boolean2,
    terminate_simulation: Boolean2,
    nominals_changed: Boolean2,
    states_changed: Boolean2,
    next_time_defined: Boolean2,
    next_time: f64,
}

guarded! {
    #[DoStep]
    fn fmi2DoStep(instance, point: f64, step: f64, no_earlier_state_will_be_set: Boolean2) {
        instance.set_no_earlier_state(no_earlier_state_will_be_set != 0);
        instance.do_step(point, step)?;
        let report = instance.host.last_step;
        // Discard makes the importer ask the two functions below.
        Ok(if report.terminates { Status::Discard } else { Status::warning_if(report.warned) })
    }

    #[Anytime]
    fn fmi2GetRealStatus(instance, kind: StatusKind, value: *mut f64) {
        if kind != LAST_SUCCESSFUL_TIME {
            return Ok(Status::Discard);
        }
        unsafe { put(value, instance.host.time, "value") }.map(Status::from)
    }

    #[Anytime]
    fn fmi2GetBooleanStatus(instance, kind: StatusKind, value: *mut Boolean2) {
        if kind != TERMINATED {
            return Ok(Status::Discard);
        }
        unsafe { put(value, instance.host.last_step.terminates.into(), "value") }.map(Status::from)
    }

    #[Anytime]
    fn fmi2GetStatus(_instance, _kind: StatusKind, _value: *mut Status) {
        Ok(Status::Discard)
    }

    #[Anytime]
    fn fmi2GetIntegerStatus(_instance, _kind: StatusKind, _value: *mut i32) {
        Ok(Status::Discard)
    }

    #[Anytime]
    fn fmi2GetStringStatus(_instance, _kind: StatusKind, _value: *mut Text) {
        Ok(Status::Discard)
    }

    #[Update]
    fn fmi2NewDiscreteStates(instance, info: *mut EventInfo) {
        let update = instance.update()?;
        let answer = EventInfo {
            needs_update: update.needs_update.into(),
            nominals_changed: update.nominals_changed.into(),
            states_changed: update.state_changed.into(),
            next_time_defined: update.next_time.is_some().into(),
            next_time: update.next_time.unwrap_or(0.0),
            ..EventInfo::default()
        };
        unsafe { put(info, answer, "eventInfo") }
    }

    #[CompleteStep]
    fn fmi2CompletedIntegratorStep(
        instance,
        no_earlier_state_will_be_set: Boolean2,
        enter_event_mode: *mut Boolean2,
        terminate_simulation: *mut Boolean2,
    ) {
        instance.set_no_earlier_state(no_earlier_state_will_be_set != 0);
        instance.complete_step()?;
        let report = instance.host.last_step;
        unsafe { put(terminate_simulation, report.terminates.into(), "terminateSimulation") }?;
        unsafe { put(enter_event_mode, report.needs_event.into(), "enterEventMode") }?;
        Ok(Status::warning_if(report.warned))
    }
}

refused! {
    "asynchronous steps" {
        fmi2CancelStep();
    }
}
