//! A run from start to stop, one row at a time.

use anyhow::{Context, Result};

use super::grid::Grid;
use super::input::Input;
use crate::files::value::Value;
use crate::importer::engine::{COUPLING_TOLERANCE, DEFAULT_STEPS};
use crate::importer::instance::Instance;
use crate::importer::selection::Selection;

/// No mode of an FMU is taken to be more than so many times as fast as its default step.
const FASTEST_MODE: f64 = 100.0;
/// At the default tolerance, a ramp over the whole run has at least so many stairs.
const FEWEST_STAIRS: f64 = 5000.0;

/// A simulation under way, standing at a row.
///
/// There is a row at the start and after each interval. An event that the harness sees, in Model
/// Exchange or Event Mode, has two rows at its time: one before it and one after.
pub struct Run<'f> {
    /// The instance that it drives.
    pub instance: Instance<'f>,
    outputs: Selection<'f>,
    input: Option<Input<'f>>,
    grid: Grid,
    /// How many intervals are done.
    intervals: u64,
    pub(crate) records_events: bool,
    /// How closely Co-Simulation follows a ramp. Without this, it holds the value of each step's start.
    pub(crate) ramp_tolerance: Option<f64>,
    /// Whether the present row is the one before an event.
    is_before_event: bool,
    /// The time at which the last interval ended.
    interval_end: f64,
    /// A sentence about the first output that was NaN.
    pub(crate) first_nan: Option<String>,
}

impl<'f> Run<'f> {
    pub(super) fn new(
        instance: Instance<'f>,
        outputs: Selection<'f>,
        input: Option<Input<'f>>,
        grid: Grid,
        tolerance: Option<f64>,
    ) -> Self {
        let mut run = Self {
            interval_end: instance.time(),
            instance,
            outputs,
            input,
            grid,
            intervals: 0,
            records_events: true,
            ramp_tolerance: Some(tolerance.unwrap_or(COUPLING_TOLERANCE).max(1e-9)),
            is_before_event: false,
            first_nan: None,
        };
        run.inspect_row();
        run
    }

    /// The time of the present row.
    pub fn time(&self) -> f64 {
        self.instance.time()
    }

