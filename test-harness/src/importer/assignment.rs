//! Sets variables by name, with only the calls that the standard allows at each point.

use anyhow::{Context, Result, ensure};
use model_description::{Causality, Variable};

use super::catalog::Catalog;
use super::engine::EventMode;
use super::instance::{Instance, Phase};
use super::selection::Selection;
use crate::files::value::Value;

/// The values for a name. One stands for every element.
#[derive(Clone, Copy)]
pub enum Given<'a> {
    /// With spaces between the values of an array.
    Text(&'a str),
    Numbers(&'a [f64]),
    Values(&'a [Value]),
}

impl<'f> Catalog<'f> {
    /// The selection of a name, with the given values in it.
    pub fn assigned(&self, name: &str, given: Given) -> Result<Selection<'f>> {
        let mut selection = self.selection(self.signals_matching(name)?);
        let places = selection.places();
        let words = if let Given::Text(text) = given {
            Value::split(text, places.len())
        } else {
            Vec::new()
        };
        let value = |index: usize, variable: &Variable| match given {
            Given::Text(_) => Value::parse(words[index], variable, self.fmu.description()),
            Given::Numbers(numbers) => Value::from_number(numbers[index], variable.variable_type),
            Given::Values(values) => Ok(values[index].clone()),
        };
        let count = match given {
            Given::Text(_) => words.len(),
            Given::Numbers(numbers) => numbers.len(),
            Given::Values(values) => values.len(),
        };
        ensure!(
            count == places.len() || count == 1,
            "it takes {} values, not {count}",
            places.len()
        );
        for (index, (variable, place)) in places.into_iter().enumerate() {
            selection.values[place] = value(index % count, variable)?;
        }
        Ok(selection)
    }

    /// The selections of the structural parameters among the assignments, whose sizes it takes on.
    pub fn resize(&mut self, assignments: &[(&str, Given)]) -> Result<Vec<Selection<'f>>> {
        let mut selections = Vec::new();
        for &(name, given) in assignments.iter().filter(|(name, _)| self.is_structural(name)) {
            selections
                .push(self.assigned(name, given).with_context(|| format!("can't set {name}"))?);
        }
        selections.iter().try_for_each(|selection| self.take_sizes(selection))?;
        Ok(selections)
    }

    pub fn take_sizes(&mut self, selection: &Selection) -> Result<()> {
        for (variable, place) in selection.places() {
            self.sizes.insert(
                variable.value_reference,
                selection.values[place].number().unwrap_or(0.0) as usize,
            );
        }
        self.check_shapes()
    }

    /// The selections of all other assignments.
    pub fn assigned_all<'a>(
        &self,
        assignments: &[(&'a str, Given)],
    ) -> Result<Vec<(&'a str, Selection<'f>)>> {
        let others = assignments.iter().filter(|(name, _)| !self.is_structural(name));
        others
            .map(|&(name, given)| {
                Ok((name, self.assigned(name, given).with_context(|| format!("can't set {name}"))?))
            })
            .collect()
    }

    fn is_structural(&self, name: &str) -> bool {
        self.find(name).iter().any(|it| it.variable.causality == Causality::StructuralParameter)
    }
}

impl<'f> Instance<'f> {
    /// Sets what [`Self::get`] would return. One number stands for every element.
    pub fn set(&mut self, name: &str, numbers: &[f64]) -> Result<()> {
        self.assign(&[(name, Given::Numbers(numbers))])
    }

    /// Sets a variable of any type from text, with spaces between the values of an array.
    pub fn set_text(&mut self, name: &str, text: &str) -> Result<()> {
        self.assign(&[(name, Given::Text(text))])
    }

    pub(crate) fn assign(&mut self, assignments: &[(&str, Given)]) -> Result<()> {
        self.configure(assignments)?;
        let selections = self.catalog.assigned_all(assignments)?;
        self.set_all(selections)
    }

    /// Sets the structural parameters among the assignments.
    pub(crate) fn configure(&mut self, assignments: &[(&str, Given)]) -> Result<()> {
        let mut resized = self.catalog.clone();
        let selections = resized.resize(assignments)?;
        if selections.is_empty() {
            return Ok(());
        }
        self.arrays.retain(|&reference, values| {
            resized.fmu.variable_at(reference).is_some_and(|it| resized.len_of(it) == values.len())
        });
        // Model Exchange is reconfigured from Event Mode.
        if self.engine.event_mode() == EventMode::ForAllValues {
            self.begin_event()?;
        }
        self.engine.configure(&selections).map(|()| self.catalog = resized)
    }

    /// Writes selections that may name only some elements of an array. No get follows a set.
    pub(crate) fn set_all(&mut self, selections: Vec<(&str, Selection<'f>)>) -> Result<()> {
        selections.iter().try_for_each(|(_, selection)| self.recall_arrays(selection))?;
        for (name, mut selection) in selections {
            self.complete_arrays(&mut selection);
            self.write_when_allowed(&selection).with_context(|| format!("can't set {name}"))?;
        }
        Ok(())
    }

    /// Keeps an input that comes too early for FMI 2 until Initialization Mode.
    pub(crate) fn write_when_allowed(&mut self, selection: &Selection<'f>) -> Result<()> {
        let has_input = || selection.wholes.iter().any(|it| it.0.causality == Causality::Input);
        if self.phase == Phase::Instantiated && self.fmu().description().is_fmi2() && has_input() {
            self.early_inputs.push(selection.clone());
            return Ok(());
        }
        self.write(selection)
    }

    /// Learns the values of the arrays that a selection names in part. Before initialization those
    /// are the start values, since many FMUs refuse a get then.
    pub(crate) fn recall_arrays(&mut self, selection: &Selection<'f>) -> Result<()> {
        for (variable, _) in selection.partial_arrays() {
            if self.arrays.contains_key(&variable.value_reference) {
                continue;
            }
            let starts =
                self.catalog.starts_of(variable).filter(|_| self.phase == Phase::Instantiated);
            let values = starts.unwrap_or_else(|| {
                let mut whole = self.select_variables([variable]);
                self.read(&mut whole)
                    .with_context(|| format!("can't learn the rest of {}", variable.name))?;
                Ok(whole.values)
            })?;
            self.arrays.insert(variable.value_reference, values);
        }
        Ok(())
    }

    /// Fills in the elements that no signal names, after [`Self::recall_arrays`].
    pub(crate) fn complete_arrays(&self, selection: &mut Selection) {
        let named: Vec<_> = selection
            .places()
            .into_iter()
            .map(|(_, at)| (at, selection.values[at].clone()))
            .collect();
        for (variable, span) in selection.partial_arrays() {
            selection.values[span].clone_from_slice(&self.arrays[&variable.value_reference]);
        }
        named.into_iter().for_each(|(place, value)| selection.values[place] = value);
    }
}
