//! Many runs with different parameters.

use std::collections::HashSet;
use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use super::grid::Grid;
use super::private_copy::PrivateCopy;
use super::run::Run;
use super::schedule::Schedule;
use super::separation::Separation;
use super::simulate::{Extras, Simulation};
use super::variation::{Axis, Distribution, Variation};
use crate::files::value::Value;
use crate::importer::assignment::Given;
use crate::importer::catalog::{Catalog, is_settable};
use crate::importer::fmu::Fmu;
use crate::importer::instance::Instance;
use crate::importer::selection::Signal;
use crate::process::worker::Worker;
use crate::process::workers::Workers;

pub const JOB: &str = "sweep";
const MOST_RUNS: u64 = 1_000_000_000;
/// The most values of one run whose rows are kept.
const MOST_VALUES: u64 = 100_000_000;

/// A study. Its runs are every combination of the grids and the files' rows, `draws` times over.
#[derive(Clone, Debug, Default)]
pub struct Sweep {
    /// What every run shares.
    pub simulation: Simulation,
    /// What differs. Later ones change faster.
    pub variations: Vec<Variation>,
    /// More parameters to draw, each from its distribution.
    pub distributions: Vec<(String, Distribution)>,
    /// Random draws for each combination; 1 if not given.
    pub draws: Option<u64>,
    /// With the number of a run, this fixes its draws.
    pub seed: u64,
    /// Only part `k` of `n` equal parts of the runs, counted from 1.
    pub shard: Option<(u64, u64)>,
    /// How many runs are under way at a time; one for each core if not given.
    pub threads: Option<NonZeroUsize>,
    /// How long a run may take. If not given, it may take no step for ten minutes.
    pub time_limit: Option<Duration>,
}

/// The summary of one run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    /// Its number, from 0.
    pub run: u64,
    /// The values of each varied parameter.
    pub parameters: Vec<Vec<Value>>,
    /// The time of its last row, if it got as far as the first.
    pub end_time: Option<f64>,
    /// The final, least and greatest value of each output until then.
    pub figures: Vec<[f64; 3]>,
    /// If the study keeps them, the outputs at each of [`Study::times`] that it reached, row after row.
    pub rows: Vec<f64>,
    /// Why it failed. An output that was NaN counts.
    pub error: Option<String>,
    /// What else the FMU or the harness had to say, such as that it ended early.
    pub warnings: Vec<String>,
}

/// A checked study, ready to run.
pub struct Study<'a> {
    /// The varied parameters, in the order of [`Outcome::parameters`].
    pub parameters: Vec<String>,
    /// The outputs, in the order of [`Outcome::figures`].
    pub outputs: Vec<String>,
    /// The numbers of the runs.
    pub runs: Range<u64>,
    /// What was asked for and will not happen, such as a column of the input that is ignored.
    pub notes: Vec<String>,
    runner: Runner<'a>,
    sweep: &'a Sweep,
    axes: Vec<Axis>,
}

/// What the runs of a study share.
struct Runner<'a> {
    catalog: Catalog<'a>,
    simulation: &'a Simulation,
    schedule: Option<Arc<Schedule<'a>>>,
    grid: Grid,
    keeps_rows: bool,
}

impl Sweep {
    /// Checks names and files, so that a mistake in them fails once rather than in every run. It
    /// runs no code of the FMU.
    pub fn plan<'a>(&'a self, fmu: &'a Fmu) -> Result<Study<'a>> {
        fmu.require_libraries()?;
        let runner = Runner::new(fmu, &self.simulation, false)?;
        let Runner { catalog, simulation, schedule, grid, .. } = &runner;
        let (mut parameters, mut axes, mut notes) = (Vec::new(), Vec::new(), Vec::new());
        for variation in &self.variations {
            axes.push(variation.axis(catalog, &mut parameters, &mut notes)?);
        }
        for (name, distribution) in &self.distributions {
            axes.push(distribution.axis(name, catalog, &mut parameters)?);
        }
        let mut taken: HashSet<_> = schedule.iter().flat_map(|it| it.element_names()).collect();
        for name in &parameters {
            for Signal { variable, elements, .. } in catalog.signals_matching(name)? {
                ensure!(is_settable(variable), "{name} is read-only");
                let is_new = elements.into_iter().all(|element| taken.insert(element));
                ensure!(is_new, "{name} is varied twice, or is also in the input file");
            }
        }
        notes.extend(simulation.notes(catalog, schedule.as_deref(), grid));
        let varied = simulation.start_values.iter().filter(|it| parameters.contains(&it.0));
        notes.extend(
            varied.map(|(name, _)| {
                format!("the start value of {name} has no effect, as it is varied")
            }),
        );
        let outputs = simulation.select_outputs(catalog)?.element_names();
        Ok(Study { parameters, outputs, runs: self.runs(&axes)?, notes, runner, sweep: self, axes })
    }

