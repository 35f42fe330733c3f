//! Results in memory.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use model_description::{VariableType, element_names};

use crate::table::with_decimal_points;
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

    /// A column that has anything but numbers in it counts as text.
    pub fn from_table(table: &Table) -> Result<Self> {
        let (time_column, times) = table.times()?;
        let mut columns = Vec::new();
        for (column, name) in table.names().enumerate().filter(|(column, _)| *column != time_column)
        {
            let texts = || (0..times.len()).map(|row| table.text(row, column));
            let is_number = |word: &str| parse_number(&with_decimal_points(word)).is_some();
            let mut words = texts().flat_map(str::split_whitespace).peekable();
            if words.peek().is_some() && words.all(is_number) {
                columns.extend(numeric_columns(table, column, name)?);
            } else {
                columns.push(text_column(name, texts()));
            }
        }
        Ok(Self { times, columns })
    }
}

/// One column for each value in the cells.
fn numeric_columns(table: &Table, column: usize, name: &str) -> Result<Vec<Column>> {
    let width = table.text(0, column).split_whitespace().count();
    let shape = if width == 1 { Vec::new() } else { vec![width] };
    let names = element_names(name, &shape).into_iter();
    let mut columns: Vec<_> = names.map(|name| Column { name, ..Column::default() }).collect();
    for row in 0..table.row_count() {
        let mut read = || {
            let text = table.numeric_text(row, column)?;
            let values: Vec<_> = text.split_whitespace().filter_map(parse_number).collect();
            ensure!(
                values.len() == width,
                "the cell has {} values, the first has {width}",
                values.len()
            );
            columns.iter_mut().zip(values).for_each(|(column, value)| column.values.push(value));
            Ok(())
        };
        read().map_err(|problem| table.about_cell(row, column, problem))?;
    }
    Ok(columns)
}

fn text_column<'a>(name: &str, cells: impl Iterator<Item = &'a str>) -> Column {
    let hash = |text| BuildHasherDefault::<DefaultHasher>::default().hash_one(text) as f64;
    Column { name: name.to_owned(), unit: None, values: cells.map(hash).collect(), is_text: true }
}
