//! Results in memory.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use model_description::{VariableType, element_names};

use crate::value::parse_number;
use crate::{Fmu, Selection, Table};

/// Scalar signals over time. Each element of an array is a column of its own.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Series {
    /// The time of each row.
    pub times: Vec<f64>,
    /// The signals.
    pub columns: Vec<Column>,
}

/// One scalar signal.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Column {
    /// Its name, with the index of an element.
    pub name: String,
    /// Its unit, where known.
    pub unit: Option<String>,
    /// Its value in each row.
    pub values: Vec<f64>,
    /// Whether it is text. Read from a file, its values are hashes, which only tell equal from not.
    pub is_text: bool,
}

impl Series {
    /// An empty series with a column for each value of the selection.
    pub fn for_selection(selection: &Selection, fmu: &Fmu) -> Self {
        let columns = selection.element_names().into_iter().zip(selection.places());
        let columns = columns.map(|(name, (variable, _))| Column {
            name,
            unit: fmu.description().unit_of(variable).map(str::to_owned),
            values: Vec::new(),
            is_text: matches!(variable.variable_type, VariableType::String | VariableType::Binary),
        });
        Self { times: Vec::new(), columns: columns.collect() }
    }

    /// Adds a row, with a value for each column.
    pub fn push(&mut self, time: f64, values: impl IntoIterator<Item = f64>) {
        self.times.push(time);
        self.columns.iter_mut().zip(values).for_each(|(column, value)| column.values.push(value));
    }

    /// The values of the named column.
    pub fn values(&self, name: &str) -> Result<&[f64]> {
        let column = self.columns.iter().find(|column| column.name == name);
        Ok(&column.with_context(|| format!("there is no column {name:?}"))?.values)
    }

    /// Reads a result file.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        Self::from_table(&Table::read(path)?)
    }

    /// A column whose first cell is not made of numbers counts as text.
    pub fn from_table(table: &Table) -> Result<Self> {
        let (time_column, times) = table.times()?;
        let mut columns = Vec::new();
        for (column, name) in table.names().enumerate().filter(|(column, _)| *column != time_column)
        {
            let numbers = |row| -> Result<Option<Vec<f64>>> {
                Ok(table.numeric_text(row, column)?.split_whitespace().map(parse_number).collect())
            };
            let located = |row| move |problem| table.about_cell(row, column, problem);
            let all_empty = (0..times.len()).all(|row| table.text(row, column).is_empty());
            let first = if all_empty { None } else { numbers(0).map_err(located(0))? };
            let Some(width) = first.map(|numbers| numbers.len()) else {
                columns
                    .push(text_column(name, (0..times.len()).map(|row| table.text(row, column))));
                continue;
            };
            let shape = if width == 1 { Vec::new() } else { vec![width] };
            let first_new = columns.len();
            columns.extend(
                element_names(name, &shape)
                    .into_iter()
                    .map(|name| Column { name, ..Column::default() }),
            );
            for row in 0..times.len() {
                let values =
                    numbers(row).map_err(located(row))?.filter(|values| values.len() == width);
                let unlike = || {
                    located(row)(anyhow!("{:?} is not {width} number(s)", table.text(row, column)))
                };
                let values = values.ok_or_else(unlike)?;
                columns[first_new..]
                    .iter_mut()
                    .zip(values)
                    .for_each(|(it, value)| it.values.push(value));
            }
        }
        Ok(Self { times, columns })
    }
}

fn text_column<'a>(name: &str, cells: impl Iterator<Item = &'a str>) -> Column {
    let hash = |text| BuildHasherDefault::<DefaultHasher>::default().hash_one(text) as f64;
    Column { name: name.to_owned(), unit: None, values: cells.map(hash).collect(), is_text: true }
}