    /// The same for a study that keeps each run's [`Outcome::rows`].
    pub fn plan_with_rows<'a>(&'a self, fmu: &'a Fmu) -> Result<Study<'a>> {
        let mut study = self.plan(fmu)?;
        let values = (study.runner.grid.steps + 1) * study.outputs.len() as u64;
        ensure!(
            values <= MOST_VALUES,
            "a run has {values} values, past the limit of {MOST_VALUES}; record fewer"
        );
        study.runner.keeps_rows = true;
        Ok(study)
    }

    fn runs(&self, axes: &[Axis]) -> Result<Range<u64>> {
        let total = axes.iter().fold(self.draws.unwrap_or(1), |total, axis| match axis {
            Axis::Listed(choices) => total.saturating_mul(choices.len() as u64),
            Axis::Arrays(arrays) => {
                total.saturating_mul(arrays.first().map_or(1, |it| it.len()) as u64)
            }
            Axis::Drawn(..) => total,
        });
        ensure!(
            (1..=MOST_RUNS).contains(&total),
            "a sweep has from 1 to {MOST_RUNS} runs, not {total}"
        );
        let (part, parts) = self.shard.unwrap_or((1, 1));
        ensure!(
            (1..=parts).contains(&part) && parts <= MOST_RUNS,
            "there is no shard {part} of {parts}"
        );
        Ok(total * (part - 1) / parts..total * part / parts)
    }
}

impl Study<'_> {
    /// The time of each row.
    pub fn times(&self) -> impl ExactSizeIterator<Item = f64> + use<> {
        let grid = self.runner.grid;
        (0..grid.steps as usize + 1).map(move |row| grid.time_of(row as u64))
    }

    /// Runs the study, and reports the outcomes in the order of their numbers.
    ///
    /// The runs are made in child processes. So none depends on another, and one that crashes or hangs
    /// is only a run that failed.
    pub fn run(&self, report: impl FnMut(Outcome) -> Result<()>) -> Result<()> {
        self.run_while(&|| Ok(()), report)
    }

    /// The same until `go_on` fails. All runs that have ended by then are reported.
    pub fn run_while(
        &self,
        go_on: &dyn Fn() -> Result<()>,
        mut report: impl FnMut(Outcome) -> Result<()>,
    ) -> Result<()> {
        let files = PrivateCopy::of(self.runner.catalog.fmu)?;
        let job = (&files, self.runner.simulation, &self.parameters, self.runner.keeps_rows);
        let mut workers = Workers::new(JOB, &job, self.sweep.threads, self.sweep.time_limit)?;
        workers.run(self.runs.clone().map(|run| self.parameters_of(run)), go_on, |count, answer| {
            let outcome = answer
                .unwrap_or_else(|problem| Outcome { error: Some(problem), ..Outcome::default() });
            let run = self.runs.start + count;
            report(Outcome { run, parameters: self.parameters_of(run), ..outcome })
        })
    }

    /// The values that a run gives to each of [`Self::parameters`].
    pub fn parameters_of(&self, run: u64) -> Vec<Vec<Value>> {
        let mut random = ChaCha8Rng::seed_from_u64(self.sweep.seed);
        random.set_stream(run);
        let mut combination = run / self.sweep.draws.unwrap_or(1);
        let backwards = self.axes.iter().rev().map(|axis| match axis {
            Axis::Listed(choices) => {
                let choice = combination % choices.len() as u64;
                combination /= choices.len() as u64;
                choices[choice as usize].clone()
            }
            Axis::Arrays(arrays) => {
                let count = arrays.first().map_or(1, |it| it.len()) as u64;
                let choice = (combination % count) as usize;
                combination /= count;
                arrays.iter().map(|it| it.values(choice)).collect()
            }
            Axis::Drawn(distribution, count) => {
                vec![(0..*count).map(|_| Value::Float(distribution.draw(&mut random))).collect()]
            }
        });
        backwards.collect::<Vec<_>>().into_iter().rev().flatten().collect()
    }

    /// Makes one run, in this process.
    pub fn outcome(&self, run: u64) -> Outcome {
        let parameters = self.parameters_of(run);
        let outcome = self.runner.run(&self.parameters, &parameters, &mut || ());
        Outcome { run, parameters, ..outcome }
    }
}

