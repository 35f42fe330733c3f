//! From names and patterns to variables and their elements, in either layout. It runs no code of
//! the FMU.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, anyhow, ensure};
use model_description::{Initial, Variability, Variable, array_name, element_names};
use wildmatch::WildMatch;

use super::fmu::Fmu;
use super::selection::{Selection, Signal};
use crate::files::value::Value;

/// An array past this many elements is refused.
const MOST_ELEMENTS: usize = 1 << 24;

/// Whether a name is the pattern, an element of the array that it names, or fits its `*` and `?`.
pub fn matches_pattern(name: &str, pattern: &str) -> bool {
    name == pattern
        || array_name(name).is_some_and(|array| array == pattern)
        || pattern.contains(['*', '?']) && WildMatch::new(pattern).matches(name)
}

/// Whether a variable may be given a start value.
pub fn is_settable(variable: &Variable) -> bool {
    matches!(variable.initial(), Some(Initial::Exact | Initial::Approx))
        && variable.variability() != Variability::Constant
}

/// An FMU's variables, with the sizes that its arrays have now.
#[derive(Clone)]
pub struct Catalog<'f> {
    pub fmu: &'f Fmu,
    /// The structural parameters that have left their start values, by value reference.
    pub sizes: HashMap<u32, usize>,
}

impl<'f> Catalog<'f> {
    pub fn new(fmu: &'f Fmu) -> Result<Self> {
        let catalog = Self { fmu, sizes: HashMap::new() };
        catalog.check_shapes().map(|()| catalog)
    }

    pub fn shape_of(&self, variable: &Variable) -> Vec<usize> {
        let size_in = |reference: u32| {
            let start = || self.fmu.variable_at(reference)?.start.as_ref()?.trim().parse().ok();
            self.sizes.get(&reference).copied().or_else(start)
        };
        let sizes = variable.dimensions.iter().map(|dimension| {
            dimension
                .start
                .map(|size| size as usize)
                .or_else(|| size_in(dimension.value_reference?))
        });
        sizes.map(|size| size.unwrap_or(0)).collect()
    }

    pub fn len_of(&self, variable: &Variable) -> usize {
        self.shape_of(variable).into_iter().fold(1, usize::saturating_mul)
    }

    /// A variable's declared start values, one for each element.
    pub fn starts_of(&self, variable: &Variable) -> Option<Result<Vec<Value>>> {
        let (starts, length) = (variable.start_values(), self.len_of(variable));
        let values = starts.iter().cycle().take(length).map(|it| Value::declared(it, variable));
        [1, length].contains(&starts.len()).then(|| values.collect())
    }

    /// The least and the greatest value that a variable or its type allows.
    pub fn range_of(&self, variable: &Variable) -> [f64; 2] {
        let declared = self.fmu.description().declared_type(variable);
        let min = variable.min.as_ref().or_else(|| declared?.min.as_ref());
        let max = variable.max.as_ref().or_else(|| declared?.max.as_ref());
        let number =
            |text: Option<&String>| text?.trim().parse().ok().filter(|it: &f64| !it.is_nan());
        [number(min).unwrap_or(f64::NEG_INFINITY), number(max).unwrap_or(f64::INFINITY)]
    }

    pub fn check_shapes(&self) -> Result<()> {
        self.fmu.description().model_variables.iter().try_for_each(|variable| {
            let sizes = self.shape_of(variable).into_iter();
            self.check_length(
                &variable.name,
                sizes.fold(1, |extent, size| extent.saturating_mul(size.max(1))),
            )
        })
    }

    pub fn check_length(&self, name: &str, length: usize) -> Result<()> {
        ensure!(length <= MOST_ELEMENTS, "{name} is past the limit of {MOST_ELEMENTS} elements");
        Ok(())
    }

    pub fn selection(&self, signals: Vec<Signal<'f>>) -> Selection<'f> {
        Selection::new(signals, |variable| self.len_of(variable))
    }

    pub fn select_where(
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
        Ok(self.selection(signals))
    }

    pub fn select_variables(
        &self,
        variables: impl IntoIterator<Item = &'f Variable>,
    ) -> Selection<'f> {
        self.selection(variables.into_iter().map(|it| self.whole(it, &it.name)).collect())
    }

