//! Steps and events.

use crate::abi::guard::guarded;
use crate::abi::pointers::{check, put};
use crate::abi::types::{Boolean, Status};
use crate::instance::catalog::Section;

guarded! {
    #[DoStep]
    fn fmi3DoStep(
        instance,
        point: f64,
        step: f64,
        no_earlier_state_will_be_set: Boolean,
        event_handling_needed: *mut Boolean,
        terminate_simulation: *mut Boolean,
        early_return: *mut Boolean,
        last_successful_time: *mut f64,
    ) {
        check(event_handling_needed, "eventHandlingNeeded")?;
        check(terminate_simulation, "terminateSimulation")?;
        check(early_return, "earlyReturn")?;
        check(last_successful_time, "lastSuccessfulTime")?;
        instance.set_no_earlier_state(no_earlier_state_will_be_set != 0);
        instance.do_step(point, step)?;
        let host = &instance.host;
        // Raw writes, because importers pass one dummy for the flags that they ignore.
        unsafe {
            event_handling_needed.write(host.last_step.needs_event.into());
            early_return.write((host.event_handling.early_return && host.last_step.ended_at.is_some()).into());
            terminate_simulation.write(host.last_step.terminates.into());
            last_successful_time.write(host.time);
        }
        Ok(Status::warning_if(host.last_step.warned))
    }

    // The standard has an FMU ignore this call unless it declares `providesEvaluateDiscreteStates`.
    #[Evaluate]
    fn fmi3EvaluateDiscreteStates(_instance) {
        Ok(())
    }

    #[Update]
    fn fmi3UpdateDiscreteStates(
        instance,
        needs_update: *mut Boolean,
        terminate_simulation: *mut Boolean,
        nominals_changed: *mut Boolean,
        states_changed: *mut Boolean,
        next_time_defined: *mut Boolean,
        next_time: *mut f64,
    ) {
        let update = instance.update()?;
        unsafe {
            put(needs_update, update.needs_update.into(), "discreteStatesNeedUpdate")?;
            put(terminate_simulation, 0, "terminateSimulation")?;
            put(nominals_changed, update.nominals_changed.into(), "nominalsOfContinuousStatesChanged")?;
            put(states_changed, update.state_changed.into(), "valuesOfContinuousStatesChanged")?;
            put(next_time_defined, update.next_time.is_some().into(), "nextEventTimeDefined")?;
            put(next_time, update.next_time.unwrap_or(0.0), "nextEventTime")
        }
    }

    #[CompleteStep]
    fn fmi3CompletedIntegratorStep(
        instance,
        no_earlier_state_will_be_set: Boolean,
        enter_event_mode: *mut Boolean,
        terminate_simulation: *mut Boolean,
    ) {
        instance.set_no_earlier_state(no_earlier_state_will_be_set != 0);
        instance.complete_step()?;
        let report = instance.host.last_step;
        unsafe { put(terminate_simulation, report.terminates.into(), "terminateSimulation") }?;
        unsafe { put(enter_event_mode, report.needs_event.into(), "enterEventMode") }?;
        Ok(Status::warning_if(report.warned))
    }

    #[ReadVector]
    fn fmi3GetNumberOfContinuousStates(instance, count: *mut usize) {
        unsafe { put(count, instance.count(Section::State), "nContinuousStates") }
    }

    #[ReadVector]
    fn fmi3GetNumberOfEventIndicators(instance, count: *mut usize) {
        unsafe { put(count, instance.count(Section::Indicators), "nEventIndicators") }
    }
}