pub fn serve(mut worker: Worker) -> Result<()> {
    let (files, simulation, names, keeps_rows): (PrivateCopy, Simulation, Vec<String>, bool) =
        worker.job()?;
    let fmu = files.open()?;
    let (runner, separation) = (Runner::new(&fmu, &simulation, keeps_rows)?, Separation::new(&fmu));
    worker.serve(|parameters: Vec<Vec<Value>>, on_row| {
        separation.around(|| runner.run(&names, &parameters, on_row), |it| it.error.is_some())
    })
}

impl<'a> Runner<'a> {
    fn new(fmu: &'a Fmu, simulation: &'a Simulation, keeps_rows: bool) -> Result<Self> {
        let mut catalog = Catalog::new(fmu)?;
        catalog.resize(&simulation.assignments())?;
        catalog.assigned_all(&simulation.assignments())?;
        let (schedule, grid) = (simulation.schedule(&catalog)?, simulation.grid(fmu, None)?);
        Ok(Self { catalog, simulation, schedule, grid, keeps_rows })
    }

    /// The outcome lacks its number and its parameters.
    fn run(
        &self,
        names: &[String],
        parameters: &[Vec<Value>],
        on_row: &mut dyn FnMut(),
    ) -> Outcome {
        let values = names
            .iter()
            .zip(parameters)
            .map(|(name, values)| (name.as_str(), Given::Values(values)));
        let mut outcome = Outcome::default();
        outcome.error = self
            .record(values.collect(), &mut outcome, on_row)
            .err()
            .map(|error| format!("{error:#}"));
        outcome
    }

    /// Of an event's two rows it keeps the later, and none between the times of the grid.
    #[inline]
    fn keep_row(&self, run: &Run, rows: &mut Vec<f64>) {
        if self.keeps_rows && run.is_on_grid() {
            rows.truncate(run.steps_done() as usize * run.outputs().count());
            run.outputs().numbers().for_each(|number| rows.push(number));
        }
    }

    fn record(
        &self,
        values: Vec<(&str, Given)>,
        outcome: &mut Outcome,
        on_row: &mut dyn FnMut(),
    ) -> Result<()> {
        let (fmu, simulation) = (self.catalog.fmu, self.simulation);
        let instance = Instance::requested(fmu, simulation.request(fmu))?;
        let extras = Extras { values, prepared: Some(&self.schedule), overtime: Some(0.0) };
        let mut run = simulation.start_on(instance, extras)?;
        let figures: Vec<_> = run.outputs().numbers().map(|value| [value; 3]).collect();
        let is_as_planned = run.instance.catalog.sizes == self.catalog.sizes
            || figures.len() == simulation.select_outputs(&self.catalog)?.numbers().count();
        ensure!(is_as_planned, "the outputs have changed in size");
        (outcome.figures, outcome.end_time) = (figures, Some(run.time()));
        let is_on_grid = run.time() == self.grid.start && run.steps() == self.grid.steps;
        ensure!(
            is_on_grid || !self.keeps_rows,
            "to keep rows from a saved state, give its time as the start time"
        );
        let ended = loop {
            self.keep_row(&run, &mut outcome.rows);
            match run.advance() {
                Ok(true) => on_row(),
                other => break other.and_then(|_| run.instance.terminate()),
            }
            outcome.end_time = Some(run.time());
            for ([last, least, greatest], value) in
                outcome.figures.iter_mut().zip(run.outputs().numbers())
            {
                // Unlike `min` and `max`, these keep a NaN.
                *least = if value < *least || value.is_nan() { value } else { *least };
                *greatest = if value > *greatest || value.is_nan() { value } else { *greatest };
                *last = value;
            }
        };
        outcome.warnings = run.instance.warnings();
        ended?;
        outcome.warnings.retain(|warning| Some(warning) != run.first_nan.as_ref());
        run.first_nan.take().map_or(Ok(()), |sentence| Err(anyhow::Error::msg(sentence)))
    }
}
