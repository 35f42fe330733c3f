//! CSV files as people save them. Every file that the harness reads comes through here.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use csv::{ReaderBuilder, StringRecord, Trim};

use crate::result_file::unguard;

const MOST_BYTES: u64 = 1 << 30;
/// How far down the header may be.
const MOST_TITLE_LINES: usize = 100;
const SEPARATORS: [u8; 4] = *b",;\t|";

pub(crate) fn read_text(path: &Path) -> Result<String> {
    let file = File::open(path)?;
    let too_large = || format!("it is past the limit of {} GiB", MOST_BYTES >> 30);
    ensure!(file.metadata()?.len() <= MOST_BYTES, too_large());
    let mut bytes = Vec::new();
    ensure!(file.take(MOST_BYTES + 1).read_to_end(&mut bytes)? as u64 <= MOST_BYTES, too_large());
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    ensure!(!malformed, "it is not UTF-8 text; save it as UTF-8");
    Ok(text.into_owned())
}

/// A header and rows of text, which remember where in the file they were.
#[derive(Clone, Debug)]
pub struct Table {
    source: String,
    header: Row,
    rows: Vec<Row>,
    /// Whether `1,500` and `1.500` have a fraction, rather than perhaps a thousands separator.
    comma_is_decimal: bool,
    point_is_decimal: bool,
}

#[derive(Clone, Debug)]
struct Row {
    line: usize,
    cells: StringRecord,
}

