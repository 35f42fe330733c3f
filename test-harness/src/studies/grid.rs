//! The times of a run's rows.

use anyhow::{Result, ensure};

use crate::importer::fmu::Fmu;

const MOST_ROWS: f64 = 1e9;
/// Rows in a run for which neither the user nor the FMU gives an interval.
const DEFAULT_ROWS: f64 = 500.0;

#[derive(Clone, Copy)]
pub struct Grid {
    pub start: f64,
    pub stop: f64,
    pub interval: f64,
    pub steps: u64,
    pub variable_step: bool,
}

impl Grid {
    /// Whatever is left out comes from the FMU's default experiment.
    pub fn new(fmu: &Fmu, start: f64, stop: Option<f64>, interval: Option<f64>) -> Result<Self> {
        let (defaults, interface) =
            (fmu.description().default_experiment.unwrap_or_default(), fmu.interface()?);
        let usual =
            defaults.stop_time.map_or(1.0, |stop| stop - defaults.start_time.unwrap_or(0.0));
        let stop = stop.or(defaults.stop_time.filter(|&stop| stop > start));
        let stop = stop.unwrap_or(start + usual);
        ensure!(start.is_finite() && stop.is_finite(), "the start and stop times must be finite");
        ensure!(stop >= start, "the stop time {stop} is before the start time {start}");
        let declared =
            defaults.step_size.or(interface.fixed_internal_step_size).filter(|&it| it > 0.0);
        let span = if stop > start { stop - start } else { 1.0 };
        let interval = interval.or(declared).unwrap_or(span / DEFAULT_ROWS);
        ensure!(
            interval > 0.0 && interval.is_finite(),
            "the output interval {interval} is not above 0"
        );
        let variable_step =
            interface.can_handle_variable_communication_step_size || fmu.is_exchanged();
        let mut grid = Self { start, stop, interval, steps: 0, variable_step };
        let (count, margin) = ((stop - start) / interval, grid.slack() / interval);
        ensure!(count <= MOST_ROWS, "that makes {count:e} rows, past the limit of {MOST_ROWS:e}");
        ensure!(
            margin < 0.25,
            "the output interval {interval:e} is lost in the rounding of the time"
        );
        grid.steps =
            if variable_step { (count - margin).ceil() } else { (count + margin).floor() } as u64;
        Ok(grid)
    }

    pub fn time_of(&self, row: u64) -> f64 {
        if row == self.steps && self.variable_step {
            return self.stop;
        }
        // Dividing gives 0.3 where multiplying gives 0.30000000000000004, and gives a resumed run
        // the same times as an unbroken one.
        let rate = (1.0 / self.interval).round();
        let first = (self.start * rate).round();
        if 1.0 / rate == self.interval && first / rate == self.start {
            return (first + row as f64) / rate;
        }
        self.start + row as f64 * self.interval
    }

    /// Times this close differ only by rounding.
    pub fn slack(&self) -> f64 {
        1e-6 * self.interval + 4.0 * f64::EPSILON * self.start.abs().max(self.stop.abs())
    }
}
