//! Steps and events, in every interface.

use anyhow::{Result, bail, ensure};

use super::engine::{EventMode, Ramp, Step};
use super::instance::{Instance, Phase};
use super::link::call;
use super::whereabouts;

/// Events that set each other off for this many rounds are taken never to end.
const MOST_ROUNDS: usize = 1000;
/// And so are this many in a row, each within a nanosecond of the one before.
const MOST_CROWDED_EVENTS: u32 = 10_000;
/// So many unannounced events within that part of the run are chattering.
const CHATTER: (u32, f64) = (1000, 1e-4);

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
    pub(crate) fn step_or_stop_early(&mut self, length: f64) -> Result<bool> {
        self.finish_event()?;
        if self.progress.has_ended {
            return Ok(false);
        }
        // Only a library for Co-Simulation would refuse these itself.
        if self.fmu().is_exchanged() || self.fmu().assembly.is_some() {
            ensure!(self.phase == Phase::Advancing, "the instance is not running");
            ensure!(
                length > 0.0 && length.is_finite(),
                "the step is {length}, but must be above 0"
            );
        }
        let (from, end) = (self.time, self.time + length);
        // An event that is at the end but for rounding happens there, at its own time.
        let slack = 1e-9 * length.abs() + 4.0 * f64::EPSILON * end.abs();
        let due = self.progress.next_event.filter(|&due| due <= end + slack);
        let step = match due.filter(|&due| due > from && self.fmu().can_vary_step()) {
            Some(due) => Step::between(from, due),
            None => Step { from, length, to: end },
        };
        whereabouts::step_from(from);
        let arrival = self.engine.step(step)?;
        let reached = arrival.early_at.unwrap_or(step.to);
        let is_whole = arrival.early_at.is_none() && step.to == end || reached >= end - slack;
        let is_timed = due.is_some() && reached >= step.to - slack;
        self.time = if is_whole { end } else { reached };
        self.progress.has_ended = arrival.terminates;
        self.progress.event_waits = (arrival.event_waits || is_timed) && !arrival.terminates;
        if !is_whole {
            self.count_early_stop(is_timed)?;
        }
        Ok(is_whole)
    }

    fn count_early_stop(&mut self, is_timed: bool) -> Result<()> {
        let (time, span) = (self.time, self.fmu().span(self.experiment));
        self.progress.early_stops += 1;
        let (last, count) = &mut self.progress.crowd;
        *count = if time - *last < 1e-9 { *count + 1 } else { 0 };
        *last = time;
        ensure!(*count < MOST_CROWDED_EVENTS, "events pile up at t = {last}");

        let (first, count) = &mut self.progress.burst;
        if *count == 0 || time - *first > CHATTER.1 * span {
            (*first, *count) = (time, 0);
        }
        *count += u32::from(!is_timed);
        if *count == CHATTER.0 && !std::mem::replace(&mut self.has_chattered, true) {
            let seconds = time - *first;
            self.reporter.warn(format!(
                "the FMU chatters: it has had {count} events within {seconds:.1e} s at t = {time}, so the run may take very long"
            ));
        }
        Ok(())
    }

    pub(crate) fn has_event_mode(&self) -> bool {
        self.engine.event_mode() != EventMode::Absent
    }

    /// Enters Event Mode, if the instance has one and is between steps.
    pub(crate) fn begin_event(&mut self) -> Result<()> {
        if self.phase == Phase::Advancing && self.has_event_mode() {
            call!(self.link()?, fmi3EnterEventMode())?;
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
        for _ in 0..MOST_ROUNDS {
            self.begin_event()?;
            let info = self.link()?.update_discrete_states()?;
            self.progress.has_ended = info.terminates != 0;
            if self.progress.has_ended {
                return Ok(());
            }
            if info.needs_update == 0 {
                self.phase = Phase::Advancing;
                self.engine.leave_event_mode()?;
                if !self.expect_event((info.has_next_time != 0).then_some(info.next_time)) {
                    return Ok(());
                }
            }
        }
        bail!("the event at t = {} has not ended after {MOST_ROUNDS} rounds", self.time)
    }

    /// Takes note of the next timed event, and says whether that is to run at once.
    ///
    /// An FMU that announces the same time again may wait for a time past it. One that still lags
    /// behind after that has only left an old time standing.
    fn expect_event(&mut self, announced: Option<f64>) -> bool {
        let (now, progress) = (self.time, &mut self.progress);
        let Some(due) = announced.filter(|&due| due <= now) else {
            (progress.next_event, progress.overdue) = (announced, None);
            return false;
        };
        let (is_new, has_waited) = progress.overdue.map_or((true, false), |it| (due > it.0, it.1));
        let is_now = is_new && !has_waited;
        progress.next_event = (!is_now && !has_waited).then(|| now + 1e-12 * now.abs().max(1.0));
        progress.overdue = Some((due, !is_now));
        is_now
    }

    /// Lets continuous inputs move within steps, until the next write. Says whether the instance can.
    pub(crate) fn follow(&mut self, ramp: &Ramp) -> Result<bool> {
        Ok(matches!(self.phase, Phase::Advancing | Phase::Event) && self.engine.follow(ramp)?)
    }
}
