//! The times of a run's rows, and of its fixed steps if it has those.

use anyhow::{Result, ensure};

use crate::importer::engine::DEFAULT_STEPS;
use crate::importer::fmu::Fmu;

const MOST_ROWS: f64 = 1e9;

/// What the user has asked for.
pub struct Wishes {
    pub start: f64,
    pub stop: Option<f64>,
    pub interval: Option<f64>,
    pub step_size: Option<f64>,
    pub has_tolerance: bool,
}

#[derive(Clone, Copy)]
pub struct Grid {
    pub start: f64,
    pub stop: f64,
    /// The time of the last row. It is short of `stop` if the FMU takes only whole steps.
    pub last: f64,
    pub interval: f64,
    /// How many intervals there are.
    pub steps: u64,
    /// The fixed communication step. The interval is a whole number of these.
    pub step: Option<f64>,
    rows: Multiples,
}

/// The times that are a whole number of lengths from a start.
#[derive(Clone, Copy)]
struct Multiples {
    start: f64,
    length: f64,
    /// The start in lengths, and the lengths in a second, if both are whole.
    in_wholes: Option<[f64; 2]>,
}

impl Multiples {
    fn new(start: f64, length: f64) -> Self {
        let rate = (1.0 / length).round();
        let first = (start * rate).round();
        Self {
            start,
            length,
            in_wholes: (1.0 / rate == length && first / rate == start).then_some([first, rate]),
        }
    }

    /// Dividing gives 0.3 where multiplying gives 0.30000000000000004, and gives a resumed run the same
    /// times as an unbroken one.
    fn at(self, count: f64) -> f64 {
        self.in_wholes
            .map_or(self.start + count * self.length, |[first, rate]| (first + count) / rate)
    }
}

impl Grid {
    /// Whatever is left out comes from the FMU's default experiment.
    pub fn new(
        fmu: &Fmu,
        Wishes { start, stop, interval, step_size, has_tolerance }: Wishes,
    ) -> Result<Self> {
        fmu.interface()?;
        let defaults = fmu.description().default_experiment.unwrap_or_default();
        let usual =
            defaults.stop_time.map_or(1.0, |stop| stop - defaults.start_time.unwrap_or(0.0));
        let stop =
            stop.or(defaults.stop_time.filter(|&stop| stop > start)).unwrap_or(start + usual);
        ensure!(start.is_finite() && stop.is_finite(), "the start and stop times must be finite");
        ensure!(stop >= start, "the stop time {stop} is before the start time {start}");
        for (name, length) in [("step size", step_size), ("output interval", interval)] {
            let length = length.unwrap_or(1.0);
            ensure!(length > 0.0 && length.is_finite(), "the {name} {length} is not above 0");
        }
        let undeclared = if stop > start { stop - start } else { 1.0 } / DEFAULT_STEPS;
        let wanted = interval.or(step_size).or(fmu.default_step()).unwrap_or(undeclared);
        let own_step = match &fmu.assembly {
            Some(system) => system.step_size().filter(|_| !has_tolerance),
            None if fmu.can_vary_step() => None,
            None => {
                fmu.default_step().or(Some(wanted / (wanted / undeclared - 1e-6).ceil().max(1.0)))
            }
        };
        let step = step_size.or(own_step);
        let in_steps = step.map_or(wanted, |step| step * (wanted / step).round().max(1.0));
        let interval = if (in_steps / wanted - 1.0).abs() < 1e-9 { wanted } else { in_steps };

        let mut grid = Self {
            start,
            stop,
            last: stop,
            interval,
            steps: 0,
            step,
            rows: Multiples::new(start, interval),
        };
        let finest = step.unwrap_or(interval);
        let (count, kind) =
            ((stop - start) / finest, if finest < interval { "steps" } else { "rows" });
        ensure!(count <= MOST_ROWS, "that makes {count:e} {kind}, past the limit of {MOST_ROWS:e}");
        ensure!(
            grid.slack() < 0.25 * finest,
            "the output interval {finest:e} is lost in the rounding of the time"
        );
        if !fmu.can_vary_step() {
            grid.last = Multiples::new(start, finest).at((count + grid.slack() / finest).floor());
        }
        grid.steps = ((grid.last - start - grid.slack()) / interval).ceil() as u64;
        Ok(grid)
    }

    pub fn time_of(&self, row: u64) -> f64 {
        if row == self.steps { self.last } else { self.rows.at(row as f64) }
    }

    /// The ends of the fixed step that a time is in, or that starts at it.
    pub fn step_around(&self, time: f64) -> Option<[f64; 2]> {
        let step = self.step?;
        let done = ((time - self.start + self.slack()) / step).floor();
        let steps = Multiples::new(self.start, step);
        Some([done, done + 1.0].map(|count| steps.at(count)))
    }

    /// Points of the grid that are this close are one.
    pub fn slack(&self) -> f64 {
        1e-6 * self.step.unwrap_or(self.interval)
            + 4.0 * f64::EPSILON * self.start.abs().max(self.stop.abs())
    }

    /// Times this close differ only by rounding, whatever the rows are.
    pub fn rounding(&self, time: f64) -> f64 {
        1e-13 * (time - self.start).abs() + 4.0 * f64::EPSILON * time.abs()
    }
}
