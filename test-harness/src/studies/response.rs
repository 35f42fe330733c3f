//! Step-response figures.

use std::fmt;

use anyhow::{Context, Result, ensure};

/// How a signal reached its target.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StepResponse {
    /// The last sample.
    pub final_value: f64,
    /// The time of the first sample from which all are within the band; `None` for never.
    pub settling_time: Option<f64>,
    /// How far the signal passes the target, seen from its first sample; at least 0.
    pub overshoot: f64,
}

impl StepResponse {
    /// The usual half-width of the band around the target.
    pub const DEFAULT_BAND: f64 = 0.5;

    /// Measures a signal. Without a target, its final value is the target.
    pub fn of(times: &[f64], values: &[f64], target: Option<f64>, band: f64) -> Result<Self> {
        ensure!(band >= 0.0, "the band is {band}, but must be at least 0");
        let (&first, &final_value) =
            values.first().zip(values.last()).context("there are no samples")?;
        ensure!(target.is_none_or(f64::is_finite), "the target must be a finite number");
        let target = target.unwrap_or(final_value);
        let settled =
            values.iter().rev().take_while(|value| (**value - target).abs() <= band).count();
        let direction = if target == first { 0.0 } else { (target - first).signum() };
        let passed = values.iter().map(|value| (value - target) * direction).filter(|&by| by > 0.0);
        let settling_time = times.get(values.len() - settled).copied();
        Ok(Self { final_value, settling_time, overshoot: passed.fold(0.0, f64::max) })
    }
}

impl fmt::Display for StepResponse {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { final_value, settling_time, overshoot } = self;
        let settling = settling_time
            .map_or("never".into(), |time| format!("{} s", (time * 1e9).round() / 1e9));
        write!(
            formatter,
            "final value {final_value:.6}, settling time {settling}, overshoot {overshoot:.6}"
        )
    }
}
