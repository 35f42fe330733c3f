//! A run from start to stop, one row at a time.

use anyhow::{Context, Result, ensure};
use model_description::Causality;

use crate::input::Input;
use crate::{Experiment, Fmu, Instance, Logging, Selection, Series, Table};

const MOST_ROWS: f64 = 1e9;
/// Rows in a run for which neither the user nor the FMU gives an interval.
const DEFAULT_ROWS: f64 = 500.0;

/// What to run. Whatever is left out comes from the FMU's default experiment.
///
/// ```no_run
/// use test_harness::{Fmu, Simulation, Table};
///
/// let simulation = Simulation {
///     stop_time: Some(10.0),
///     start_values: vec![("max_angle_deg".into(), "20".into())],
///     input: Some(Table::parse("time,pwm_pct\n0,100")?),
///     ..Simulation::default()
/// };
/// let result = simulation.run(&Fmu::open("dist/rudder.fmu")?)?;
/// assert_eq!(result.values("angle_deg")?.last(), Some(&20.0));
/// # Ok::<(), test_harness::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Simulation {
    /// The time of the first row.
    pub start_time: Option<f64>,
    /// The time of the last row.
    pub stop_time: Option<f64>,
    /// The communication step, and the time between rows.
    pub output_interval: Option<f64>,
    /// The tolerance for the FMU's solver.
    pub tolerance: Option<f64>,
    /// Names and values to set before initialization.
    pub start_values: Vec<(String, String)>,
    /// Inputs over time.
    pub input: Option<Table>,
    /// Names or patterns to record. If empty, every output.
    pub output_variables: Vec<String>,
    /// A serialized state to go on from, in place of initialization.
    pub initial_state: Option<Vec<u8>>,
    /// What to print on standard error.
    pub logging: Logging,
}

/// A simulation under way, standing at a row.
pub struct Run<'f> {
    /// The instance that it drives.
    pub instance: Instance<'f>,
    outputs: Selection<'f>,
    input: Option<Input<'f>>,
    grid: Grid,
    row: u64,
    ended: bool,
}

/// The times of the rows.
#[derive(Clone, Copy)]
pub(crate) struct Grid {
    pub start: f64,
    pub stop: f64,
    pub interval: f64,
    pub steps: u64,
    variable_step: bool,
}

impl Simulation {
    /// Runs to the end, and returns the numbers that it recorded.
    pub fn run(&self, fmu: &Fmu) -> Result<Series> {
        let mut run = self.start(fmu)?;
        let mut series = Series::for_selection(run.outputs(), fmu);
        series.push(run.time(), run.outputs().numbers());
        while run.advance()? {
            series.push(run.time(), run.outputs().numbers());
        }
        run.instance.terminate()?;
        Ok(series)
    }

