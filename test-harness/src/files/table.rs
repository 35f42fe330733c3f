//! The CSV files that the harness reads: inputs, logs, parameter sets and results.

use std::borrow::Cow;
use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Error, Result, anyhow, ensure};
use serde::{Deserialize, Serialize};

use super::result_file::{unguard, unguard_name};
use super::text::{MOST_BYTES, read_bytes};
use super::units::time_unit;

/// A header and rows of text, which remember where in the file they were. Clones share their text.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Table(Arc<csv_table::Table>);

impl Table {
    /// Reads a file that has a `time` column.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        Self::read_with(path.as_ref(), "the column \"time\"", &is_time)
    }

    /// Reads CSV text that has a `time` column.
    pub fn parse(text: &str) -> Result<Self> {
        ensure!(text.len() as u64 <= MOST_BYTES, "the table is past the limit of 1 GiB");
        Self::new("the table", text, "the column \"time\"", &is_time)
    }

    /// The header is a line with a cell that `is_name`.
    pub(crate) fn read_with(
        path: &Path,
        sought: &str,
        is_name: &dyn Fn(&str) -> bool,
    ) -> Result<Self> {
        let bytes = read_bytes(path).with_context(|| format!("can't read {}", path.display()))?;
        Self::new(&path.to_string_lossy(), &csv_table::decode(&bytes), sought, is_name)
    }

    fn new(source: &str, text: &str, sought: &str, is_name: &dyn Fn(&str) -> bool) -> Result<Self> {
        let table =
            csv_table::Table::named(source, text, &|names| names.iter().any(|it| is_name(it)));
        let table = table.with_context(|| {
            format!(
                "{source}: found no header line with {sought}{}",
                csv_table::Table::why_headless(text)
            )
        })?;
        let table = Self(table.map_err(Error::msg)?.into());
        table.check_names().map(|()| table)
    }

    fn check_names(&self) -> Result<()> {
        let mut seen = HashSet::new();
        for (column, name) in self.names().enumerate() {
            ensure!(!name.is_empty(), self.about_column(column, anyhow!("the column has no name")));
            ensure!(
                seen.insert(name),
                self.about_column(column, anyhow!("the name is there twice"))
            );
        }
        Ok(())
    }

    /// The names in the header.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.names().iter().map(|name| unguard_name(name))
    }

    /// The number of rows below the header, at least 1.
    pub fn row_count(&self) -> usize {
        self.0.row_count()
    }

    /// A cell's text. A cell that a short row lacks is empty.
    pub fn text(&self, row: usize, column: usize) -> &str {
        self.0.cell(row, column).map_or("", unguard)
    }

    /// A cell's text as a variable's value, unless its row is too short.
    pub(crate) fn cell(&self, row: usize, column: usize) -> Result<Option<&str>> {
        Ok(self.0.whole_cell(row, column).map_err(Error::msg)?.map(unguard))
    }

    /// Whether a logger had no value for a cell.
    pub(crate) fn is_gap(&self, row: usize, column: usize) -> bool {
        let text = self.text(row, column).trim();
        ["", "nan", "-nan", "na", "n/a", "#n/a", "null", "none", "-"]
            .iter()
            .any(|gap| gap.eq_ignore_ascii_case(text))
    }

    /// A cell that must not be empty, with decimal points in its numbers.
    pub(crate) fn numeric_text(&self, row: usize, column: usize) -> Result<Cow<'_, str>> {
        self.0.numeric_text(row, column).map_err(Error::msg)
    }

    /// The index of the time column, and its values in seconds, which never decrease.
    pub(crate) fn times(&self) -> Result<(usize, Vec<f64>)> {
        let columns =
            self.names().enumerate().filter_map(|(at, name)| Some((at, name, time_unit(name)?)));
        let plainest =
            columns.min_by_key(|(_, name, _)| (*name != "time", name.len() > "time".len()));
        let (column, _, to_seconds) = plainest.context("there is no time column")?;
        let mut times: Vec<f64> = Vec::with_capacity(self.row_count());
        for row in 0..self.row_count() {
            let time = self.numeric_text(row, column).and_then(|text| {
                let time =
                    text.parse().ok().map(|it| to_seconds.apply(it)).filter(|it| it.is_finite());
                let time = time.with_context(|| format!("{text:?} is no time"))?;
                let before = times.last().copied().unwrap_or(time);
                ensure!(time >= before, "time runs backwards, from {before} to {time}");
                Ok(time)
            });
            times.push(time.map_err(|problem| self.about_cell(row, column, problem))?);
        }
        Ok((column, times))
    }

    pub(crate) fn about_cell(&self, row: usize, column: usize, problem: Error) -> Error {
        problem.context(self.0.place_of_cell(row, column))
    }

    pub(crate) fn about_column(&self, column: usize, problem: Error) -> Error {
        problem.context(self.0.place_of_name(column))
    }
}

fn is_time(name: &str) -> bool {
    time_unit(name).is_some()
}
