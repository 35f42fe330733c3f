//! Reads a table from CSV, as people save it.

use super::interpolation::Points;
use crate::error::{Error, Result};

pub const MOST_BYTES: usize = 64 << 20;

/// How a table lies in its file.
#[derive(Clone, Copy)]
pub enum Layout {
    /// The columns with these names hold the points and the values.
    Columns([&'static str; 2]),
    /// The first column and the first row hold the points.
    Grid,
}

pub struct Numbers {
    x: Vec<f64>,
    y: Vec<f64>,
    values: Vec<f64>,
}

impl Numbers {
    pub fn points(&self) -> Points<'_> {
        Points { x: &self.x, y: &self.y, values: &self.values }
    }
}

/// A line that is not empty, less any empty cells at its end.
struct Line {
    number: u64,
    cells: Vec<String>,
}

/// What is wrong, and on which line.
type Parsed<T> = std::result::Result<T, (u64, String)>;

pub fn parse(name: &str, bytes: &[u8], layout: Layout) -> Result<Numbers> {
    let failure = |(line, problem)| Error::new(format_args!("{name}, line {line}: {problem}"));
    if bytes.len() > MOST_BYTES {
        return Err(Error::new(format_args!(
            "{name} is past the limit of {} MiB",
            MOST_BYTES >> 20
        )));
    }
    let text = String::from_utf8_lossy(bytes).replace("\r\n", "\n").replace('\r', "\n");
    if text.contains('\0') {
        return Err(failure((1, "this is not UTF-8 text; save it as CSV UTF-8".into())));
    }
    let table = TextTable::of(text.trim_start_matches('\u{feff}'));
    match layout {
        Layout::Columns(names) => table.columns(names),
        Layout::Grid => table.grid(),
    }
    .map_err(failure)
}

struct TextTable {
    lines: Vec<Line>,
    /// Whether a comma in a number is its decimal mark.
    decimal_comma: bool,
    /// A mark that this file may use for thousands as well as for decimals.
    doubtful_mark: Option<char>,
}

impl TextTable {
    fn of(text: &str) -> Self {
        let separator = separator_of(text);
        let mut reader = csv::ReaderBuilder::new();
        reader.has_headers(false).flexible(true).trim(csv::Trim::All);
        reader.delimiter(separator);

        let mut lines = Vec::new();
        // One line at a time, so that a stray quote in a title can't swallow the table.
        for (number, line) in (1..).zip(text.lines()) {
            let record =
                reader.buffer_capacity(256).from_reader(line.as_bytes()).into_records().next();
            let cells =
                record.iter().flatten().flatten().map(|cell| cell.trim_matches('"').to_owned());
            let mut cells: Vec<_> =
                cells.filter(|cell| separator != b' ' || !cell.is_empty()).collect();
            while cells.pop_if(|cell| cell.is_empty()).is_some() {}
            let is_comment =
                cells.first().is_some_and(|cell| cell.starts_with('#') && cell.len() > 1);
            if !cells.is_empty() && !is_comment {
                lines.push(Line { number, cells });
            }
        }
        let numbers = || lines.iter().flat_map(|line| &line.cells).filter(|cell| is_number(cell));
        let decimal_comma = separator != b',' && !numbers().any(|cell| cell.contains('.'));
        // Semicolons go with decimal commas, and the other separators with decimal points.
        let mark = if separator == b';' { '.' } else { ',' };
        let mut marked = numbers().filter(|cell| cell.contains(mark));
        let doubtful_mark = marked.all(|cell| could_group_thousands(cell, mark)).then_some(mark);
        Self { lines, decimal_comma, doubtful_mark }
    }

    fn number(&self, line: &Line, column: usize) -> Parsed<f64> {
        let cell = line.cells.get(column).map_or("", String::as_str);
        if self.doubtful_mark.is_some_and(|mark| could_group_thousands(cell, mark)) {
            let problem = format!(
                "{cell:?} may have decimals or thousands; write it with another number of decimals, or none"
            );
            return Err((line.number, problem));
        }
        let plain = cell.replace('\u{2212}', "-");
        let plain = if self.decimal_comma { plain.replace(',', ".") } else { plain };
        let problem = || match cell {
            "" => format!("column {} is empty", column + 1),
            _ => format!("{cell:?} in column {} is not a finite number", column + 1),
        };
        plain.parse().ok().filter(|it: &f64| it.is_finite()).ok_or_else(|| (line.number, problem()))
    }