impl Table {
    /// Reads a file that has a `time` column.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        Self::read_with(path.as_ref(), "the column \"time\"", &is_time)
    }

    /// Reads CSV text that has a `time` column.
    pub fn parse(text: &str) -> Result<Self> {
        Self::new("the table".into(), text, "the column \"time\"", &is_time)
    }

    /// The header is the first line with a cell that `is_name`.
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
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let (skipped, separator) = find_header(&text, is_name)
            .with_context(|| format!("{source}: found no header line with {sought}"))?;
        let body = &text[text.split_inclusive('\n').take(skipped).map(str::len).sum()..];
        let body = without_comment_mark(body)
            .replace(&format!("{} \"", separator as char), &format!("{}\"", separator as char));
        if body.matches('"').count() % 2 == 1 {
            let unpaired = body.lines().position(|line| line.matches('"').count() % 2 == 1);
            bail!("{source}, line {}: a quote is not closed", skipped + 1 + unpaired.unwrap_or(0));
        }
        let mut rows = Vec::new();
        for record in records(&body, separator) {
            let cells = record?;
            let position = cells.position().context("the reader tracks positions")?;
            // A record's position is that of the empty lines before it.
            let empty =
                body[position.byte() as usize..].bytes().take_while(|&it| it == b'\n').count();
            if cells.iter().any(|cell| !cell.is_empty()) {
                rows.push(Row { line: skipped + position.line() as usize + empty, cells });
            }
        }
        let mut header = rows.remove(0);
        let named = header.cells.iter().collect::<Vec<_>>().iter().rposition(|it| !it.is_empty());
        header.cells.truncate(named.map_or(0, |last| last + 1));

        let words = || rows.iter().flat_map(|row| &row.cells).flat_map(str::split_whitespace);
        let proves =
            |mark| words().any(|word| has_fraction(word, mark) && !may_be_thousands(word, mark));
        let (comma, point) = (proves(','), proves('.'));
        let european = separator == b';' && header.cells.len() > 1;
        let (comma_is_decimal, point_is_decimal) =
            (!point && (comma || european), !comma && (point || !european));
        let table = Self { source, header, rows, comma_is_decimal, point_is_decimal };
        table.check_shape()?;
        Ok(table)
    }

    fn check_shape(&self) -> Result<()> {
        let (source, width) = (&self.source, self.header.cells.len());
        ensure!(!self.rows.is_empty(), "{source} has no rows below its header");
        for Row { line, cells } in &self.rows {
            ensure!(
                cells.iter().skip(width).all(str::is_empty),
                "{source}, line {line}, column {}: more cells than the header has; with decimal \
                 commas, separate the cells by semicolons",
                width + 1
            );
        }
        for (column, name) in self.names().enumerate() {
            if name.is_empty() {
                return Err(self.about_column(column, anyhow!("the column has no name")));
            }
            if self.names().take(column).any(|earlier| earlier == name) {
                return Err(self.about_column(column, anyhow!("the name is there twice")));
            }
        }
        Ok(())
    }

    /// The names in the header.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.header.cells.iter().map(unguard)
    }

    /// The number of rows below the header, at least 1.
    pub fn row_count(&self) -> usize {
        self.rows.len()
    }

    /// A cell's text. A cell that a short row lacks is empty.
    pub fn text(&self, row: usize, column: usize) -> &str {
        unguard(self.rows[row].cells.get(column).unwrap_or_default())
    }

    /// A cell that must not be empty, with decimal points in its numbers.
    pub(crate) fn numeric_text(&self, row: usize, column: usize) -> Result<Cow<'_, str>> {
        let text = self.text(row, column);
        ensure!(!text.is_empty(), "the cell is empty");
        for word in text.split_whitespace() {
            for (mark, is_decimal) in [(',', self.comma_is_decimal), ('.', self.point_is_decimal)] {
                if !is_decimal && may_be_thousands(word, mark) {
                    let whole = word.replace(mark, "");
                    bail!("{word} is ambiguous here; write {whole}, or {word}0 for the fraction");
                }
            }
        }
        Ok(with_decimal_points(text))
    }

    /// The index of the time column, and its values, which never decrease.
    pub(crate) fn times(&self) -> Result<(usize, Vec<f64>)> {
        let exact = self.names().position(|name| name == "time");
        let column = exact.or(self.names().position(is_time)).context("there is no time column")?;
        let mut times: Vec<f64> = Vec::new();
        for row in 0..self.row_count() {
            let time = self.numeric_text(row, column).and_then(|text| {
                let time = text.parse().ok().filter(|time: &f64| time.is_finite());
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
        self.about(self.rows[row].line, column, problem)
    }

    pub(crate) fn about_column(&self, column: usize, problem: anyhow::Error) -> anyhow::Error {
        self.about(self.header.line, column, problem)
    }

    fn about(&self, line: usize, column: usize, problem: anyhow::Error) -> anyhow::Error {
        let name = &self.header.cells[column];
        problem.context(format!("{}, line {line}, column {} ({name})", self.source, column + 1))
    }
}

fn is_time(name: &str) -> bool {
    name.eq_ignore_ascii_case("time")
}

fn records(text: &str, separator: u8) -> impl Iterator<Item = csv::Result<StringRecord>> {
    let mut builder = ReaderBuilder::new();
    builder.has_headers(false).flexible(true).delimiter(separator).trim(Trim::All);
    builder.from_reader(text.as_bytes()).into_records().map(move |record| {
        let mut record = record?;
        if separator == b' ' {
            // Columns that are lined up have several spaces between them.
            let position = record.position().cloned();
            record = record.iter().filter(|cell| !cell.is_empty()).collect();
            record.set_position(position);
        }
        Ok(record)
    })
}

/// The number of lines above the header, and its separator. A title may have a name in it too, so
/// the header is the last line that fits before the numbers begin.
fn find_header(text: &str, is_name: &dyn Fn(&str) -> bool) -> Option<(usize, u8)> {
    let separator_of = |line: &str| {
        let fits = |separator, least_cells| {
            let cells =
                records(without_comment_mark(line), separator).flatten().next().unwrap_or_default();
            cells.iter().filter(|it| !it.is_empty()).count() >= least_cells
                && cells.iter().any(is_name)
        };
        let outside_brackets = || line.split(['[', ']']).step_by(2).flat_map(str::bytes);
        let spaced = || !outside_brackets().any(|it| SEPARATORS.contains(&it)) && fits(b' ', 2);
        let separated = SEPARATORS.into_iter().find(|&separator| fits(separator, 2));
        separated.or_else(|| spaced().then_some(b' ')).or_else(|| fits(b';', 1).then_some(b';'))
    };
    let mut header = None;
    for (index, line) in text.lines().take(MOST_TITLE_LINES + 1).enumerate() {
        let first_cell =
            line.trim_start().split([',', ';', '\t', '|', ' ']).next().unwrap_or_default();
        if header.is_some() && first_cell.parse::<f64>().is_ok() {
            break;
        }
        header = separator_of(line).map(|separator| (index, separator)).or(header);
    }
    header
}

/// NumPy writes its header as a comment.
fn without_comment_mark(header: &str) -> &str {
    header.strip_prefix('#').unwrap_or(header)
}

pub(crate) fn with_decimal_points(text: &str) -> Cow<'_, str> {
    if text.contains([',', '−']) {
        text.replace(',', ".").replace('−', "-").into()
    } else {
        text.into()
    }
}

fn has_fraction(word: &str, mark: char) -> bool {
    word.contains(mark) && word.replace(mark, ".").parse::<f64>().is_ok()
}

/// Whether a number has the shape of `1,500`.
fn may_be_thousands(word: &str, mark: char) -> bool {
    let Some((head, tail)) = word.trim_start_matches(['-', '+']).split_once(mark) else {
        return false;
    };
    let digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    (1..=3).contains(&head.len())
        && tail.len() == 3
        && !head.starts_with('0')
        && digits(head)
        && digits(tail)
}
