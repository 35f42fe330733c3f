//! How parameters differ between the runs of a sweep.

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use super::schedule::{Source, find_signals};
use crate::files::table::Table;
use crate::files::value::Value;
use crate::importer::Given;
use crate::importer::catalog::Catalog;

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
    Drawn(Distribution),
}

impl Variation {
    /// Also adds the names of its parameters.
    pub(super) fn axis(&self, catalog: &Catalog, names: &mut Vec<String>) -> Result<Axis> {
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
            Self::Random(name, range) => {
                Distribution::Uniform(range.clone()).axis(name, catalog, names)
            }
            Self::File(path) => read_sets(path, catalog, names).map(Axis::Listed),
        }
    }
}

fn read_sets(
    path: &Path,
    catalog: &Catalog,
    names: &mut Vec<String>,
) -> Result<Vec<Vec<Vec<Value>>>> {
    let description = catalog.fmu.description();
    let table = Table::read_with(path, "a variable's name", &|header| {
        !find_signals(header, catalog).1.is_empty()
    })?;
    let mut rows = vec![Vec::new(); table.row_count()];
    for (column, header) in table.names().enumerate() {
        let (name, _, unit) = find_signals(header, catalog);
        let source = catalog
            .signals_matching(&name)
            .and_then(|it| Source::new(column, name, it, unit, description));
        let source = source.map_err(|problem| table.about_column(column, problem))?;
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
        Ok(Axis::Drawn(self.clone()))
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
