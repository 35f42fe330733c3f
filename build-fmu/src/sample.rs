//! Runs the default experiment with the plant's sample inputs.

use std::collections::HashMap;
use std::env::consts::DLL_SUFFIX;
use std::fs;

use anyhow::{Context, Result, bail, ensure};
use model_description::{Causality, ModelDescription, Variability, Variable, array_name};
use serde_json::Value;
use test_harness::{Column, Fmu, Instance, ResultWriter, Selection, Series, Simulation, Table};

use crate::plant::{InputChange, Settings};
use crate::target::Target;

const MOST_STEPS: f64 = 100_000.0;
/// Of a longer array, only so many evenly spaced elements are recorded.
const MOST_ELEMENTS: usize = 16;
/// How many states are kept for the review of derivatives, besides the first.
const REVIEWED_STATES: u64 = 5;

pub struct Sample {
    pub input: Series,
    pub result: Series,
    /// The arrays of which the result has only some elements.
    pub thinned: Vec<String>,
    /// Serialized states along the run, if the model has those.
    pub states: Vec<Vec<u8>>,
}

/// The name that a scalar has in the array layout.
pub fn whole_name(scalar: &str) -> String {
    array_name(scalar).unwrap_or_else(|| scalar.into())
}

/// What the elements of an array have in common, in an array of parts too: `cell.soc` for `cell[3].soc`.
pub fn without_indices(name: &str) -> String {
    name.split(['[', ']']).step_by(2).collect()
}

/// Runs a plant's library, given its description for Co-Simulation with scalars.
pub fn run(library: &[u8], xml: &str, settings: &Settings, is_audit: bool) -> Result<Sample> {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("modelDescription.xml"), xml)?;
    let fmu = Fmu::open(folder.path())?;
    let (scalars, interface) = (fmu.description(), fmu.interface()?);
    let binaries = folder.path().join("binaries").join(Target::host()?.platform);
    fs::create_dir_all(&binaries)?;
    fs::write(binaries.join(format!("{}{DLL_SUFFIX}", interface.model_identifier)), library)?;

    let experiment = scalars.default_experiment.unwrap_or_default();
    let (stop, step) = experiment.stop_time.zip(experiment.step_size).context("no experiment")?;
    ensure!(
        (1.0..=MOST_STEPS).contains(&(stop / step).round()),
        "EXPERIMENT must have 1 to {MOST_STEPS} steps"
    );
    let with =
        |causality| scalars.model_variables.iter().filter(move |it| it.causality == causality);
    let mut recorded: Vec<_> = with(Causality::Output).collect();
    if !settings.plot.is_empty() {
        let named = settings.plot.iter().map(|name| elements(scalars, name));
        recorded = named.collect::<Result<Vec<_>>>()?.concat();
    }
    let thinned = thin_out(&mut recorded);
    let input = input(scalars, with(Causality::Input).collect(), &settings.sample)?;
    // A built-in fault such as `audit.error` must not end the sample run.
    let is_fault = |it: &&Variable| {
        is_audit && it.name.starts_with("audit.") && it.start.as_deref() == Some("true")
    };
    let faults = scalars.model_variables.iter().filter(is_fault);
    let mut run = Simulation {
        start_values: faults.map(|fault| (fault.name.clone(), "false".into())).collect(),
        input: Some(Table::parse(&csv(&input, str::to_owned)?)?),
        output_variables: recorded.iter().map(|variable| variable.name.clone()).collect(),
        ..Simulation::default()
    }
    .start_open_ended(&fmu)?;

    let is_constant = |output: &&Variable| output.variability() == Variability::Constant;
    let mut constants = run.instance.select_variables(with(Causality::Output).filter(is_constant));
    let (mut result, mut states) = (Series::for_selection(run.outputs(), &fmu), Vec::new());
    let steps_between_states = run.steps().div_ceil(REVIEWED_STATES + 1);
    loop {
        result.push(run.time(), run.outputs().numbers());
        refuse_varying(&mut constants, &mut run.instance)?;
        let is_reviewed =
            run.steps_done().is_multiple_of(steps_between_states) && run.steps_done() < run.steps();
        if interface.can_serialize_fmu_state && is_reviewed {
            states.push(run.instance.save_state()?);
        }
        if !run.advance()? {
            break;
        }
    }
    if let Some(warning) = run.instance.warnings().first() {
        eprintln!("warning: in the sample run, {warning}");
    }
    Ok(Sample { input, result, thinned, states })
}

