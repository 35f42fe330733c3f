//! Steps and events, in every interface.

use std::ffi::c_int;

use anyhow::{Result, bail, ensure};

use super::api::EventInfo;
use super::equations::Ramp;
use super::instance::{Instance, Phase};
use super::link::{call, is_discard};

/// Events that set each other off for this many rounds are taken never to end.
const MOST_ROUNDS: usize = 1000;
/// And so are this many in a row, each within a nanosecond of the one before.
const MOST_CROWDED_EVENTS: u32 = 10_000;
/// The values of `fmi2StatusKind`.
const LAST_SUCCESSFUL_TIME: c_int = 2;
const TERMINATED: c_int = 3;

/// How one call to the FMU or the solver ended.
#[derive(Default)]
pub struct Arrival {
    /// The time reached, if that is short of the one asked for.
    pub early_at: Option<f64>,
    pub event_waits: bool,
    pub terminates: bool,
}

impl Instance<'_> {
    /// Steps on from [`Self::time`], through any events. The result is false if the FMU asks to end
    /// the simulation.
    pub fn step(&mut self, step: f64) -> Result<bool> {
        let end = self.time + step;
        let mut is_whole = self.step_or_stop_early(step)?;
        loop {
            self.finish_event()?;
            if is_whole || self.progress.has_ended {
                return Ok(!self.progress.has_ended);
            }
            is_whole = self.step_or_stop_early(end - self.time)?;
        }
    }

    /// Stops at an event that the importer is to see, and leaves it waiting. Says whether it got
    /// the whole way.
    #[inline]
    pub(crate) fn step_or_stop_early(&mut self, step: f64) -> Result<bool> {
        self.finish_event()?;
        if self.progress.has_ended {
            return Ok(false);
        }
        let end = self.time + step;
        if self.integrator.is_some() || self.master.is_some() {
            ensure!(self.phase == Phase::Advancing, "the instance is not running");
            ensure!(step > 0.0 && step.is_finite(), "the step is {step}, but must be above 0");
        }
        let arrival = match (&mut self.integrator, &mut self.master) {
            (Some(integrator), _) => {
                integrator.advance(&self.catalog, end, self.progress.next_event)
            }
            (_, Some(master)) => master.step(self.time, step),
            _ if self.link.api.is_fmi2 => self.do_step_in_fmi2(step),
            _ => self.do_step(step),
        }?;
        self.time = arrival.early_at.unwrap_or(end);
        self.progress.has_ended = arrival.terminates;
        self.progress.event_waits = arrival.event_waits && !arrival.terminates;
        if arrival.early_at.is_some() {
            self.refuse_crowds()?;
        }
        Ok(arrival.early_at.is_none())
    }

    fn refuse_crowds(&mut self) -> Result<()> {
        let (last, count) = &mut self.progress.crowd;
        *count = if self.time - *last < 1e-9 { *count + 1 } else { 0 };
        *last = self.time;
        ensure!(*count < MOST_CROWDED_EVENTS, "events pile up at t = {last}");
        Ok(())
    }

    #[inline]
    fn do_step(&mut self, step: f64) -> Result<Arrival> {
        let (mut event, mut terminate, mut early, point) = (0, 0, 0, self.time);
        let (end, request) = (point + step, self.link.request);
        let mut reached = end;
        let outcome = call!(self.link, fmi3DoStep(
            point, step, self.link.only_goes_forward.get(), &mut event, &mut terminate, &mut early, &mut reached
        ); "currentCommunicationPoint={point}, communicationStepSize={step}");
        match outcome {
            // Discard together with the flag is also a way to end.
            Err(error) if terminate != 0 && is_discard(&error) => self.link.warn(error.to_string()),
            other => other?,
        }
        let slack = 1e-6 * step.abs() + 1e-12 * end.abs();
        let is_early =
            (early != 0 || terminate != 0) && (point - slack..end - slack).contains(&reached);
        if is_early && terminate == 0 && !request.early_return {
            if !std::mem::replace(&mut self.progress.has_returned_without_leave, true) {
                self.link.warn(format!(
                    "the FMU returned early at t = {reached}, which it was not allowed"
                ));
            }
        } else if !is_early
            && (reached - end).abs() > slack
            && !std::mem::replace(&mut self.progress.has_missed_a_time, true)
        {
            self.link.warn(format!(
                "the FMU says that it reached t = {reached}, and not {end} as asked"
            ));
        }
        let early_at = is_early.then_some(reached.max(point));
        Ok(Arrival {
            early_at,
            event_waits: event != 0 && request.event_mode,
            terminates: terminate != 0,
        })
    }

    fn do_step_in_fmi2(&mut self, step: f64) -> Result<Arrival> {
        let (point, mut terminated) = (self.time, 0);
        let outcome = call!(self.link, fmi2DoStep(point, step, self.link.only_goes_forward.get().into());
            "currentCommunicationPoint={point}, communicationStepSize={step}");
        let Err(error) = outcome else { return Ok(Arrival::default()) };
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

    pub(crate) fn has_event_mode(&self) -> bool {
        self.integrator.is_some() || self.link.request.event_mode
    }

    /// Enters Event Mode, if the instance has one and is between steps.
    pub(crate) fn begin_event(&mut self) -> Result<()> {
        if self.phase == Phase::Advancing && self.has_event_mode() {
            call!(self.link, fmi3EnterEventMode())?;
            (self.phase, self.progress.event_waits) = (Phase::Event, false);
        }
        Ok(())
    }

    /// Runs the event that waits or has begun, if there is one, and leaves Event Mode.
    #[inline]
    pub(crate) fn finish_event(&mut self) -> Result<()> {
        let is_due = self.progress.event_waits || self.phase == Phase::Event;
        if is_due && !self.progress.has_ended { self.run_event() } else { Ok(()) }
    }

    fn run_event(&mut self) -> Result<()> {
        self.begin_event()?;
        for _ in 0..MOST_ROUNDS {
            let info = self.update_discrete_states()?;
            self.progress.next_event = (info.has_next_time != 0).then_some(info.next_time);
            self.progress.has_ended = info.terminates != 0;
            if self.progress.has_ended {
                return Ok(());
            }
            if info.needs_update == 0 {
                self.phase = Phase::Advancing;
                let Some(integrator) = &mut self.integrator else {
                    return call!(self.link, fmi3EnterStepMode());
                };
                integrator.restart();
                return call!(self.link, fmi3EnterContinuousTimeMode());
            }
        }
        bail!("the event at t = {} has not ended after {MOST_ROUNDS} rounds", self.time)
    }

    fn update_discrete_states(&self) -> Result<EventInfo> {
        let mut info = EventInfo::default();
        if self.link.api.is_fmi2 {
            return call!(self.link, fmi2NewDiscreteStates(&mut info); "{info:?}").map(|()| info);
        }
        let [again, end, nominals, states, timed] = &mut [0; 5];
        call!(
            self.link,
            fmi3UpdateDiscreteStates(again, end, nominals, states, timed, &mut info.next_time)
        )?;
        [info.needs_update, info.terminates, info.has_next_time] =
            [*again, *end, *timed].map(c_int::from);
        Ok(info)
    }

    /// Lets continuous inputs follow a straight line within steps. Says whether the instance can.
    pub(crate) fn follow(&mut self, ramp: impl FnOnce() -> Ramp) -> Result<bool> {
        match &mut self.integrator {
            Some(integrator) if matches!(self.phase, Phase::Advancing | Phase::Event) => {
                integrator.follow(ramp()).map(|()| true)
            }
            _ => Ok(false),
        }
    }
}
