//! The short run that most probes repeat in one way or another.

use std::fs;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use model_description::{Causality, ModelDescription, Variable};

use super::sample::samples;
use super::verdict::{SlightDifference, skip_unless};
use crate::files::result_file::ResultWriter;
use crate::files::table::Table;
use crate::files::value::Value;
use crate::importer::engine::Experiment;
use crate::importer::fmu::Fmu;
use crate::importer::instance::Instance;
use crate::importer::link::Request;
use crate::studies::grid::Grid;
use crate::studies::run::Run;
use crate::studies::simulate::{Extras, Simulation};
use crate::studies::variables::floats;

/// Runs that differ by this part of a signal's size give another result.
const NOTABLE_DIFFERENCE: f64 = 1e-3;
const MOST_STEPS: u64 = 1000;
/// Where the first run leaves the number of steps that later ones can afford.
const STEPS_FILE: &str = "steps";

/// The time, and every value that was recorded then.
pub type Row = (f64, Vec<(String, Value)>);

pub struct Trial<'a> {
    pub fmu: &'a Fmu,
    pub simulation: Simulation,
    pub grid: Grid,
    /// A folder that the stages of a probe share.
    pub scratch: &'a Path,
    began: Instant,
    time_limit: Duration,
    /// Whether the FMU's logging is off.
    mutes: bool,
}

impl<'a> Trial<'a> {
    /// The start of the default experiment, with the FMU's own sample input or else a made-up one.
    pub fn new(fmu: &'a Fmu, scratch: &'a Path, time_limit: Duration) -> Result<Self> {
        let defaults = fmu.description().default_experiment.unwrap_or_default();
        let start = defaults.start_time.unwrap_or(0.0);
        // The whole default experiment may have too many rows.
        let most = defaults
            .step_size
            .or(fmu.interface()?.fixed_internal_step_size)
            .filter(|&it| it > 0.0)
            .map(|step| start + step * MOST_STEPS as f64);
        let stop_time =
            defaults.stop_time.zip(most).filter(|(stop, most)| stop > most).map(|it| it.1);
        let mut simulation = Simulation { stop_time, ..Simulation::default() };
        let whole = simulation.grid(fmu, None)?;
        let steps =
            fs::read_to_string(scratch.join(STEPS_FILE)).ok().and_then(|it| it.parse().ok());
        simulation.output_interval = Some(whole.interval);
        simulation.stop_time = Some(whole.time_of(whole.steps.min(steps.unwrap_or(MOST_STEPS))));
        let grid = simulation.grid(fmu, None)?;
        // A sample that can't be read is the finding of another probe.
        let sample = samples(fmu).unwrap_or_default().into_iter().find_map(|it| it.input);
        simulation.input = Some(sample.map_or_else(|| made_up_input(fmu, &grid), Ok)?);
        Ok(Self { fmu, simulation, grid, scratch, began: Instant::now(), time_limit, mutes: true })
    }

    pub fn with_logging(&self) -> Self {
        Self { simulation: self.simulation.clone(), mutes: false, ..*self }
    }

    pub fn instantiate(&self) -> Result<Instance<'a>> {
        static HAS_INSTANTIATED: AtomicBool = AtomicBool::new(false);
        let is_solitary = self.fmu.interface()?.can_be_instantiated_only_once_per_process;
        let is_allowed = !HAS_INSTANTIATED.swap(true, Ordering::Relaxed) || !is_solitary;
        skip_unless(is_allowed, "it can be instantiated only once per process")?;
        Instance::requested(self.fmu, Request { mutes: self.mutes, ..Request::default() })
    }

    pub fn experiment(&self) -> Experiment {
        let tolerance = self.fmu.description().default_experiment.and_then(|it| it.tolerance);
        Experiment {
            start_time: self.grid.start,
            stop_time: Some(self.grid.stop),
            tolerance,
            step_size: None,
        }
    }

    pub fn start(&self) -> Result<Run<'a>> {
        self.start_on(&self.simulation, self.instantiate()?)
    }

    pub fn start_on(&self, simulation: &Simulation, instance: Instance<'a>) -> Result<Run<'a>> {
        let mut run =
            simulation.start_on(instance, Extras { overtime: Some(0.0), ..Extras::default() })?;
        (run.records_events, run.ramp_tolerance) = (false, None);
        Ok(run)
    }

    /// The present row and all later ones.
    pub fn finish(&self, run: &mut Run) -> Result<Vec<Row>> {
        let mut rows = vec![row(run)];
        while run.advance()? {
            rows.push(row(run));
        }
        Ok(rows)
    }

    /// Runs for a short while at most, and makes later trials as long as this one got.
    pub fn set_pace(&self, run: &mut Run) -> Result<()> {
        let began = Instant::now();
        while run.advance()? {
            if began.elapsed() > self.time_limit / 20 && run.steps_done() >= 4 {
                return Ok(fs::write(self.scratch.join(STEPS_FILE), run.steps_done().to_string())?);
            }
        }
        Ok(())
    }

    /// Whether a probe that samples may go on. A slow FMU is not to be taken for a hung one.
    pub fn has_time(&self) -> bool {
        self.began.elapsed() < self.time_limit / 3
    }

    pub fn plain_rows(&self) -> Result<Vec<Row>> {
        self.finish(&mut self.start()?)
    }

    /// The rows that the FMU gives each time. The standard lets it differ from run to run, and then
    /// a probe that compares bits proves nothing.
    pub fn repeatable_rows(&self) -> Result<Vec<Row>> {
        let rows = self.plain_rows()?;
        skip_unless(self.plain_rows()? == rows, "two plain runs differ already")?;
        Ok(rows)
    }

    /// A run that stands at the middle row, and that row's number.
    pub fn halfway(&self) -> Result<(Run<'a>, u64)> {
        // The FMU may end the run early.
        let middle = (self.repeatable_rows()?.len() as u64 - 1) / 2;
        let mut run = self.start()?;
        for _ in 0..middle {
            run.advance()?;
        }
        Ok((run, middle))
    }
}

