//! Many runs with different parameters.

use std::num::NonZeroUsize;
use std::ops::Range;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use model_description::{Initial, Variability};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use crate::input::{Input, read_cell, respell};
use crate::{Fmu, Instance, Signal, Simulation, Table, Value};

const MOST_RUNS: u64 = 1_000_000_000;
/// Runs whose outcomes are held in memory, in order to report them in order.
const BATCH: u64 = 4096;

/// How parameters differ between runs.
#[derive(Clone, Debug)]
pub enum Variation {
    /// One parameter takes each of these values, given as text.
    Grid(String, Vec<String>),
    /// One parameter is drawn uniformly from a range.
    Random(String, Range<f64>),
    /// Parameters take each row of a CSV file that names them in its header.
    File(PathBuf),
}

/// A study. Its runs are every combination of the grids and the files' rows, `draws` times over.
#[derive(Clone, Debug, Default)]
pub struct Sweep {
    /// What every run shares.
    pub simulation: Simulation,
    /// What differs. Later ones change faster.
    pub variations: Vec<Variation>,
    /// Random draws for each combination; 1 if not given.
    pub draws: Option<u64>,
    /// With the number of a run, this fixes its draws.
    pub seed: u64,
    /// Only part `k` of `n` equal parts of the runs, counted from 1.
    pub shard: Option<(u64, u64)>,
    /// All cores if not given.
    pub threads: Option<NonZeroUsize>,
}

/// The summary of one run.
#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    /// Its number, from 0.
    pub run: u64,
    /// The values of each varied parameter.
    pub parameters: Vec<Vec<Value>>,
    /// The time of its last row, if it got as far as the first.
    pub end_time: Option<f64>,
    /// The final, least and greatest value of each output until then.
    pub figures: Vec<[f64; 3]>,
    /// Why it failed.
    pub error: Option<String>,
}

/// A checked study, ready to run.
pub struct Study<'a> {
    /// The varied parameters, in the order of [`Outcome::parameters`].
    pub parameters: Vec<String>,
    /// The outputs, in the order of [`Outcome::figures`].
    pub outputs: Vec<String>,
    /// The numbers of the runs.
    pub runs: Range<u64>,
    fmu: &'a Fmu,
    sweep: &'a Sweep,
    axes: Vec<Axis>,
}

enum Axis {
    /// Choices, each with the values of one or more parameters.
    Listed(Vec<Vec<Vec<Value>>>),
    Drawn(Range<f64>),
}

