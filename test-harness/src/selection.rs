//! From names and patterns to variables and their elements, in either layout.

use std::collections::HashSet;
use std::ops::Range;

use anyhow::{Result, anyhow};
use model_description::{ModelDescription, Variable, VariableType, array_name, element_names};
use wildmatch::WildMatch;

use crate::{Instance, Value};

/// A whole variable, or one element of an array variable.
#[derive(Clone, Debug)]
pub struct Signal<'f> {
    /// The name or alias that it was selected by.
    pub name: String,
    /// The variable that it is or belongs to.
    pub variable: &'f Variable,
    /// The name of each value.
    pub elements: Vec<String>,
    /// Where its values are among the variable's, and after selection among the selection's.
    pub(crate) span: Range<usize>,
}

/// The variables of one type, which move in one call.
pub(crate) struct Batch {
    pub variable_type: VariableType,
    pub references: Vec<u32>,
    pub span: Range<usize>,
}

/// Signals, with room for their values. [`Instance::read`] and [`Instance::write`] move them.
pub struct Selection<'f> {
    signals: Vec<Signal<'f>>,
    pub(crate) batches: Vec<Batch>,
    /// The values of whole variables, batch by batch.
    pub(crate) values: Vec<Value>,
}

impl<'f> Selection<'f> {
    pub(crate) fn new(instance: &Instance<'f>, mut signals: Vec<Signal<'f>>) -> Self {
        let (mut batches, mut end) = (Vec::<Batch>::new(), 0);
        let mut order: Vec<_> = signals.iter_mut().collect();
        order.sort_by_key(|it| (it.variable.variable_type as u8, it.variable.value_reference));
        for same in order.chunk_by_mut(|left, right| std::ptr::eq(left.variable, right.variable)) {
            let (variable, start) = (same[0].variable, end);
            end += instance.len_of(variable);
            same.iter_mut().for_each(|it| it.span = start + it.span.start..start + it.span.end);
            let (variable_type, reference) = (variable.variable_type, variable.value_reference);
            match batches.last_mut().filter(|batch| batch.variable_type == variable_type) {
                None => batches.push(Batch {
                    variable_type,
                    references: vec![reference],
                    span: start..end,
                }),
                Some(batch) => {
                    batch.references.push(reference);
                    batch.span.end = end;
                }
            }
        }
        Self { signals, batches, values: vec![Value::Float(0.0); end] }
    }

    /// The signals, in the order that they were asked for.
    pub fn signals(&self) -> &[Signal<'f>] {
        &self.signals
    }

    /// The values of each signal.
    pub fn cells(&self) -> impl Iterator<Item = &[Value]> {
        self.signals.iter().map(|signal| &self.values[signal.span.clone()])
    }

    /// Every value as a number, in order. Text counts as NaN.
    pub fn numbers(&self) -> impl Iterator<Item = f64> {
        self.cells().flatten().map(|value| value.number().unwrap_or(f64::NAN))
    }

    /// The name of every value, in order.
    pub fn element_names(&self) -> Vec<String> {
        self.signals.iter().flat_map(|signal| signal.elements.clone()).collect()
    }

    /// For every value in order, its variable and its place in `values`.
    pub(crate) fn places(&self) -> Vec<(&'f Variable, usize)> {
        let places = |signal: &Signal<'f>| {
            let variable = signal.variable;
            signal.span.clone().map(move |place| (variable, place))
        };
        self.signals.iter().flat_map(places).collect()
    }

    /// Whether writing this would overwrite array elements that no signal names.
    pub(crate) fn is_partial(&self) -> bool {
        self.places().iter().map(|(_, place)| place).collect::<HashSet<_>>().len()
            < self.values.len()
    }
}

/// Whether a name is the pattern, an element of the array that it names, or fits its `*` and `?`.
pub fn matches_pattern(name: &str, pattern: &str) -> bool {
    name == pattern
        || array_name(name).is_some_and(|array| array == pattern)
        || pattern.contains(['*', '?']) && WildMatch::new(pattern).matches(name)
}

impl<'f> Instance<'f> {
    /// Selects signals by name, array name or pattern, in the order given.
    pub fn select(&self, patterns: &[impl AsRef<str>]) -> Result<Selection<'f>> {
        self.select_where(patterns, |_| true)
    }

    pub(crate) fn select_where(
        &self,
        patterns: &[impl AsRef<str>],
        keep: fn(&Variable) -> bool,
    ) -> Result<Selection<'f>> {
        let mut signals = Vec::new();
        for pattern in patterns {
            signals.extend(self.signals_matching(pattern.as_ref())?);
        }
        let mut seen = HashSet::new();
        signals.retain(|signal| keep(signal.variable) && seen.insert(signal.name.clone()));
        Ok(Selection::new(self, signals))
    }

    /// Selects whole variables.
    pub fn select_variables(
        &self,
        variables: impl IntoIterator<Item = &'f Variable>,
    ) -> Selection<'f> {
        Selection::new(self, variables.into_iter().map(|it| self.whole(it, &it.name)).collect())
    }

    pub(crate) fn signals_matching(&self, pattern: &str) -> Result<Vec<Signal<'f>>> {
        let description = self.fmu().description();
        if let Some(variable) = description.variable(pattern) {
            return Ok(vec![self.whole(variable, pattern)]);
        }
        let mut signals = Vec::new();
        for variable in &description.model_variables {
            if let Some(name) = variable.names().find(|name| matches_pattern(name, pattern)) {
                signals.push(self.whole(variable, name));
            } else if !variable.dimensions.is_empty() {
                let elements = element_names(&variable.name, &self.shape_of(variable)).into_iter();
                let matching =
                    elements.enumerate().filter(|(_, name)| matches_pattern(name, pattern));
                signals.extend(matching.map(|(index, name)| Signal {
                    elements: vec![name.clone()],
                    name,
                    variable,
                    span: index..index + 1,
                }));
            }
        }
        if signals.is_empty() { Err(unknown_name(pattern, description)) } else { Ok(signals) }
    }

    fn whole(&self, variable: &'f Variable, name: &str) -> Signal<'f> {
        let elements = element_names(name, &self.shape_of(variable));
        Signal { name: name.to_owned(), variable, span: 0..elements.len(), elements }
    }
}

/// Every name that stands for a variable or a scalarized array.
pub(crate) fn known_names(description: &ModelDescription) -> impl Iterator<Item = String> {
    let names = description.model_variables.iter().flat_map(Variable::names);
    names.flat_map(|name| array_name(name).into_iter().chain([name.to_owned()]))
}

fn unknown_name(name: &str, description: &ModelDescription) -> anyhow::Error {
    let likeness = |known: &String| {
        let (known, name) = (known.to_lowercase(), name.to_lowercase());
        let contained = if name.len() > 2 && known.contains(&name) { 0.5 } else { 0.0 };
        strsim::normalized_damerau_levenshtein(&known, &name) + contained
    };
    let nearest = known_names(description).max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    match nearest.filter(|known| likeness(known) >= 0.5) {
        Some(known) => anyhow!("no variable {name:?}; did you mean {known:?}?"),
        None => anyhow!("no variable {name:?}; `fmu-harness info` lists them"),
    }
}
