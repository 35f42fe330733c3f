//! An FMU that takes its own steps.

use std::ffi::c_int;

use anyhow::Result;

use super::engine::{Arrival, Engine, EventMode, Experiment, RETURNED_EARLY, Step};
use super::link::{Link, call, is_discard};
use super::selection::Selection;

/// The values of `fmi2StatusKind`.
const LAST_SUCCESSFUL_TIME: c_int = 2;
const TERMINATED: c_int = 3;

pub struct CoSimulation {
    link: Link,
    has_missed_a_time: bool,
    has_returned_without_leave: bool,
}

impl CoSimulation {
    pub fn new(link: Link) -> Self {
        Self { link, has_missed_a_time: false, has_returned_without_leave: false }
    }

    fn do_step(&mut self, point: f64, step: f64) -> Result<Arrival> {
        let (mut event, mut terminate, mut early) = (0, 0, 0);
        let (end, Link { request, reporter, .. }) = (point + step, &self.link);
        let mut reached = end;
        let stepped = call!(self.link, fmi3DoStep(
            point, step, self.link.only_goes_forward.get(), &mut event, &mut terminate, &mut early, &mut reached
        ); "currentCommunicationPoint={point}, communicationStepSize={step}");
        match stepped {
            // Discard together with the flag is also a way to end.
            Err(error) if terminate != 0 && is_discard(&error) => reporter.warn(error.to_string()),
            other => other?,
        }
        let slack = 1e-6 * step.abs() + 1e-12 * end.abs();
        let is_early =
            (early != 0 || terminate != 0) && (point - slack..end - slack).contains(&reached);
        if is_early && terminate == 0 && !request.early_return {
            if !std::mem::replace(&mut self.has_returned_without_leave, true) {
                reporter
                    .warn(format!("{RETURNED_EARLY} at t = {reached}, which it was not allowed"));
            }
        } else if !is_early
            && (reached - end).abs() > slack
            && !std::mem::replace(&mut self.has_missed_a_time, true)
        {
            reporter.warn(format!(
                "the FMU says that it reached t = {reached}, and not {end} as asked"
            ));
        }
        Ok(Arrival {
            early_at: is_early.then_some(reached.max(point)),
            event_waits: event != 0 && request.event_mode,
            terminates: terminate != 0,
        })
    }

    fn do_step_in_fmi2(&self, point: f64, step: f64) -> Result<Arrival> {
        let mut terminated = 0;
        let stepped = call!(self.link, fmi2DoStep(point, step, self.link.only_goes_forward.get().into());
            "currentCommunicationPoint={point}, communicationStepSize={step}");
        let Err(error) = stepped else { return Ok(Arrival::default()) };
        let mut reached = point + step;
        let has_ended = is_discard(&error)
            && call!(self.link, fmi2GetBooleanStatus(TERMINATED, &mut terminated)).is_ok()
            && terminated != 0;
        if !has_ended {
            return Err(error);
        }
        call!(self.link, fmi2GetRealStatus(LAST_SUCCESSFUL_TIME, &mut reached))?;
        let early_at = Some(reached).filter(|it| (point..point + step).contains(it));
        Ok(Arrival { early_at, event_waits: false, terminates: true })
    }
}

impl Engine for CoSimulation {
    fn link(&self) -> Option<&Link> {
        Some(&self.link)
    }

    fn event_mode(&self) -> EventMode {
        if self.link.request.event_mode { EventMode::ForDiscreteValues } else { EventMode::Absent }
    }

    fn configure(&mut self, sizes: &[Selection]) -> Result<()> {
        self.link.configure(sizes)
    }

    fn enter_initialization(&mut self, experiment: Experiment) -> Result<()> {
        self.link.enter_initialization(experiment)
    }

    fn exit_initialization(&mut self) -> Result<()> {
        call!(self.link, fmi3ExitInitializationMode())
    }

    fn read(&mut self, selection: &mut Selection) -> Result<()> {
        self.link.read(selection)
    }

    fn write(&mut self, selection: &Selection) -> Result<()> {
        self.link.write(selection)
    }

    fn step(&mut self, Step { from, length, .. }: Step) -> Result<Arrival> {
        if self.link.api.is_fmi2 {
            self.do_step_in_fmi2(from, length)
        } else {
            self.do_step(from, length)
        }
    }

    fn terminate(&mut self) -> Result<()> {
        call!(self.link, fmi3Terminate())
    }

    fn reset(&mut self) -> Result<()> {
        call!(self.link, fmi3Reset())
    }

    fn leave_event_mode(&mut self) -> Result<()> {
        call!(self.link, fmi3EnterStepMode())
    }
}