    /// The values of the present row.
    pub fn outputs(&self) -> &Selection<'f> {
        &self.outputs
    }

    /// How many intervals the whole run has.
    pub fn steps(&self) -> u64 {
        self.grid.steps
    }

    /// How many of those are done.
    pub fn steps_done(&self) -> u64 {
        self.intervals
    }

    /// Whether the present row is at the end of an interval, and not at an event within one.
    pub(crate) fn is_on_grid(&self) -> bool {
        self.time() == self.interval_end
    }

    /// Moves to the next row. The result is false if there is none.
    pub fn advance(&mut self) -> Result<bool> {
        let is_done = self.intervals == self.grid.steps && !self.is_before_event;
        if is_done || self.instance.progress().has_ended {
            return Ok(false);
        }
        let from = self.time();
        let moved = if self.is_before_event {
            self.pass_event()
        } else {
            self.step_to(self.grid.time_of(self.intervals + 1))
        };
        moved
            .and_then(|()| self.instance.read(&mut self.outputs))
            .with_context(|| format!("the run failed at t = {from}"))?;
        self.inspect_row();
        Ok(true)
    }

    /// Moves through any events to a time of the caller's choice. [`Self::read_row`] must follow.
    pub(crate) fn move_to(&mut self, end: f64) -> Result<()> {
        let from = self.time();
        self.records_events = false;
        self.step_to(end).with_context(|| format!("the run failed at t = {from}"))
    }

    /// Makes the fixed steps begin at a time, with another length.
    pub(crate) fn fix_step(&mut self, start: f64, step: f64) {
        (self.grid.start, self.grid.step) = (start, Some(step));
    }

    pub(crate) fn read_row(&mut self) -> Result<()> {
        self.instance.read(&mut self.outputs).map(|()| self.inspect_row())
    }

    fn step_to(&mut self, end: f64) -> Result<()> {
        loop {
            let (now, mut jumps) = (self.time(), false);
            let until;
            self.apply_inputs()?;
            let is_whole = if let Some([start, next]) = self.grid.step_around(now) {
                let slack = self.grid.slack();
                until = if next < end - slack { next } else { end };
                let is_whole_step = now - start <= slack && next - until <= slack;
                self.instance.step_or_stop_early(
                    self.grid.step.filter(|_| is_whole_step).unwrap_or(until - now),
                )?
            } else {
                let (after, slack) = (now + self.grid.rounding(now), self.grid.rounding(end));
                let corner = self.input.as_mut().and_then(|input| input.next_corner(after));
                until = corner.map(|it| it.0).filter(|&time| time < end - slack).unwrap_or(end);
                jumps = corner.is_some_and(|(time, is_jump)| is_jump && time <= until + slack);
                self.step_along_ramps(until)?
            };
            if is_whole {
                self.instance.time = until;
            }
            let is_on_grid = is_whole && until == end;
            if is_on_grid {
                (self.intervals, self.interval_end) = (self.intervals + 1, end);
            }

            let progress = self.instance.progress();
            let is_event =
                progress.event_waits || is_whole && jumps && self.instance.has_event_mode();
            self.is_before_event = is_event && !progress.has_ended;
            if self.is_before_event && !self.records_events {
                self.pass_event()?;
            }
            let has_stopped = (is_event || !is_whole) && self.records_events;
            if is_on_grid || has_stopped || self.instance.progress().has_ended {
                return Ok(());
            }
        }
    }

    /// Fixed steps sample the inputs at their starts.
    fn apply_inputs(&mut self) -> Result<()> {
        let (now, Some(input)) = (self.instance.time(), &mut self.input) else { return Ok(()) };
        match self.grid.step_around(now) {
            Some([start, _]) => input.apply(&mut self.instance, start, self.grid.slack(), false),
            None => input.apply(&mut self.instance, now, self.grid.rounding(now), true),
        }
    }

    /// Climbs the ramps that the instance can't follow in stairs, each of which has the ramp's value in
    /// its middle. The first and the last are half as wide. Says whether it got the whole way.
    fn step_along_ramps(&mut self, until: f64) -> Result<bool> {
        let now = self.time();
        let stairs = self.count_stairs(now, until - now);
        let Some(input) = self.input.as_mut().filter(|_| stairs > 0) else {
            return self.instance.step_or_stop_early(until - now);
        };
        let time_at = |stair: f64| {
            if stair >= stairs as f64 { until } else { now + (until - now) * stair / stairs as f64 }
        };
        for stair in 0..=stairs {
            if stair > 0 {
                input.hold(&mut self.instance, time_at(stair as f64))?;
            }
            let end = time_at(stair as f64 + 0.5);
            if !self.instance.step_or_stop_early(end - self.instance.time())? {
                return Ok(false);
            }
            self.instance.time = end;
            if stair < stairs
                && (self.instance.progress().event_waits || self.instance.progress().has_ended)
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// In the middle of a stair, a lag is off by at most an eighth of the stair's height. One of the
    /// rate λ is off by λ/24 times the height times the width.
    fn count_stairs(&self, now: f64, length: f64) -> u64 {
        let pace =
            self.input.as_ref().map_or(0.0, |input| input.pace(now + self.grid.rounding(now)));
        let Some(tolerance) = self.ramp_tolerance.filter(|_| pace > 0.0) else { return 0 };
        let (fmu, span, rise) =
            (self.instance.fmu(), self.grid.stop - self.grid.start, pace * length);
        let fastest = FASTEST_MODE / fmu.default_step().unwrap_or(span / DEFAULT_STEPS);
        let by_height =
            (rise / (8.0 * tolerance)).min((rise * fastest * length / (24.0 * tolerance)).sqrt());
        let by_width = length / span * FEWEST_STAIRS * (COUPLING_TOLERANCE / tolerance).sqrt();
        let internal_step =
            fmu.interface().ok().and_then(|it| it.fixed_internal_step_size).unwrap_or(0.0);
        let most = length / internal_step.max(100.0 * self.grid.rounding(now + length));
        by_height.max(by_width).ceil().min(most.round()) as u64
    }

    fn pass_event(&mut self) -> Result<()> {
        self.is_before_event = false;
        self.instance.begin_event()?;
        self.apply_inputs()?;
        self.instance.finish_event()
    }

    /// Warns of what the user would otherwise have to find in the rows.
    fn inspect_row(&mut self) {
        let (time, reporter) = (self.time(), &self.instance.reporter);
        let is_nan = |value: &Value| value.number().is_some_and(f64::is_nan);
        if self.first_nan.is_none()
            && self.outputs.values.iter().any(is_nan)
            && let Some(position) = self.outputs.cells().flatten().position(is_nan)
        {
            let sentence =
                format!("{} is NaN at t = {time}", self.outputs.element_names()[position]);
            reporter.warn(self.first_nan.insert(sentence).clone());
        }
        if self.instance.progress().has_ended && self.intervals < self.grid.steps {
            reporter.warn(format!(
                "the FMU ended the run at t = {time}, before the stop time {}",
                self.grid.stop
            ));
        }
    }

    /// Stands at an earlier or later row, after the instance was restored to it.
    pub(crate) fn seek(&mut self, row: u64) -> Result<()> {
        (self.intervals, self.is_before_event) = (row, false);
        self.instance.resume(self.grid.time_of(row), None);
        self.input.iter_mut().for_each(Input::forget);
        self.instance.read(&mut self.outputs)
    }
}
