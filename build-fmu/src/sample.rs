//! Runs the default experiment with the plant's sample inputs.

use anyhow::{Context, Result, bail, ensure};
use model_description::{Causality, ModelDescription, Variability, Variable, array_name};
use serde_json::Value;

use crate::library::{Instance, Library};
use crate::plant::{InputChange, Settings};

const MOST_STEPS: f64 = 100_000.0;
/// Of a longer array, only so many evenly spaced elements are recorded.
const MOST_ELEMENTS: usize = 16;
/// How many states are kept for the review of derivatives, besides the first.
const REVIEWED_STATES: u32 = 5;

/// Scalar variables over time. Each row starts with its time.
pub struct Table<'a> {
    pub columns: Vec<&'a Variable>,
    pub rows: Vec<Vec<f64>>,
}

impl Table<'_> {
    pub fn without(&self, arrays: &[String]) -> Self {
        let kept: Vec<_> = (0..self.columns.len())
            .filter(|&it| !arrays.contains(&whole_name(self.columns[it])))
            .collect();
        let row = |row: &Vec<f64>| {
            [row[0]].into_iter().chain(kept.iter().map(|it| row[it + 1])).collect()
        };
        Self {
            columns: kept.iter().map(|&it| self.columns[it]).collect(),
            rows: self.rows.iter().map(row).collect(),
        }
    }
}

pub struct Sample<'a> {
    pub input: Table<'a>,
    pub result: Table<'a>,
    /// The arrays of which the result has only some elements.
    pub thinned: Vec<String>,
    /// Serialized states along the run, if the model has those.
    pub states: Vec<Vec<u8>>,
}

/// The name that a scalar has in the array layout.
pub fn whole_name(scalar: &Variable) -> String {
    array_name(&scalar.name).unwrap_or_else(|| scalar.name.clone())
}

pub fn run<'a>(
    library: &Library,
    scalars: &'a ModelDescription,
    settings: &Settings,
) -> Result<Sample<'a>> {
    let experiment = scalars.default_experiment.unwrap_or_default();
    let (stop, step) = experiment.stop_time.zip(experiment.step_size).context("no experiment")?;
    let steps = (stop / step).round();
    ensure!((1.0..=MOST_STEPS).contains(&steps), "EXPERIMENT must have 1 to {MOST_STEPS} steps");
    ensure!(settings.sample.is_sorted_by_key(|change| change.time), "its times run backwards");
    let time_at = |index: u32| f64::from(index) / (steps / stop);

    let with =
        |causality| scalars.model_variables.iter().filter(move |it| it.causality == causality);
    let mut input = Table { columns: with(Causality::Input).collect(), rows: Vec::new() };
    let mut result = Table { columns: with(Causality::Output).collect(), rows: Vec::new() };
    if !settings.plot.is_empty() {
        let named = settings.plot.iter().map(|name| elements(scalars, name));
        result.columns = named.collect::<Result<Vec<_>>>()?.concat();
    }
    let thinned = thin_out(&mut result.columns);
    let can_serialize = scalars.co_simulation.as_ref().is_some_and(|it| it.can_serialize_fmu_state);
    let mut states = Vec::new();

    let mut instance = library.instantiate(&scalars.instantiation_token)?;
    let row = |instance: &mut Instance, table: &mut Table, time| -> Result<()> {
        let values = table.columns.iter().map(|column| instance.get(column));
        table.rows.push([Ok(time)].into_iter().chain(values).collect::<Result<_>>()?);
        Ok(())
    };
    let mut changes = settings.sample.iter().peekable();
    let mut apply_due = |instance: &mut Instance, time: f64| -> Result<bool> {
        let mut changed = false;
        while let Some(change) = changes.next_if(|change| change.time <= time + 1e-6 * step) {
            for (variable, value) in assignments(scalars, change)? {
                instance.set(variable, value)?;
            }
            changed = true;
        }
        Ok(changed)
    };

    apply_due(&mut instance, 0.0)?;
    instance.initialize()?;
    row(&mut instance, &mut input, 0.0)?;
    row(&mut instance, &mut result, 0.0)?;
    for index in 1..=steps as u32 {
        if can_serialize && (index - 1) % (steps as u32).div_ceil(REVIEWED_STATES + 1) == 0 {
            states.push(instance.serialized_state()?);
        }
        let time = time_at(index);
        let terminate = instance.step(time_at(index - 1), time)?;
        row(&mut instance, &mut result, time)?;
        with(Causality::Output)
            .try_for_each(|it| refuse_varying_constant(&mut instance, it, time))?;
        if terminate {
            break;
        }
        if apply_due(&mut instance, time)? {
            // Two rows at one time make a jump rather than a ramp.
            let held = input.rows.last().map(|last| [&[time], &last[1..]].concat());
            input.rows.extend(held);
            row(&mut instance, &mut input, time)?;
        }
    }
    Ok(Sample { input, result, thinned, states })
}

/// The runtime refuses these too, but only where it can trace the equations.
fn refuse_varying_constant(instance: &mut Instance, output: &Variable, time: f64) -> Result<()> {
    if let (Variability::Constant, Some(start)) = (output.variability(), &output.start) {
        let (value, name) = (instance.get(output)?, &output.name);
        ensure!(
            numbers(name, &start.parse()?)? == [value],
            "`{name}` is a #[constant] of {start}, but is {value} at t = {time}; make it an #[output]"
        );
    }
    Ok(())
}

/// Keeps the run of a large plant from dwarfing its FMU. Returns the arrays that lost elements.
fn thin_out(columns: &mut Vec<&Variable>) -> Vec<String> {
    let (all, mut thinned) = (std::mem::take(columns), Vec::new());
    for array in all.chunk_by(|left, right| whole_name(left) == whole_name(right)) {
        columns.extend(array.iter().step_by(array.len().div_ceil(MOST_ELEMENTS)));
        thinned.extend((array.len() > MOST_ELEMENTS).then(|| whole_name(array[0])));
    }
    thinned
}

fn elements<'a>(scalars: &'a ModelDescription, name: &str) -> Result<Vec<&'a Variable>> {
    let found: Vec<_> =
        scalars.model_variables.iter().filter(|it| whole_name(it) == name).collect();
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