pub fn row(run: &Run) -> Row {
    let outputs = run.outputs();
    (
        run.time(),
        outputs.element_names().into_iter().zip(outputs.cells().flatten().cloned()).collect(),
    )
}

/// Fails at the first value that differs notably, or else at the first that differs in any bit.
pub fn expect_same(actual: &[Row], expected: &[Row]) -> Result<()> {
    let size_of = |at: usize| {
        expected
            .iter()
            .filter_map(|row| row.1[at].1.number())
            .fold(0.0, |size, it| it.abs().max(size))
    };
    let sizes: Vec<f64> = (0..expected.first().map_or(0, |row| row.1.len())).map(size_of).collect();
    let mut slight = None;
    for ((time, values), (_, wanted)) in actual.iter().zip(expected) {
        for (((name, value), (_, wanted)), size) in
            values.iter().zip(wanted).zip(&sizes).filter(|((a, b), _)| a != b)
        {
            let sentence = format!("{name} is {value} rather than {wanted} at t = {time}");
            let gap =
                value.number().zip(wanted.number()).map(|(value, wanted)| (value - wanted).abs());
            ensure!(gap.is_some_and(|gap| gap <= NOTABLE_DIFFERENCE * size), sentence);
            slight.get_or_insert(sentence);
        }
    }
    ensure!(actual.len() == expected.len(), "{} rows rather than {}", actual.len(), expected.len());
    slight.map_or(Ok(()), |sentence| bail!(SlightDifference(sentence)))
}

/// Whether the standard allows a get in Initialization Mode. FMI 2 does for outputs, states and their derivatives.
pub fn can_get_early(variable: &Variable, fmu: &Fmu) -> bool {
    let rates = fmu
        .description()
        .model_structure
        .continuous_state_derivatives
        .iter()
        .map(|it| it.value_reference);
    let mut moving =
        rates.flat_map(|rate| [Some(rate), fmu.variable_at(rate).and_then(|it| it.derivative)]);
    !fmu.description().is_fmi2()
        || variable.causality == Causality::Output
        || moving.any(|it| it == Some(variable.value_reference))
}

/// The nearest value within a variable's declared range.
pub fn within_range(value: f64, variable: &Variable, description: &ModelDescription) -> f64 {
    let declared = description.declared_type(variable);
    let bound =
        |own: &Option<String>, inherited: Option<&String>| own.as_ref().or(inherited)?.parse().ok();
    let min = bound(&variable.min, declared.and_then(|it| it.min.as_ref()));
    let max = bound(&variable.max, declared.and_then(|it| it.max.as_ref()));
    value.max(min.unwrap_or(f64::MIN)).min(max.unwrap_or(f64::MAX))
}

/// Ramps each float input up from its start value and part of the way back.
fn made_up_input(fmu: &Fmu, grid: &Grid) -> Result<Table> {
    let (description, mut text) = (fmu.description(), Vec::new());
    let mut inputs = floats(description, Causality::Input);
    inputs.retain(|input| input.dimensions.is_empty());
    let names = ["time"].into_iter().chain(inputs.iter().map(|input| input.name.as_str()));
    let mut writer = ResultWriter::new(&mut text, names)?;
    for (progress, rise) in [(0.0, 0.0), (0.3, 0.5), (1.0, 0.2)] {
        let value = |input: &&Variable| {
            let start: f64 = input.start.as_ref().and_then(|it| it.parse().ok()).unwrap_or(0.0);
            within_range(start + rise * input.nominal.unwrap_or(1.0), input, description)
        };
        let time = grid.start + progress * (grid.stop - grid.start);
        let cells: Vec<_> =
            [time].into_iter().chain(inputs.iter().map(value)).map(Value::Float).collect();
        writer.row(cells.chunks(1))?;
    }
    drop(writer);
    Table::parse(&String::from_utf8(text)?)
}
