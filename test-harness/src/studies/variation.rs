//! How parameters differ between the runs of a sweep.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use model_description::{Variable, VariableType};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use super::columns::{Source, headers, refuse_misspelt};
use crate::files::table::Table;
use crate::files::value::Value;
use crate::importer::assignment::Given;
use crate::importer::catalog::{Catalog, is_settable};

/// How parameters differ between runs.
#[derive(Clone, Debug)]
pub enum Variation {
    /// One parameter takes each of these values, given as text.
    Grid(String, Vec<String>),
    /// Parameters take each row of a CSV file that names them in its header.
    File(PathBuf),
    /// In each of so many runs, parameters take the next of their numbers: one, or one for each element.
    Arrays(usize, Vec<(String, Arc<[f64]>)>),
}

/// What a parameter is drawn from.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Distribution {
    /// Any part of the range is as likely as another of its width.
    Uniform(Range<f64>),
    /// Any part of the range is as likely as another with its ratio of ends.
    LogUniform(Range<f64>),
    /// The bell curve.
    #[allow(missing_docs)]
    Normal { mean: f64, deviation: f64 },
}

pub(super) enum Axis {
    /// Choices, each with the values of one or more parameters.
    Listed(Vec<Vec<Vec<Value>>>),
    /// All of one length.
    Arrays(Vec<Array>),
    /// With the number of elements, each of which gets a draw.
    Drawn(Distribution, usize),
}

/// One parameter's numbers, which take less memory than values.
pub(super) struct Array {
    /// One for each number of a run.
    types: Vec<VariableType>,
    numbers: Arc<[f64]>,
}

impl Array {
    fn new(name: &str, runs: usize, numbers: &Arc<[f64]>, catalog: &Catalog) -> Result<Self> {
        let signals = catalog.signals_matching(name)?;
        let mut types: Vec<_> = signals
            .iter()
            .flat_map(|it| it.elements.iter().map(|_| it.variable.variable_type))
            .collect();
        let (count, given) = (types.len(), numbers.len() / runs.max(1));
        ensure!(
            given > 0 && [runs, runs * count].contains(&numbers.len()),
            "it takes {count} values in each run, not {given}"
        );
        types.truncate(given);
        for (&number, &kind) in numbers.iter().zip(types.iter().cycle()) {
            ensure!(!number.is_nan(), "one of its values is NaN");
            Value::from_number(number, kind)?;
        }
        Ok(Self { types, numbers: numbers.clone() })
    }

    pub fn len(&self) -> usize {
        self.numbers.len() / self.types.len()
    }

    pub fn values(&self, run: usize) -> Vec<Value> {
        let numbers = self.numbers[run * self.types.len()..].iter().zip(&self.types);
        numbers.filter_map(|(&number, &kind)| Value::from_number(number, kind).ok()).collect()
    }
}

impl Variation {
    /// Also adds the names of its parameters, and what the user should know.
    pub(super) fn axis(
        &self,
        catalog: &Catalog,
        names: &mut Vec<String>,
        notes: &mut Vec<String>,
    ) -> Result<Axis> {
        match self {
            Self::Grid(name, choices) => {
                let count =
                    catalog.signals_matching(name)?.iter().map(|it| it.elements.len()).sum();
                names.push(name.clone());
                let parse = |text: &String| {
                    let selection =
                        catalog.assigned(name, Given::Text(text)).with_context(|| name.clone())?;
                    Ok(vec![
                        selection
                            .cells()
                            .flatten()
                            .take(Value::split(text, count).len())
                            .cloned()
                            .collect(),
                    ])
                };
                choices.iter().map(parse).collect::<Result<_>>().map(Axis::Listed)
            }
            Self::File(path) => read_sets(path, catalog, names, notes).map(Axis::Listed),
            Self::Arrays(runs, arrays) => {
                names.extend(arrays.iter().map(|it| it.0.clone()));
                let check = |(name, numbers): &(String, _)| {
                    Array::new(name, *runs, numbers, catalog)
                        .with_context(|| format!("can't vary {name}"))
                };
                arrays.iter().map(check).collect::<Result<_>>().map(Axis::Arrays)
            }
        }
    }
}

fn read_sets(
    path: &Path,
    catalog: &Catalog,
    names: &mut Vec<String>,
    notes: &mut Vec<String>,
) -> Result<Vec<Vec<Vec<Value>>>> {
    let description = catalog.fmu.description();
    let sets_something = |source: &Source| source.variables.iter().any(|it| is_settable(it));
    let table = Table::read_with(path, "the name of a variable that can be set", &|header| {
        sets_something(&Source::named(0, header, catalog))
    })?;
    let all =
        table.names().enumerate().map(|(column, header)| Source::named(column, header, catalog));
    let (sources, ignored): (Vec<_>, Vec<_>) = all.partition(sets_something);
    let is_unused = |variable: &&Variable| {
        is_settable(variable)
            && !sources.iter().flat_map(|it| &it.variables).any(|it| it.name == variable.name)
    };
    refuse_misspelt(
        &table,
        &ignored,
        &description.model_variables.iter().filter(is_unused).collect::<Vec<_>>(),
    )?;
    if !ignored.is_empty() {
        notes.push(format!(
            "these columns of the parameter file set nothing, and are ignored: {}",
            headers(&table, &ignored).join(", ")
        ));
    }
    let mut rows = vec![Vec::new(); table.row_count()];
    for source in sources {
        let source = source.prepared(&table, description)?;
        for (row, cells) in rows.iter_mut().enumerate() {
            let mut values = Vec::new();
            source.read(&table, row, description, &mut values)?;
            cells.push(values);
        }
        names.push(source.name);
    }
    Ok(rows)
}

impl Distribution {
    pub(super) fn axis(
        &self,
        name: &str,
        catalog: &Catalog,
        names: &mut Vec<String>,
    ) -> Result<Axis> {
        let signals = catalog.signals_matching(name)?;
        ensure!(
            signals.iter().all(|it| it.variable.variable_type.is_float()),
            "{name} is no float; put it on a grid"
        );
        let rises = |Range { start, end }: &Range<f64>| start <= end && (end - start).is_finite();
        let (is_sound, rule) = match self {
            Self::Uniform(range) => (rises(range), "range must go from low to high"),
            Self::LogUniform(range) => {
                (rises(range) && range.start > 0.0, "range must go from low to high, above 0")
            }
            Self::Normal { mean, deviation } => (
                *deviation >= 0.0 && (mean + deviation).is_finite(),
                "mean must be finite, and the deviation at least 0",
            ),
        };
        ensure!(is_sound, "for {name}, the {rule}");
        names.push(name.into());
        Ok(Axis::Drawn(self.clone(), signals.iter().map(|it| it.elements.len()).sum()))
    }

    pub(super) fn draw(&self, random: &mut ChaCha8Rng) -> f64 {
        match *self {
            Self::Uniform(Range { start, end }) => start + (end - start) * random.random::<f64>(),
            Self::LogUniform(Range { start, end }) => {
                Self::Uniform(start.ln()..end.ln()).draw(random).exp().clamp(start, end)
            }
            Self::Normal { mean, deviation } => {
                mean + deviation * random.sample::<f64, _>(StandardNormal)
            }
        }
    }
}
