//! Co-Simulation's steps.

use super::lifecycle::Instance;
use crate::error::Rule;
use crate::error::{Error, Result, demand};
use crate::instance::backend::StepReport;
use crate::plant::checks::check_step;

impl Instance {
    #[inline]
    pub fn do_step(&mut self, point: f64, step: f64) -> Result {
        // A step that is too long breaks our limit, not a rule of the standard, so an audit doesn't
        // blame it.
        let blame = |error: Error| if step > 0.0 { error } else { error.breaking(Rule::StepSize) };
        check_step(step, self.capabilities.longest_step).map_err(blame)?;
        let end = point + step;
        if point != self.host.time || self.host.stop_time.is_some_and(|stop| end > stop) {
            self.check_clock(point, step)?;
        }
        (self.fresh, self.host.last_step) = (0, StepReport::default());
        self.backend.step(&mut self.host, step)?;
        self.host.time = self.host.last_step.ended_at.unwrap_or(end);
        Ok(())
    }

    /// Records `noSetFMUStatePriorToCurrentPoint`. Only an audit uses it.
    #[inline]
    pub fn set_no_earlier_state(&mut self, is_given: bool) {
        if cfg!(feature = "audit") && is_given {
            self.host.earliest_restore = self.host.time;
        }
    }

    #[inline(never)]
    fn check_clock(&self, point: f64, step: f64) -> Result {
        let (time, end) = (self.host.time, point + step);
        demand!(
            SkippedTime,
            (point - time).abs() <= clock_slack(time, step, 1e-13),
            "the step starts at t = {point}, but the FMU is at t = {time}"
        );
        if let Some(stop) = self.host.stop_time {
            // An importer that sums its steps has gathered all their rounding by now.
            let within = end - stop <= clock_slack(stop, step, 1e-9);
            demand!(PastStopTime, within, "the step ends at t = {end}, past the stop time {stop}");
        }
        Ok(())
    }
}

/// How far apart two times may be and count as one: a nanosecond, a millionth of the step, and a
/// fraction of the time itself, but never so much as to hide a skipped step.
pub fn clock_slack(time: f64, step: f64, fraction: f64) -> f64 {
    let forgiven = 1e-9 + 1e-6 * step + fraction * time.abs();
    forgiven.min(0.25 * step).max(4.0 * f64::EPSILON * time.abs())
}
