//! A run from start to stop, one row at a time.

use anyhow::{Context, Result};

use super::grid::Grid;
use super::input::Input;
use crate::files::value::Value;
use crate::importer::instance::Instance;
use crate::importer::selection::Selection;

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
    /// How far into a step its inputs are sampled, in steps. At 1 that is just before its end.
    pub(crate) input_lead: f64,
    /// Whether the present row is the one before an event.
    is_before_event: bool,
    /// A sentence about the first output that was NaN.
    pub(crate) first_nan: Option<String>,
}

impl<'f> Run<'f> {
    pub(super) fn new(
        instance: Instance<'f>,
        outputs: Selection<'f>,
        input: Option<Input<'f>>,
        grid: Grid,
    ) -> Self {
        let mut run = Self {
            instance,
            outputs,
            input,
            grid,
            intervals: 0,
            records_events: true,
            input_lead: 0.0,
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

    pub(crate) fn read_row(&mut self) -> Result<()> {
        self.instance.read(&mut self.outputs).map(|()| self.inspect_row())
    }

    fn step_to(&mut self, end: f64) -> Result<()> {
        let (Grid { variable_step, interval, .. }, slack) = (self.grid, self.grid.slack());
        loop {
            let (now, mut until, mut jumps) = (self.time(), end, false);
            if let Some(input) = &mut self.input {
                let stop = input.next_stop(now + slack).filter(|_| variable_step);
                until = stop.map(|it| it.0).filter(|&time| time < end - slack).unwrap_or(end);
                jumps = stop.is_some_and(|(time, is_jump)| is_jump && time <= until + slack);
                let sampled = now + (self.input_lead * (until - now) - 2.0 * slack).max(0.0);
                input.apply(&mut self.instance, sampled, slack)?;
            }
            let is_fixed = !variable_step && now == self.grid.time_of(self.intervals);
            let is_whole =
                self.instance.step_or_stop_early(if is_fixed { interval } else { until - now })?;
            if is_whole {
                self.instance.time = until;
            }
            let is_on_grid = is_whole && until == end;
            self.intervals += u64::from(is_on_grid);

            let progress = *self.instance.progress();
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

    fn pass_event(&mut self) -> Result<()> {
        self.is_before_event = false;
        self.instance.begin_event()?;
        let (now, slack) = (self.time(), self.grid.slack());
        self.input.iter_mut().try_for_each(|input| input.apply(&mut self.instance, now, slack))?;
        self.instance.finish_event()
    }

    /// Warns of what the user would otherwise have to find in the rows.
    fn inspect_row(&mut self) {
        let (time, link) = (self.time(), &self.instance.link);
        let is_nan = |value: &Value| value.number().is_some_and(f64::is_nan);
        if self.first_nan.is_none()
            && self.outputs.values.iter().any(is_nan)
            && let Some(position) = self.outputs.cells().flatten().position(is_nan)
        {
            let sentence =
                format!("{} is NaN at t = {time}", self.outputs.element_names()[position]);
            link.warn(self.first_nan.insert(sentence).clone());
        }
        if self.instance.progress().has_ended && self.intervals < self.grid.steps {
            link.warn(format!(
                "the FMU ended the run at t = {time}, before the stop time {}",
                self.grid.stop
            ));
        }
    }

    /// Stands at an earlier or later row, after the instance was restored to it.
    pub(crate) fn seek(&mut self, row: u64) -> Result<()> {
        (self.intervals, self.is_before_event, self.instance.time) =
            (row, false, self.grid.time_of(row));
        self.instance.move_solver_to_time();
        self.input.iter_mut().for_each(Input::forget);
        self.instance.read(&mut self.outputs)
    }
}
