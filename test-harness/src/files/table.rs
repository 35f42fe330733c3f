//! CSV files as people save them. Every table that the harness reads comes through here.

use std::borrow::Cow;
use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};

use super::header::{self, Header};
use super::numbers::DecimalMarks;
use super::records::Records;
use super::result_file::{unguard, unguard_name};
use super::text::{MOST_BYTES, read_text};
use super::units::time_unit;

/// A header and rows of text, which remember where in the file they were. Clones share their text.
#[derive(Clone, Debug)]
pub struct Table {
    source: String,
    names: Arc<[String]>,
    header_line: usize,
    /// 1 if the file starts with a column of row numbers, which is left out.
    index_columns: usize,
    cells: Arc<Cells>,
    marks: DecimalMarks,
}

/// All cells in one string, so that a table takes little more memory than its file.
#[derive(Debug, Default)]
struct Cells {
    text: String,
    ends: Vec<u32>,
    rows: Vec<Row>,
}

#[derive(Debug)]
struct Row {
    line: u32,
    first_cell: u32,
}

impl Cells {
    fn at(&self, index: usize) -> &str {
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.text[start as usize..self.ends[index] as usize]
    }

    fn push_row(&mut self, line: usize, cells: &[Cow<str>]) {
        self.rows.push(Row { line: line as u32, first_cell: self.ends.len() as u32 });
        for cell in cells {
            self.text.push_str(cell);
            self.ends.push(self.text.len() as u32);
        }
    }
}

impl Table {
    /// Reads a file that has a `time` column.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        Self::read_with(path.as_ref(), "the column \"time\"", &is_time)
    }

    /// Reads CSV text that has a `time` column.
    pub fn parse(text: &str) -> Result<Self> {
        ensure!(text.len() as u64 <= MOST_BYTES, "the table is past the limit of 1 GiB");
        Self::new("the table".into(), text, "the column \"time\"", &is_time)
    }

    /// The header is a line with a cell that `is_name`.
    pub(crate) fn read_with(
        path: &Path,
        sought: &str,
        is_name: &dyn Fn(&str) -> bool,
    ) -> Result<Self> {
        let text = read_text(path).with_context(|| format!("can't read {}", path.display()))?;
        Self::new(path.display().to_string(), &text, sought, is_name)
    }

    fn new(
        source: String,
        text: &str,
        sought: &str,
        is_name: &dyn Fn(&str) -> bool,
    ) -> Result<Self> {
        let Header { mut names, line: header_line, records } = header::find(text, is_name)
            .with_context(|| format!("{source}: found no header line with {sought}"))?;
        names.truncate(names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1));
        if has_unnamed_row_numbers(records.clone(), names.len()) {
            names.insert(0, String::new());
        }
        let is_european = records.separator == ';' && names.len() > 1;
        let index_columns = usize::from(names[0].is_empty() || names[0] == "Unnamed: 0");
        let cells =
            read_rows(records, &names, index_columns).map_err(|it| anyhow!("{source}, {it}"))?;
        ensure!(!cells.rows.is_empty(), "{source} has no rows below its header");

        let marks =
            DecimalMarks::of((0..cells.ends.len()).map(|index| cells.at(index)), is_european);
        let names =
            names[index_columns..].iter().map(|name| unguard_name(name).to_owned()).collect();
        let table = Self { source, names, header_line, index_columns, cells: cells.into(), marks };
        table.check_names()?;
        Ok(table)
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
        self.names.iter().map(String::as_str)
    }

    /// The number of rows below the header, at least 1.
    pub fn row_count(&self) -> usize {
        self.cells.rows.len()
    }

    /// A cell's text. A cell that a short row lacks is empty.
    pub fn text(&self, row: usize, column: usize) -> &str {
        self.cell(row, column).unwrap_or_default()
    }

    pub(crate) fn cell(&self, row: usize, column: usize) -> Option<&str> {
        let Cells { ends, rows, .. } = &*self.cells;
        let index = rows[row].first_cell as usize + column;
        let end = rows.get(row + 1).map_or(ends.len(), |next| next.first_cell as usize);
        (index < end).then(|| unguard(self.cells.at(index)))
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
        let text = self.text(row, column).trim();
        ensure!(!text.is_empty(), "the cell is empty");
        self.marks.resolve(text)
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

    pub(crate) fn about_cell(
        &self,
        row: usize,
        column: usize,
        problem: anyhow::Error,
    ) -> anyhow::Error {
        self.about(self.cells.rows[row].line as usize, column, problem)
    }

    pub(crate) fn about_column(&self, column: usize, problem: anyhow::Error) -> anyhow::Error {
        self.about(self.header_line, column, problem)
    }

    fn about(&self, line: usize, column: usize, problem: anyhow::Error) -> anyhow::Error {
        let (name, number) = (&self.names[column], self.index_columns + column + 1);
        problem.context(format!("{}, line {line}, column {number} ({name})", self.source))
    }
}

fn is_time(name: &str) -> bool {
    time_unit(name).is_some()
}

/// R's `write.table` numbers the rows in quotes, and gives that column no cell in the header.
fn has_unnamed_row_numbers(mut records: Records, width: usize) -> bool {
    let mut cells = Vec::new();
    let starts_so = records.peek_line().starts_with("\"1\"") && records.read(&mut cells).is_ok();
    starts_so
        && cells.len() == width + 1
        && !cells[width].is_empty()
        && !records.peek_line().starts_with(|it| it != '"')
}

fn read_rows(mut records: Records, names: &[String], index_columns: usize) -> Result<Cells> {
    let (mut cells, mut record) = (Cells::default(), Vec::new());
    while !records.is_at_end() {
        if records.skip_comment_mark() {
            records.skip_line();
            continue;
        }
        let line = records.line;
        records.read(&mut record).map_err(|problem| anyhow!("line {line}: {problem}"))?;
        let (kept, extra) = record.split_at(names.len().min(record.len()));
        ensure!(
            extra.iter().all(|cell| cell.is_empty()),
            "line {line}, column {}: more cells than the header has; with decimal commas, separate \
             the cells by semicolons",
            names.len() + 1
        );
        // Files that were joined have the header again.
        let is_header = kept.iter().map(|cell| cell.trim_start_matches('\u{feff}')).eq(names);
        if !is_header && kept.iter().any(|cell| !cell.is_empty()) {
            cells.push_row(line, &kept[index_columns..]);
        }
    }
    Ok(cells)
}