    fn columns(&self, names: [&str; 2]) -> Parsed<Numbers> {
        let header = self.lines.iter().enumerate().find_map(|(index, line)| {
            let [x, y] = names.map(|name| line.cells.iter().position(|cell| is_named(cell, name)));
            Some((index, [x?, y?]))
        });
        let is_bare = |line: &Line| line.cells.len() == 2 && self.number(line, 0).is_ok();
        let (lines, columns, width) = match header {
            Some((index, columns)) => {
                let header = &self.lines[index];
                let count = |name| header.cells.iter().filter(|cell| is_named(cell, name)).count();
                if let Some(name) = names.into_iter().find(|name| count(name) > 1) {
                    return Err((header.number, format!("two columns are named {name:?}")));
                }
                (&self.lines[index + 1..], columns, header.cells.len())
            }
            None if self.lines.first().is_some_and(is_bare) => (&self.lines[..], [0, 1], 2),
            None => {
                let first = self.lines.first().map_or(1, |line| line.number);
                return Err((
                    first,
                    format!("no header has the columns {:?} and {:?}", names[0], names[1]),
                ));
            }
        };
        let mut numbers = Numbers { x: Vec::new(), y: Vec::new(), values: Vec::new() };
        for line in lines {
            check_width(line, width)?;
            numbers.x.push(self.number(line, columns[0])?);
            numbers.values.push(self.number(line, columns[1])?);
        }
        let line_of =
            |index: usize| lines.get(index).or(self.lines.last()).map_or(1, |it| it.number);
        if falls(&numbers.x, &line_of)? {
            numbers.x.reverse();
            numbers.values.reverse();
        }
        Ok(numbers)
    }

    fn grid(&self) -> Parsed<Numbers> {
        let has_points = |line: &Line| self.number(line, 1).is_ok() && line.cells.len() > 2;
        let first = self.lines.iter().position(has_points);
        let first =
            first.ok_or((1, "no row has a corner cell and two or more points".to_owned()))?;
        let (top, lines) = (&self.lines[first], &self.lines[first + 1..]);
        let row = |line: &Line| -> Parsed<Vec<f64>> {
            check_width(line, top.cells.len())?;
            (1..top.cells.len()).map(|column| self.number(line, column)).collect()
        };
        let mut x = lines.iter().map(|line| self.number(line, 0)).collect::<Parsed<Vec<_>>>()?;
        let (mut y, mut rows) = (row(top)?, lines.iter().map(row).collect::<Parsed<Vec<_>>>()?);
        if falls(&y, &|_| top.number)? {
            y.reverse();
            rows.iter_mut().for_each(|row| row.reverse());
        }
        if falls(&x, &|index| lines.get(index).unwrap_or(top).number)? {
            x.reverse();
            rows.reverse();
        }
        Ok(Numbers { x, y, values: rows.concat() })
    }
}

/// The first of the usual separators under which the most lines have two numbers.
fn separator_of(text: &str) -> u8 {
    let score = |&separator: &u8| {
        let has_two =
            |line: &&str| line.split(separator as char).filter(|cell| is_number(cell)).count() > 1;
        text.lines().filter(has_two).count()
    };
    b";\t|, ".iter().copied().rev().max_by_key(score).filter(|best| score(best) > 0).unwrap_or(b',')
}

/// With either decimal mark.
fn is_number(cell: &str) -> bool {
    cell.trim().trim_matches('"').replace(',', ".").replace('\u{2212}', "-").parse::<f64>().is_ok()
}

fn could_group_thousands(cell: &str, mark: char) -> bool {
    let are_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    cell.trim_start_matches('-').split_once(mark).is_some_and(|(head, tail)| {
        (1..=3).contains(&head.len())
            && !head.starts_with('0')
            && tail.len() == 3
            && are_digits(head)
            && are_digits(tail)
    })
}

fn is_named(cell: &str, name: &str) -> bool {
    cell.to_lowercase() == name.to_lowercase()
}

fn check_width(line: &Line, width: usize) -> Parsed<()> {
    let problem = || {
        let count = line.cells.len();
        format!(
            "there are {count} cells under a header of {width}; does a number hold a separator?"
        )
    };
    if line.cells.len() > width { Err((line.number, problem())) } else { Ok(()) }
}

/// Whether the points fall all the way. Else they must rise.
fn falls(points: &[f64], line_of: &dyn Fn(usize) -> u64) -> Parsed<bool> {
    let [first, .., last] = points else {
        return Err((line_of(0), "a table needs two or more points".into()));
    };
    let is_in_order =
        |pair: &[f64]| if last < first { pair[1] < pair[0] } else { pair[0] < pair[1] };
    match points.windows(2).position(|pair| !is_in_order(pair)) {
        None => Ok(last < first),
        Some(at) => {
            let problem = format!(
                "{} follows {}, but the points must all rise or all fall",
                points[at + 1],
                points[at]
            );
            Err((line_of(at + 1), problem))
        }
    }
}
