//! Finds where a table begins below titles and comments, and what separates its cells.

use crate::numbers::is_number;
use crate::records::Records;

/// How far down the header may be.
const MOST_TITLE_LINES: usize = 100;
const SEPARATORS: [char; 4] = [',', ';', '\t', '|'];

pub type IsHeader<'a> = dyn Fn(&[String]) -> bool + 'a;

pub struct Header<'a> {
    pub names: Vec<String>,
    pub line: usize,
    /// What follows it.
    pub records: Records<'a>,
}

/// The lines that fit before the numbers begin. NumPy writes its header as a comment, so comments
/// count if no other line fits.
pub fn candidates<'a>(text: &'a str, is_header: &IsHeader) -> Vec<Header<'a>> {
    let (mut records, mut plain, mut commented) = (Records::new(text), Vec::new(), Vec::new());
    let mut title_lines = 0;
    while !records.is_at_end() && title_lines <= MOST_TITLE_LINES {
        if plain.len() + commented.len() > 0 && starts_with_number(records.peek_line()) {
            break;
        }
        if records.skip_comment_mark() {
            commented.extend(read(&records, is_header).map(with_separator_of_rows));
        } else {
            plain.extend(read(&records, is_header));
            title_lines += 1;
        }
        records.skip_line();
    }
    if plain.is_empty() { commented } else { plain }
}

/// A header of empty names, if the first line that is no remark holds only numbers.
pub fn above_numbers(text: &str) -> Option<Header<'_>> {
    let mut records = Records::new(text);
    records.skip_remarks();
    let width;
    (records.separator, width) = separator_of_numbers(&records)?;
    Some(Header { names: vec![String::new(); width], line: records.line, records })
}

fn starts_with_number(line: &str) -> bool {
    let first = line.trim_start().split([',', ';', '\t', '|', ' ']).next().unwrap_or_default();
    is_number(first.trim_matches('"'))
}

/// The separator under which the next line is two or more numbers, and how many.
fn separator_of_numbers(records: &Records) -> Option<(char, usize)> {
    SEPARATORS.into_iter().chain([' ']).find_map(|separator| {
        let mut cells = records.peek_cells(separator)?;
        while cells.pop_if(|cell| cell.is_empty()).is_some() {}
        let are_numbers = cells.len() > 1 && cells.iter().all(|cell| is_number(cell));
        are_numbers.then_some((separator, cells.len()))
    })
}

/// NumPy's user types the header by hand, and often with another separator than the rows get.
fn with_separator_of_rows(mut header: Header) -> Header {
    let mut first_row = header.records.clone();
    first_row.skip_remarks();
    if let Some((separator, _)) =
        separator_of_numbers(&first_row).filter(|&(_, width)| width == header.names.len())
    {
        header.records.separator = separator;
    }
    header
}

/// The next line as a header, with whichever separator makes it one.
fn read<'a>(records: &Records<'a>, is_header: &IsHeader) -> Option<Header<'a>> {
    let with = |separator, least_names| {
        let mut names: Vec<String> = Vec::new();
        for cell in records.peek_cells(separator)? {
            match names.last_mut() {
                // It is the unit of the name before.
                Some(name) if separator == ' ' && cell.starts_with(['[', '(']) => {
                    name.extend([" ", &cell])
                }
                _ => names.push(cell),
            }
        }
        while names.pop_if(|name| name.is_empty()).is_some() {}
        let named = names.iter().filter(|name| !name.is_empty()).count();
        (named >= least_names && is_header(&names)).then(|| {
            let mut rest = records.clone();
            rest.separator = separator;
            rest.skip_line();
            Header { names, line: records.line, records: rest }
        })
    };
    let line = records.peek_line();
    let outside_brackets = || line.split(['[', ']']).step_by(2).flat_map(str::chars);
    let spaced = || with(' ', 2).filter(|_| !outside_brackets().any(|it| SEPARATORS.contains(&it)));
    let separated = SEPARATORS.into_iter().find_map(|separator| with(separator, 2));
    // pandas leaves its index unnamed.
    let indexed = || with(',', 1).filter(|it| it.names.len() > 1 && it.names[0].is_empty());
    separated.or_else(spaced).or_else(indexed).or_else(|| with(';', 1))
}
