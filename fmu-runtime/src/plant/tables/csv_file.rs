//! A table's points and values, from its CSV file.

use csv_table::Table;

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

pub fn parse(name: &str, bytes: &[u8], layout: Layout) -> Result<Numbers> {
    let numbers = match layout {
        _ if bytes.len() > MOST_BYTES => {
            Err(format!("{name} is past the limit of {} MiB", MOST_BYTES >> 20))
        }
        Layout::Columns(names) => columns(name, &csv_table::decode(bytes), names),
        Layout::Grid => grid(name, &csv_table::decode(bytes)),
    };
    numbers.map_err(|problem| Error::new(format_args!("{problem}")))
}

fn columns(source: &str, text: &str, names: [&str; 2]) -> csv_table::Result<Numbers> {
    let (table, [points, values]) = find_columns(source, text, names)?;
    let column = |column| -> csv_table::Result<Vec<f64>> {
        (0..table.row_count()).map(|row| table.number(row, column)).collect()
    };
    let mut numbers = Numbers { x: column(points)?, y: Vec::new(), values: column(values)? };
    if falls(&numbers.x, &|row| table.place_of_cell(row, points))? {
        numbers.x.reverse();
        numbers.values.reverse();
    }
    Ok(numbers)
}

/// The table, and which of its columns have the two names.
fn find_columns(
    source: &str,
    text: &str,
    names: [&str; 2],
) -> csv_table::Result<(Table, [usize; 2])> {
    let is_named = |cell: &String, name: &str| cell.to_lowercase() == name.to_lowercase();
    let has_both =
        |cells: &[String]| names.iter().all(|name| cells.iter().any(|it| is_named(it, name)));
    // Numbers under a comment such as `# voltage soc` are not taken in the usual order.
    let is_swapped = |cells: &[String]| matches!(cells, [first, second] if is_named(first, names[1]) || is_named(second, names[0]));
    let headless = || {
        let ([x, y], why) = (names, Table::why_headless(text));
        format!("{source}: no header has the columns {x:?} and {y:?}{why}")
    };
    let Some(table) = Table::named(source, text, &has_both) else {
        let bare = Table::unnamed(source, text)
            .filter(|_| Table::named(source, text, &is_swapped).is_none());
        let bare = bare.transpose()?.filter(|table| table.names().len() == 2);
        return Ok((bare.ok_or_else(headless)?, [0, 1]));
    };
    let (table, mut columns) = (table?, [0; 2]);
    for (column, name) in columns.iter_mut().zip(names) {
        let mut found = (0..table.names().len()).filter(|&at| is_named(&table.names()[at], name));
        *column = found.next().ok_or_else(headless)?;
        if let Some(second) = found.next() {
            return Err(format!("{}: the name is there twice", table.place_of_name(second)));
        }
    }
    Ok((table, columns))
}

fn grid(source: &str, text: &str) -> csv_table::Result<Numbers> {
    let table = Table::grid(source, text).ok_or_else(|| {
        format!(
            "{source}: no row has a corner cell and two or more points{}",
            Table::why_headless(text)
        )
    })??;
    let row = |row| -> csv_table::Result<Vec<f64>> {
        (1..table.names().len()).map(|column| table.number(row, column)).collect()
    };
    let (mut x, mut y, mut rows) = (Vec::new(), row(0)?, Vec::new());
    for index in 1..table.row_count() {
        x.push(table.number(index, 0)?);
        rows.push(row(index)?);
    }
    if falls(&y, &|index| table.place_of_cell(0, index + 1))? {
        y.reverse();
        rows.iter_mut().for_each(|row| row.reverse());
    }
    if falls(&x, &|index| table.place_of_cell((index + 1).min(x.len()), 0))? {
        x.reverse();
        rows.reverse();
    }
    Ok(Numbers { x, y, values: rows.concat() })
}

/// Whether the points fall all the way. Else they must rise.
fn falls(points: &[f64], place_of: &dyn Fn(usize) -> String) -> csv_table::Result<bool> {
    let [first, .., last] = points else {
        return Err(format!("{}: a table needs two or more points", place_of(0)));
    };
    let is_in_order =
        |pair: &[f64]| if last < first { pair[1] < pair[0] } else { pair[0] < pair[1] };
    match points.windows(2).position(|pair| !is_in_order(pair)) {
        None => Ok(last < first),
        Some(at) => Err(format!(
            "{}: {} follows {}, but the points must all rise or all fall",
            place_of(at + 1),
            points[at + 1],
            points[at]
        )),
    }
}
