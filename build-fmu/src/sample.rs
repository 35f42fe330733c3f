//! Runs the default experiment with the plant's sample inputs.

use anyhow::{Context, Result, bail, ensure};
use model_description::{Causality, ModelDescription, Variable, array_name};
use serde_json::Value;

use crate::library::{Instance, Library};
use crate::plant::{InputChange, Settings};

const MOST_STEPS: f64 = 100_000.0;

/// Scalar variables over time. Each row starts with its time.
pub struct Table<'a> {
    pub columns: Vec<&'a Variable>,
    pub rows: Vec<Vec<f64>>,
}

pub struct Sample<'a> {
    pub input: Table<'a>,
    pub result: Table<'a>,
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
        let time = time_at(index);
        let terminate = instance.step(time_at(index - 1), time)?;
        row(&mut instance, &mut result, time)?;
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
    Ok(Sample { input, result })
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