    /// At least one signal, or an error with the nearest name.
    pub fn signals_matching(&self, pattern: &str) -> Result<Vec<Signal<'f>>> {
        let signals = self.find(pattern);
        ensure!(
            !signals.is_empty(),
            unknown_name(pattern, self.fmu.description().model_variables.iter())
        );
        Ok(signals)
    }

    pub fn find(&self, pattern: &str) -> Vec<Signal<'f>> {
        let variables = &self.fmu.description().model_variables;
        if let Some(variable) = self.fmu.variable(pattern) {
            return vec![self.whole(variable, pattern)];
        }
        if let Some(scalars) = self.fmu.names.by_array.get(pattern) {
            return scalars
                .iter()
                .flat_map(|&at| self.matches_in(&variables[at], pattern))
                .collect();
        }
        match self.element(pattern) {
            Some(element) => vec![element],
            None if pattern.contains(['*', '?']) => {
                variables.iter().flat_map(|it| self.matches_in(it, pattern)).collect()
            }
            None => Vec::new(),
        }
    }

    /// The name as the FMU spells it, if it differs from exactly one only in letter case, or in spaces for underscores.
    pub fn respell(&self, name: &str) -> String {
        let spelling =
            |name: &str| match self.fmu.names.spellings.get(&name.to_ascii_lowercase())?.as_slice()
            {
                [only] => Some(only.clone()),
                _ => None,
            };
        let of_array = || {
            let array = array_name(name)?;
            Some(name.replacen(
                array.trim_end_matches(')'),
                spelling(&array)?.trim_end_matches(')'),
                1,
            ))
        };
        spelling(name)
            .or_else(of_array)
            .or_else(|| spelling(&name.replace(' ', "_")))
            .unwrap_or_else(|| name.to_owned())
    }

    /// The element of an array variable that a name such as `m[1,2]` stands for.
    fn element(&self, name: &str) -> Option<Signal<'f>> {
        let variable = self.fmu.variable(&array_name(name)?)?;
        let indices: Vec<_> =
            name.rsplit_once('[')?.1.trim_end_matches([']', ')']).split(',').collect();
        let (shape, mut position) = (self.shape_of(variable), 0);
        for (index, size) in indices.iter().zip(&shape) {
            position = position * size
                + index.parse::<usize>().ok()?.checked_sub(1).filter(|it| it < size)?;
        }
        (indices.len() == shape.len()).then(|| one_element(variable, name.into(), position))
    }

    fn matches_in(&self, variable: &'f Variable, pattern: &str) -> Vec<Signal<'f>> {
        if let Some(name) = variable.names().find(|name| matches_pattern(name, pattern)) {
            return vec![self.whole(variable, name)];
        }
        let elements =
            element_names(&variable.name, &self.shape_of(variable)).into_iter().enumerate();
        let matching = elements.filter(|(_, name)| matches_pattern(name, pattern));
        matching.map(|(position, name)| one_element(variable, name, position)).collect()
    }

    fn whole(&self, variable: &'f Variable, name: &str) -> Signal<'f> {
        let elements = element_names(name, &self.shape_of(variable));
        Signal { name: name.to_owned(), variable, span: 0..elements.len(), elements }
    }
}

pub fn one_element(variable: &Variable, name: String, position: usize) -> Signal<'_> {
    Signal { elements: vec![name.clone()], name, variable, span: position..position + 1 }
}

/// The name among these variables and their arrays that a mistyped one most likely means.
pub fn nearest_name<'a>(name: &str, among: impl Iterator<Item = &'a Variable>) -> Option<String> {
    let name = name.to_lowercase();
    let known = among
        .flat_map(Variable::names)
        .flat_map(|it| array_name(it).into_iter().chain([it.to_owned()]));
    let rated = known.map(|known| {
        let lower = known.to_lowercase();
        let contained = if name.len() > 2 && lower.contains(&name) { 0.5 } else { 0.0 };
        (strsim::normalized_damerau_levenshtein(&lower, &name) + contained, known)
    });
    rated.filter(|(likeness, _)| *likeness >= 0.5).max_by(|a, b| a.0.total_cmp(&b.0)).map(|it| it.1)
}

pub fn unknown_name<'a>(name: &str, among: impl Iterator<Item = &'a Variable>) -> anyhow::Error {
    match nearest_name(name, among) {
        Some(known) => anyhow!("no variable {name:?}; did you mean {known:?}?"),
        None => anyhow!("no variable {name:?}; `fmu-harness info` lists them"),
    }
}
