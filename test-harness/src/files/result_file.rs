//! Writes CSV as it is produced.

use std::fmt::Write as _;
use std::io::{BufWriter, Write};

use anyhow::Result;

use super::value::Value;

/// What a spreadsheet would take for the start of a formula.
const FORMULA_STARTS: [char; 6] = ['=', '+', '-', '@', '\t', '\r'];

/// Writes rows of values at full precision. An array is one cell, with spaces between its values.
///
/// The destination is only ever handed whole rows.
pub struct ResultWriter<W: Write> {
    writer: BufWriter<W>,
    row: String,
}

impl<W: Write> ResultWriter<W> {
    /// Writes the header.
    pub fn new<'a>(destination: W, names: impl IntoIterator<Item = &'a str>) -> Result<Self> {
        let mut writer = Self::appending(destination);
        for name in names {
            writer.row.push_str(name);
            writer.protect_text(writer.row.len() - name.len(), unguard_name);
            writer.row.push(',');
        }
        writer.end_row()?;
        Ok(writer)
    }

    /// Adds rows to a file that has its header already.
    pub fn appending(destination: W) -> Self {
        Self { writer: BufWriter::new(destination), row: String::new() }
    }

    /// Writes a row. Text that a spreadsheet would run as a formula gets an apostrophe in front.
    pub fn row<'a>(&mut self, cells: impl IntoIterator<Item = &'a [Value]>) -> Result<()> {
        for values in cells {
            let start = self.row.len();
            for (index, value) in values.iter().enumerate() {
                self.row.push_str(if index == 0 { "" } else { " " });
                write!(self.row, "{value}")?;
            }
            if matches!(values, [Value::Text(_), ..]) {
                self.protect_text(start, unguard);
            }
            self.row.push(',');
        }
        self.end_row()
    }

    /// Passes on the rows so far.
    pub fn flush(&mut self) -> Result<()> {
        Ok(self.writer.flush()?)
    }

    /// Guards and quotes the end of the row, so that `read_back` gives it as it is.
    fn protect_text(&mut self, start: usize, read_back: fn(&str) -> &str) {
        let mut text = self.row.split_off(start);
        if text.starts_with(FORMULA_STARTS) || read_back(&text) != text {
            text.insert(0, '\'');
        }
        let may_be_comment = start == 0 && text.starts_with(['#', '%', '/']);
        if text.contains([',', '"', '\n', '\r']) || text.trim() != text || may_be_comment {
            text = format!("\"{}\"", text.replace('"', "\"\""));
        }
        self.row.push_str(&text);
    }

    fn end_row(&mut self) -> Result<()> {
        self.row.pop();
        self.row.push_str(if self.row.is_empty() { "\"\"\n" } else { "\n" });
        let written = self.writer.write_all(self.row.as_bytes());
        self.row.clear();
        Ok(written?)
    }
}

/// Takes off the apostrophe that [`ResultWriter::row`] puts on.
pub(super) fn unguard(cell: &str) -> &str {
    let is_guarded = |rest: &&str| rest.starts_with(FORMULA_STARTS) || rest.starts_with('\'');
    cell.strip_prefix('\'').filter(is_guarded).unwrap_or(cell)
}

/// The same for a name. Modelica's quoted ones, such as `'-x'`, have their apostrophes in pairs.
pub(super) fn unguard_name(name: &str) -> &str {
    let apostrophes = name.matches('\'').count() - name.matches("\\'").count();
    if apostrophes.is_multiple_of(2) { name } else { unguard(name) }
}