impl Sweep {
    /// Checks names and files, so that a mistake in them fails once rather than in every run.
    pub fn plan<'a>(&'a self, fmu: &'a Fmu) -> Result<Study<'a>> {
        let mut instance = fmu.instantiate()?;
        self.simulation.set_start_values(&mut instance)?;
        let input = self.simulation.input.as_ref().map(|table| Input::bind(table, &mut instance));
        let mut taken = input.transpose()?.map(|input| input.element_names()).unwrap_or_default();
        let (mut parameters, mut axes) = (Vec::new(), Vec::new());
        for variation in &self.variations {
            axes.push(variation.axis(&instance, &mut parameters)?);
        }
        for name in &parameters {
            for Signal { variable, elements, .. } in instance.signals_matching(name)? {
                let settable = matches!(variable.initial(), Some(Initial::Exact | Initial::Approx));
                ensure!(
                    settable && variable.variability() != Variability::Constant,
                    "{name} is read-only"
                );
                let overlaps = elements.iter().any(|element| taken.contains(element));
                ensure!(!overlaps, "{name} is varied twice, or is also in the input file");
                taken.extend(elements);
            }
        }
        if let Some(state) = &self.simulation.initial_state {
            instance.load_state(state)?;
        }
        self.simulation.grid(fmu, self.simulation.start_time.unwrap_or(instance.time()))?;
        let total = axes.iter().fold(self.draws.unwrap_or(1), |total, axis| match axis {
            Axis::Listed(choices) => total.saturating_mul(choices.len() as u64),
            Axis::Drawn(_) => total,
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
        let outputs = self.simulation.select_outputs(&instance)?.element_names();
        let runs = total * (part - 1) / parts..total * part / parts;
        Ok(Study { parameters, outputs, runs, fmu, sweep: self, axes })
    }
}

impl Variation {
    fn axis(&self, instance: &Instance, names: &mut Vec<String>) -> Result<Axis> {
        let description = instance.fmu().description();
        match self {
            Self::Grid(name, choices) => {
                let signals = instance.signals_matching(name)?;
                let (variable, count) =
                    (signals[0].variable, signals.iter().map(|it| it.elements.len()).sum());
                names.push(name.clone());
                let parse = |text: &String| {
                    let words = Value::split(text, count);
                    ensure!(
                        words.len() == count || words.len() == 1,
                        "{name} takes {count} values"
                    );
                    let values =
                        words.into_iter().map(|word| Value::parse(word, variable, description));
                    Ok(vec![values.collect::<Result<_>>().with_context(|| name.clone())?])
                };
                choices.iter().map(parse).collect::<Result<_>>().map(Axis::Listed)
            }
            Self::Random(name, range) => {
                let variable = instance.signals_matching(name)?[0].variable;
                ensure!(variable.variable_type.is_float(), "{name} is no float; put it on a grid");
                let width = range.end - range.start;
                ensure!(
                    width >= 0.0 && width.is_finite(),
                    "the range of {name} must go from low to high"
                );
                names.push(name.clone());
                Ok(Axis::Drawn(range.clone()))
            }
            Self::File(path) => {
                let signals = |name: &str| instance.signals_matching(&respell(name, description));
                let table =
                    Table::read_with(path, "a variable's name", &|name| signals(name).is_ok())?;
                let mut rows = vec![Vec::new(); table.row_count()];
                for (column, name) in table.names().enumerate() {
                    let signals =
                        signals(name).map_err(|problem| table.about_column(column, problem))?;
                    names.push(respell(name, description));
                    for (row, values) in rows.iter_mut().enumerate() {
                        let cell = read_cell(&table, row, column, &signals, description);
                        values
                            .push(cell.map_err(|problem| table.about_cell(row, column, problem))?);
                    }
                }
                Ok(Axis::Listed(rows))
            }
        }
    }
}

impl Study<'_> {
    /// Runs the study, and reports the outcomes in the order of their numbers.
    pub fn run(&self, mut report: impl FnMut(Outcome) -> Result<()>) -> Result<()> {
        let solitary = self.fmu.interface()?.can_be_instantiated_only_once_per_process;
        let threads = if solitary { 1 } else { self.sweep.threads.map_or(0, NonZeroUsize::get) };
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
        // Batches start small, so that slow studies show results early.
        let (mut first, mut size) = (self.runs.start, 4 * pool.current_num_threads() as u64);
        while first < self.runs.end {
            let batch: Vec<_> = (first..self.runs.end.min(first + size)).collect();
            let outcomes = batch.par_iter().with_max_len(1).map(|&run| self.outcome(run));
            pool.install(|| outcomes.collect::<Vec<_>>()).into_iter().try_for_each(&mut report)?;
            (first, size) = (first + size, (2 * size).min(BATCH));
        }
        Ok(())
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
            Axis::Drawn(Range { start, end }) => {
                vec![vec![Value::Float(start + (end - start) * random.random::<f64>())]]
            }
        });
        backwards.collect::<Vec<_>>().into_iter().rev().flatten().collect()
    }

    /// Makes one run, on this thread.
    pub fn outcome(&self, run: u64) -> Outcome {
        let parameters = self.parameters_of(run);
        let mut simulation = self.sweep.simulation.clone();
        let text =
            |values: &Vec<Value>| values.iter().map(Value::to_string).collect::<Vec<_>>().join(" ");
        simulation
            .start_values
            .extend(self.parameters.iter().cloned().zip(parameters.iter().map(text)));
        let mut outcome =
            Outcome { run, parameters, end_time: None, figures: Vec::new(), error: None };
        outcome.error =
            self.record(&simulation, &mut outcome).err().map(|error| format!("{error:#}"));
        outcome
    }

    fn record(&self, simulation: &Simulation, outcome: &mut Outcome) -> Result<()> {
        let mut run = simulation.start(self.fmu)?;
        outcome.figures = run.outputs().numbers().map(|value| [value; 3]).collect();
        ensure!(outcome.figures.len() == self.outputs.len(), "the outputs have changed in size");
        outcome.end_time = Some(run.time());
        while run.advance()? {
            outcome.end_time = Some(run.time());
            for ([last, least, greatest], value) in
                outcome.figures.iter_mut().zip(run.outputs().numbers())
            {
                (*last, *least, *greatest) = (value, least.min(value), greatest.max(value));
            }
        }
        run.instance.terminate()
    }
}