    /// Initializes a new instance, and reads the first row.
    pub fn start<'f>(&self, fmu: &'f Fmu) -> Result<Run<'f>> {
        self.start_on(Instance::new(fmu, self.logging)?)
    }

    pub(crate) fn start_on<'f>(&self, mut instance: Instance<'f>) -> Result<Run<'f>> {
        let description = instance.fmu().description();
        let defaults = description.default_experiment.unwrap_or_default();
        let mut start = self.start_time.or(defaults.start_time).unwrap_or(0.0);
        if let Some(state) = &self.initial_state {
            instance.load_state(state).context("can't restore the initial state")?;
            start = self.start_time.unwrap_or(instance.time());
        }
        let grid = self.grid(instance.fmu(), start)?;
        self.set_start_values(&mut instance)?;
        let mut input =
            self.input.as_ref().map(|table| Input::bind(table, &mut instance)).transpose()?;
        let mut outputs = self.select_outputs(&instance)?;

        if self.initial_state.is_none() {
            let tolerance = self.tolerance.or(defaults.tolerance);
            // With a stop time in it, a saved state could not be taken any further.
            instance.enter_initialization(Experiment {
                start_time: start,
                stop_time: None,
                tolerance,
            })?;
            if let Some(input) = &mut input {
                input.apply(&mut instance, start, grid.slack())?;
            }
            instance.exit_initialization()?;
        }
        instance.time = start;
        instance.read(&mut outputs)?;
        Ok(Run { instance, outputs, input, grid, row: 0, ended: false })
    }

    pub(crate) fn set_start_values(&self, instance: &mut Instance) -> Result<()> {
        let description = instance.fmu().description();
        let mut start_values: Vec<_> = self.start_values.iter().collect();
        // Structural parameters go first, because they size the arrays.
        start_values.sort_by_key(|(name, _)| {
            description
                .variable(name)
                .is_none_or(|it| it.causality != Causality::StructuralParameter)
        });
        start_values.into_iter().try_for_each(|(name, value)| instance.set_text(name, value))
    }

    pub(crate) fn select_outputs<'f>(&self, instance: &Instance<'f>) -> Result<Selection<'f>> {
        if !self.output_variables.is_empty() {
            return instance
                .select_where(&self.output_variables, |it| it.causality != Causality::Independent);
        }
        let variables = instance.fmu().description().model_variables.iter();
        Ok(instance.select_variables(variables.filter(|it| it.causality == Causality::Output)))
    }

    pub(crate) fn grid(&self, fmu: &Fmu, start: f64) -> Result<Grid> {
        let (defaults, interface) =
            (fmu.description().default_experiment.unwrap_or_default(), fmu.interface()?);
        let usual =
            defaults.stop_time.map_or(1.0, |stop| stop - defaults.start_time.unwrap_or(0.0));
        let stop = self.stop_time.or(defaults.stop_time.filter(|&stop| stop > start));
        let stop = stop.unwrap_or(start + usual);
        ensure!(start.is_finite() && stop.is_finite(), "the start and stop times must be finite");
        ensure!(stop >= start, "the stop time {stop} is before the start time {start}");
        let declared =
            defaults.step_size.or(interface.fixed_internal_step_size).filter(|&it| it > 0.0);
        let span = if stop > start { stop - start } else { 1.0 };
        let interval = self.output_interval.or(declared).unwrap_or(span / DEFAULT_ROWS);
        ensure!(
            interval > 0.0 && interval.is_finite(),
            "the output interval {interval} is not above 0"
        );
        let variable_step = interface.can_handle_variable_communication_step_size;
        let mut grid = Grid { start, stop, interval, steps: 0, variable_step };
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
}

impl Grid {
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

impl<'f> Run<'f> {
    /// The time of the present row.
    pub fn time(&self) -> f64 {
        self.instance.time()
    }

    /// The values of the present row.
    pub fn outputs(&self) -> &Selection<'f> {
        &self.outputs
    }

    /// How many steps the whole run has.
    pub fn steps(&self) -> u64 {
        self.grid.steps
    }

    /// Moves to the next row. The result is false if there is none.
    pub fn advance(&mut self) -> Result<bool> {
        if self.ended || self.row == self.grid.steps {
            return Ok(false);
        }
        let from = self.time();
        self.row += 1;
        self.step_to(self.grid.time_of(self.row))
            .with_context(|| format!("the run failed at t = {from}"))?;
        Ok(true)
    }

    fn step_to(&mut self, end: f64) -> Result<()> {
        let Grid { variable_step, interval, .. } = self.grid;
        let slack = self.grid.slack();
        while !self.ended && self.time() < end {
            let (now, mut until) = (self.time(), end);
            if let Some(input) = &mut self.input {
                input.apply(&mut self.instance, now, slack)?;
                let jump = input.first_jump_after(now + slack);
                until = jump.filter(|&jump| variable_step && jump < end - slack).unwrap_or(end);
            }
            self.ended = !self.instance.step(if variable_step { until - now } else { interval })?;
            if !self.ended {
                self.instance.time = until;
            }
        }
        self.instance.read(&mut self.outputs)
    }

    /// Stands at an earlier or later row, after the instance was restored to it.
    pub(crate) fn seek(&mut self, row: u64) -> Result<()> {
        (self.row, self.ended, self.instance.time) = (row, false, self.grid.time_of(row));
        self.input.iter_mut().for_each(|input| input.written = false);
        self.instance.read(&mut self.outputs)
    }
}
