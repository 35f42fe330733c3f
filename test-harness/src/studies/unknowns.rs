//! The start values that `trim` and `fit` search for.

use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};
use model_description::{Variable, VariableType};

use super::simulate::Simulation;
use crate::importer::assignment::Given;
use crate::importer::catalog::{Catalog, is_settable};
use crate::importer::selection::Selection;

const MOST_UNKNOWNS: usize = 1000;

/// One entry in each list for each element.
pub struct Unknowns<'f> {
    pub selection: Selection<'f>,
    pub names: Vec<String>,
    pub ranges: Vec<[f64; 2]>,
    /// Where the search begins: at the given start value, or else the declared one.
    pub guesses: Vec<f64>,
    /// The size of the guess, or for 0 the nominal value.
    pub sizes: Vec<f64>,
}

impl<'f> Unknowns<'f> {
    pub fn new(
        patterns: &[String],
        catalog: &Catalog<'f>,
        simulation: &Simulation,
    ) -> Result<Self> {
        let mut signals = Vec::new();
        for pattern in patterns {
            let found = catalog.signals_matching(pattern)?;
            let is_free = |it: &Variable| is_settable(it) && it.variable_type.is_float();
            if !found.iter().any(|it| is_free(it.variable)) {
                bail!(refusal(found[0].variable, catalog));
            }
            signals.extend(
                found.into_iter().filter(|it| is_free(it.variable)).flat_map(|it| it.elements),
            );
        }
        let mut seen = std::collections::HashSet::new();
        signals.retain(|name| seen.insert(name.clone()));
        ensure!(
            (1..=MOST_UNKNOWNS).contains(&signals.len()),
            "from 1 to {MOST_UNKNOWNS} values may be free, not {}",
            signals.len()
        );
        let mut selection = catalog.select_where(&signals, |_| true)?;
        for (variable, span) in selection.wholes.clone() {
            if let Some(starts) = catalog.starts_of(variable) {
                selection.values[span]
                    .clone_from_slice(&starts.with_context(|| variable.name.clone())?);
            }
        }
        let mut given = HashMap::new();
        for (_, assigned) in catalog.assigned_all(&simulation.assignments())? {
            given.extend(assigned.element_names().into_iter().zip(assigned.numbers()));
        }

        let (mut ranges, mut guesses, mut sizes) = (Vec::new(), Vec::new(), Vec::new());
        for ((name, (variable, _)), declared) in
            signals.iter().zip(selection.places()).zip(selection.numbers())
        {
            let ([low, high], guess) =
                (catalog.range_of(variable), given.get(name).copied().unwrap_or(declared));
            ensure!(
                (low..=high).contains(&guess) && guess.is_finite(),
                "{name} starts at {guess}, outside its range from {low} to {high}"
            );
            ranges.push([low, high]);
            guesses.push(guess);
            sizes.push(if guess == 0.0 { nominal_of(variable) } else { guess.abs() });
        }
        Ok(Self { selection, names: signals, ranges, guesses, sizes })
    }

    pub fn assignments<'a>(&'a self, point: &'a [f64]) -> Vec<(&'a str, Given<'a>)> {
        self.names
            .iter()
            .zip(point.chunks(1))
            .map(|(name, value)| (name.as_str(), Given::Numbers(value)))
            .collect()
    }

    /// How large each value is for the purpose of a small change, even as it passes 0.
    pub fn scales(&self, point: &[f64]) -> impl Iterator<Item = f64> {
        point.iter().zip(&self.sizes).map(|(value, size)| value.abs().max(0.1 * size))
    }

    pub fn named<T: Copy>(&self, values: &[T]) -> Vec<(String, T)> {
        self.names.iter().cloned().zip(values.iter().copied()).collect()
    }

    /// A sentence for each value that has ended at a bound.
    pub fn at_bounds(&self, point: &[f64]) -> Vec<String> {
        let all = self.names.iter().zip(point).zip(&self.ranges);
        all.filter(|((_, value), range)| range.contains(value))
            .map(|((name, value), _)| format!("{name} is at its limit of {value}"))
            .collect()
    }
}

pub fn nominal_of(variable: &Variable) -> f64 {
    variable.nominal.filter(|it| it.is_normal()).map_or(1.0, f64::abs)
}

pub fn has_few_digits(selection: &Selection) -> bool {
    selection.wholes.iter().any(|it| it.0.variable_type == VariableType::Float32)
}

fn refusal(variable: &Variable, catalog: &Catalog) -> String {
    let name = &variable.name;
    if is_settable(variable) {
        return format!(
            "{name} is a {}, and only floats can be free; try its values with `sweep`",
            variable.variable_type
        );
    }
    let (last, mut others) =
        (name.rsplit('.').next().unwrap_or(name), catalog.fmu.description().model_variables.iter());
    let is_like = |it: &&Variable| {
        is_settable(it) && it.name.strip_suffix(last).is_some_and(|rest| rest.ends_with(['.', '_']))
    };
    format!(
        "{name} is read-only, so it can't be free{}",
        others.find(is_like).map_or(String::new(), |it| format!("; did you mean {:?}?", it.name))
    )
}
