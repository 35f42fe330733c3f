//! Results in memory.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use csv_table::with_decimal_points;
use model_description::{array_name, element_names};
use serde::{Deserialize, Serialize};

use super::table::Table;
use super::units::split_unit;
use super::value::parse_number;

/// Scalar signals over time. Each element of an array is a column of its own.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Series {
    /// The time of each row.
    pub times: Vec<f64>,
    /// The signals.
    pub columns: Vec<Column>,
}

/// One scalar signal.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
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

/// For each column of `own`, that of `other` with its name. Letter case and a unit in the header
/// may differ. A matrix in one cell reads as `m[1]` to `m[9]`, so elements are also matched by
/// position.
pub(crate) fn counterparts<'a>(own: &Series, other: &'a Series) -> Vec<Option<&'a Column>> {
    let loosely = |name: &str| split_unit(name).map_or(name, |it| it.0).to_ascii_lowercase();
    let by = |key: &dyn Fn(&str) -> String| -> HashMap<_, _> {
        other.columns.iter().rev().map(|column| (key(&column.name), column)).collect()
    };
    let (exact, loose) = (by(&str::to_owned), by(&loosely));
    let named =
        |it: &Column| exact.get(&it.name).or_else(|| loose.get(&loosely(&it.name))).copied();
    let mut found: Vec<_> = own.columns.iter().map(named).collect();
    let others = arrays(other);
    for (array, elements) in arrays(own) {
        let Some(theirs) = others.get(&array).filter(|it| it.len() == elements.len()) else {
            continue;
        };
        let is_matrix =
            |series: &Series, elements: &[usize]| series.columns[elements[0]].name.contains(',');
        if is_matrix(own, &elements) != is_matrix(other, theirs) {
            elements.iter().zip(theirs).for_each(|(&at, &it)| found[at] = Some(&other.columns[it]));
        }
    }
    found
}

/// The columns of each array.
fn arrays(series: &Series) -> HashMap<String, Vec<usize>> {
    let mut arrays = HashMap::<_, Vec<_>>::new();
    for (index, column) in series.columns.iter().enumerate() {
        array_name(&column.name)
            .into_iter()
            .for_each(|array| arrays.entry(array).or_default().push(index));
    }
    arrays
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
