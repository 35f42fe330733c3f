//! Moments at which events may happen, and the ticks of periodic ones.

use crate::ensure;
use crate::error::Result;

#[derive(Clone, Copy)]
pub struct Instant {
    pub time: f64,
    /// A timed event this much later counts as now, since clocks gather rounding errors.
    pub slack: f64,
    pub starting: bool,
    /// Whether integration led here, rather than a change of inputs.
    pub reached: bool,
    /// Whether events that are due are only to be reported, and left for Event Mode.
    pub defers: bool,
}

impl Instant {
    /// The end of a step of this length, or with 0 a moment between steps.
    #[inline]
    pub fn at(time: f64, step: f64) -> Self {
        // How far an importer's clock may be off from rounding alone.
        let slack = (1e-6 * step).min(1e-10) + 4.0 * f64::EPSILON * time.abs() + f64::MIN_POSITIVE;
        Self { time, slack, starting: false, reached: false, defers: false }
    }

    /// The last multiple of the period up to `time`, and the first after it.
    pub(super) fn ticks_around(self, time: f64, period: f64) -> Result<[f64; 2]> {
        let least = 4.0 * self.slack;
        ensure!(
            period > least && period.is_finite(),
            "an event's period is {period:?} s at t = {}, but must be finite and above {least:.0e} s",
            self.time
        );
        let count = libm::floor(time / period);
        // The division may have rounded across a whole number.
        let count =
            count + f64::from((count + 1.0) * period <= time) - f64::from(count * period > time);
        Ok([count * period, (count + 1.0) * period])
    }
}
