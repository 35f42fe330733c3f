//! A header and its rows.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::header::{self, Header};
use crate::numbers::{DecimalMarks, is_number};
use crate::records::Records;

const NOT_TEXT: &str = "the file is not UTF-8 text; save it as UTF-8";

/// Rows of text, which remember where in the file they were. The text must be under 4 GiB.
#[derive(Debug, Serialize, Deserialize)]
pub struct Table {
    source: String,
    names: Vec<String>,
    header_line: usize,
    /// 1 if the file starts with a column of row numbers, which is left out.
    index_columns: usize,
    cells: Cells,
    marks: DecimalMarks,
}

/// All cells in one string, so that a table takes little more memory than its file.
#[derive(Debug, Default, Serialize, Deserialize)]
struct Cells {
    text: String,
    ends: Vec<u32>,
    rows: Vec<Row>,
}

#[derive(Debug, Serialize, Deserialize)]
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
    /// A table under a line of names, if a line `is_header`. A title may have a name in it too, so it
    /// is the last such line before the numbers begin. Errors start with `source`.
    pub fn named(
        source: &str,
        text: &str,
        is_header: &dyn Fn(&[String]) -> bool,
    ) -> Option<Result<Self>> {
        let mut header = header::candidates(text, is_header).pop()?;
        if has_unnamed_row_numbers(header.records.clone(), header.names.len()) {
            header.names.insert(0, String::new());
        }
        let has_index = ["", "Unnamed: 0"].contains(&header.names[0].as_str());
        Some(Self::below(source, header, has_index.into()))
    }

    /// A table of numbers alone, if the text is one.
    pub fn unnamed(source: &str, text: &str) -> Option<Result<Self>> {
        Some(Self::below(source, header::above_numbers(text)?, 0))
    }

    /// A table whose first row is a corner cell and two or more numbers, if there is such a row.
    pub fn grid(source: &str, text: &str) -> Option<Result<Self>> {
        let is_top =
            |cells: &[String]| cells.len() > 2 && cells[1..].iter().all(|it| is_number(it));
        let under_a_name =
            header::candidates(text, &|cells| is_top(cells) && !is_number(&cells[0]));
        let mut top = under_a_name.into_iter().chain(header::candidates(text, &is_top)).next()?;
        let (width, line) = (top.names.len(), top.line);
        let first_row = std::mem::replace(&mut top.names, vec![String::new(); width]);
        let mut cells = Cells::default();
        cells.push_row(line, &first_row.into_iter().map(Cow::Owned).collect::<Vec<_>>());
        Some(Self::with_rows(source, top, 0, cells))
    }

    /// Why a text may have no header, as the end of a sentence that says so.
    pub fn why_headless(text: &str) -> String {
        if text.contains(['\0', '\u{fffd}']) { format!("; {NOT_TEXT}") } else { String::new() }
    }

    fn below(source: &str, header: Header, index_columns: usize) -> Result<Self> {
        Self::with_rows(source, header, index_columns, Cells::default())
    }

    fn with_rows(
        source: &str,
        header: Header,
        index_columns: usize,
        mut cells: Cells,
    ) -> Result<Self> {
        let Header { mut names, line: header_line, records } = header;
        let is_european = records.separator == ';' && names.len() > 1;
        read_rows(records, &names, index_columns, &mut cells)
            .map_err(|it| format!("{source}, {it}"))?;
        if cells.rows.is_empty() {
            return Err(format!("{source} has no rows below its header"));
        }
        let marks =
            DecimalMarks::of((0..cells.ends.len()).map(|index| cells.at(index)), is_european);
        names.drain(..index_columns);
        Ok(Self { source: source.into(), names, header_line, index_columns, cells, marks })
    }

    /// One for each column. Without a header they are empty.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The number of rows below the header, at least 1.
    pub fn row_count(&self) -> usize {
        self.cells.rows.len()
    }

    /// A cell's text, unless its row is too short.
    pub fn cell(&self, row: usize, column: usize) -> Option<&str> {
        let Cells { ends, rows, .. } = &self.cells;
        let index = rows[row].first_cell as usize + column;
        let end = rows.get(row + 1).map_or(ends.len(), |next| next.first_cell as usize);
        (index < end).then(|| self.cells.at(index))
    }

    /// A cell's text, unless some of it could not be decoded.
    pub fn whole_cell(&self, row: usize, column: usize) -> Result<Option<&str>> {
        match self.cell(row, column) {
            Some(text) if text.contains('\u{fffd}') => Err(NOT_TEXT.into()),
            cell => Ok(cell),
        }
    }

    /// A cell that must not be empty, with decimal points in its numbers.
    pub fn numeric_text(&self, row: usize, column: usize) -> Result<Cow<'_, str>> {
        match self.whole_cell(row, column)?.unwrap_or_default().trim() {
            "" => Err("the cell is empty".into()),
            // A result file guards text that starts with a sign.
            text => self.marks.resolve(
                text.strip_prefix('\'').filter(|it| it.starts_with(['-', '+'])).unwrap_or(text),
            ),
        }
    }

    /// A cell that must be one finite number. The error has its place.
    pub fn number(&self, row: usize, column: usize) -> Result<f64> {
        let number = self.numeric_text(row, column).and_then(|text| {
            let number = text.parse().ok().filter(|it: &f64| it.is_finite());
            number.ok_or_else(|| format!("{text:?} is no finite number"))
        });
        number.map_err(|problem| format!("{}: {problem}", self.place_of_cell(row, column)))
    }

    /// The file, the line and the column, for a message.
    pub fn place_of_cell(&self, row: usize, column: usize) -> String {
        self.place(self.cells.rows[row].line as usize, column)
    }

    /// The same for a column's name.
    pub fn place_of_name(&self, column: usize) -> String {
        self.place(self.header_line, column)
    }

    fn place(&self, line: usize, column: usize) -> String {
        let name = match self.names[column].as_str() {
            "" => String::new(),
            name if name.contains('\u{fffd}') => format!(" ({name}; {NOT_TEXT})"),
            name => format!(" ({name})"),
        };
        format!("{}, line {line}, column {}{name}", self.source, self.index_columns + column + 1)
    }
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

fn read_rows(
    mut records: Records,
    names: &[String],
    index_columns: usize,
    cells: &mut Cells,
) -> Result<()> {
    let mut record = Vec::new();
    while !records.is_at_end() {
        if records.skip_comment_mark() {
            records.skip_line();
            continue;
        }
        let line = records.line;
        records.read(&mut record).map_err(|problem| format!("line {line}: {problem}"))?;
        let (kept, extra) = record.split_at(names.len().min(record.len()));
        if extra.iter().any(|cell| !cell.is_empty()) {
            return Err(format!(
                "line {line}, column {}: more cells than the header has; with decimal commas, separate \
                 the cells by semicolons",
                names.len() + 1
            ));
        }
        // Files that were joined have the header again.
        let is_header = kept.iter().map(|cell| cell.trim_start_matches('\u{feff}')).eq(names);
        if !is_header && kept.iter().any(|cell| !cell.is_empty()) {
            cells.push_row(line, &kept[index_columns..]);
        }
    }
    Ok(())
}
