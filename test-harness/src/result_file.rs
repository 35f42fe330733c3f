//! Writes CSV as it is produced.

use std::fmt::Write as _;
use std::io::Write;

use anyhow::Result;

use crate::Value;

/// What a spreadsheet would take for the start of a formula, and the mark that prevents it.
const FORMULA_STARTS: [char; 7] = ['=', '+', '-', '@', '\t', '\r', '\''];

/// Writes rows of values at full precision. An array is one cell, with spaces between its values.
pub struct ResultWriter<W: Write> {
    writer: csv::Writer<W>,
    cell: String,
}

impl<W: Write> ResultWriter<W> {
    /// Writes the header.
    pub fn new<'a>(destination: W, names: impl IntoIterator<Item = &'a str>) -> Result<Self> {
        let mut writer = Self::appending(destination);
        let names: Vec<_> = names.into_iter().map(|name| [Value::Text(name.to_owned())]).collect();
        writer.row(names.iter().map(|name| &name[..]))?;
        Ok(writer)
    }

    /// Adds rows to a file that has its header already.
    pub fn appending(destination: W) -> Self {
        Self { writer: csv::Writer::from_writer(destination), cell: String::new() }
    }

    /// Writes a row. Text that a spreadsheet would run as a formula gets an apostrophe in front.
    pub fn row<'a>(&mut self, cells: impl IntoIterator<Item = &'a [Value]>) -> Result<()> {
        for values in cells {
            self.cell.clear();
            if matches!(values, [Value::Text(text), ..] if text.starts_with(FORMULA_STARTS)) {
                self.cell.push('\'');
            }
            for (index, value) in values.iter().enumerate() {
                self.cell.push_str(if index == 0 { "" } else { " " });
                write!(self.cell, "{value}")?;
            }
            self.writer.write_field(&self.cell)?;
        }
        Ok(self.writer.write_record(None::<&[u8]>)?)
    }

    /// Passes on the rows so far.
    pub fn flush(&mut self) -> Result<()> {
        Ok(self.writer.flush()?)
    }
}

/// Takes off the apostrophe that [`ResultWriter::row`] puts on.
pub(crate) fn unguard(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|rest| rest.starts_with(FORMULA_STARTS)).unwrap_or(cell)
}