/// The inputs from their start values on. Two rows at one time make a jump rather than a ramp.
fn input(
    scalars: &ModelDescription,
    inputs: Vec<&Variable>,
    changes: &[InputChange],
) -> Result<Series> {
    ensure!(changes.is_sorted_by_key(|change| change.time), "its times run backwards");
    let column = |input: &&Variable| Column { name: input.name.clone(), ..Column::default() };
    let mut series = Series { times: Vec::new(), columns: inputs.iter().map(column).collect() };
    let mut values = inputs.iter().map(|input| start_of(input)).collect::<Result<Vec<_>>>()?;
    for change in changes {
        if change.time > 0.0 {
            if series.times.is_empty() {
                series.push(0.0, values.clone());
            }
            series.push(change.time, values.clone());
        }
        for (variable, value) in assignments(scalars, change)? {
            inputs
                .iter()
                .position(|input| input.name == variable.name)
                .into_iter()
                .for_each(|at| values[at] = value);
        }
        series.push(change.time, values.clone());
    }
    if changes.is_empty() {
        series.push(0.0, values);
    }
    Ok(series)
}

/// Neighbouring columns that get one name share a cell, with spaces between their values.
pub fn csv(series: &Series, rename: fn(&str) -> String) -> Result<String> {
    let names = series.columns.iter().map(|column| rename(&column.name));
    let names: Vec<_> = ["time".to_owned()].into_iter().chain(names).collect();
    let (cells, mut text): (Vec<_>, _) =
        (names.chunk_by(|left, right| left == right).collect(), Vec::new());
    let mut writer = ResultWriter::new(&mut text, cells.iter().map(|cell| &*cell[0]))?;
    for (row, &time) in series.times.iter().enumerate() {
        let numbers =
            [time].into_iter().chain(series.columns.iter().map(|column| column.values[row]));
        let values: Vec<_> = numbers.map(test_harness::Value::Float).collect();
        let mut rest = &values[..];
        writer.row(cells.iter().filter_map(|cell| rest.split_off(..cell.len())))?;
    }
    drop(writer);
    Ok(String::from_utf8(text)?)
}

fn start_of(scalar: &Variable) -> Result<f64> {
    let start = scalar.start.as_deref().unwrap_or("0");
    Ok(start.parse().or_else(|_| start.parse::<bool>().map(f64::from))?)
}

/// The runtime refuses a constant that varies too, but only where it can trace the equations.
fn refuse_varying(constants: &mut Selection, instance: &mut Instance) -> Result<()> {
    instance.read(constants)?;
    for (signal, value) in constants.signals().iter().zip(constants.numbers()) {
        let (name, start, time) = (&signal.name, start_of(signal.variable)?, instance.time());
        ensure!(
            value == start,
            "`{name}` is a #[constant] of {start}, but is {value} at t = {time}; make it an #[output]"
        );
    }
    Ok(())
}

/// Keeps the run of a large plant from dwarfing its FMU. Returns the arrays that lost elements.
fn thin_out(columns: &mut Vec<&Variable>) -> Vec<String> {
    let mut counts = HashMap::<_, [usize; 2]>::new();
    columns.iter().for_each(|it| counts.entry(without_indices(&it.name)).or_default()[0] += 1);
    let mut thinned = Vec::new();
    columns.retain(|column| {
        let [count, seen] = counts.entry(without_indices(&column.name)).or_default();
        let is_kept = seen.is_multiple_of(count.div_ceil(MOST_ELEMENTS));
        *seen += 1;
        thinned.extend(array_name(&column.name).filter(|_| !is_kept));
        is_kept
    });
    thinned.dedup();
    thinned
}

fn elements<'a>(scalars: &'a ModelDescription, name: &str) -> Result<Vec<&'a Variable>> {
    let found: Vec<_> = scalars
        .model_variables
        .iter()
        .filter(|it| whole_name(&it.name) == name || without_indices(&it.name) == name)
        .collect();
    ensure!(!found.is_empty(), "[package.metadata.fmu] names {name:?}, which is no variable");
    Ok(found)
}

fn assignments<'a>(
    scalars: &'a ModelDescription,
    change: &InputChange,
) -> Result<Vec<(&'a Variable, f64)>> {
    let mut assignments = Vec::new();
    for (name, value) in &change.inputs {
        let (values, variables) = (numbers(name, value)?, elements(scalars, name)?);
        ensure!(variables[0].causality == Causality::Input, "{name} is no input");
        ensure!(values.len() == variables.len(), "{name} takes {} values", variables.len());
        assignments.extend(variables.into_iter().zip(values));
    }
    Ok(assignments)
}

fn numbers(name: &str, value: &Value) -> Result<Vec<f64>> {
    Ok(match value {
        Value::Bool(flag) => vec![f64::from(*flag)],
        Value::Number(number) => number.as_f64().into_iter().collect(),
        Value::Array(items) => {
            items.iter().map(|item| numbers(name, item)).collect::<Result<Vec<_>>>()?.concat()
        }
        _ => bail!("{name} must be a number, a Boolean or an array; quote a name that has dots"),
    })
}
