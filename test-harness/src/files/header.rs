//! Finds a table's header below titles and comments.

use super::numbers::with_decimal_points;
use super::records::Records;

/// How far down the header may be.
const MOST_TITLE_LINES: usize = 100;
const SEPARATORS: [char; 4] = [',', ';', '\t', '|'];

pub struct Header<'a> {
    pub names: Vec<String>,
    pub line: usize,
    /// What follows it.
    pub records: Records<'a>,
}

/// A title may have a name in it too, so the header is the last line that fits before the numbers
/// begin. NumPy writes it as a comment, which counts if no other line fits as well.
pub fn find<'a>(text: &'a str, is_name: &dyn Fn(&str) -> bool) -> Option<Header<'a>> {
    let (mut records, mut plain, mut commented) = (Records::new(text), None, None);
    let mut title_lines = 0;
    while !records.is_at_end() && title_lines <= MOST_TITLE_LINES {
        if (plain.is_some() || commented.is_some()) && starts_with_number(records.peek_line()) {
            break;
        }
        let is_comment = records.skip_comment_mark();
        if let Some(header) = read(&records, is_name) {
            *if is_comment { &mut commented } else { &mut plain } = Some(header);
        }
        title_lines += usize::from(!is_comment);
        records.skip_line();
    }
    plain.or(commented)
}

fn starts_with_number(line: &str) -> bool {
    let first = line.trim_start().split([',', ';', '\t', '|', ' ']).next().unwrap_or_default();
    with_decimal_points(first.trim_matches('"')).parse::<f64>().is_ok()
}

/// The next line as a header, with whichever separator makes it one.
fn read<'a>(records: &Records<'a>, is_name: &dyn Fn(&str) -> bool) -> Option<Header<'a>> {
    let line = records.peek_line();
    let with = |separator, least_names| {
        let (mut alone, mut cells) = (Records::new(line), Vec::new());
        alone.separator = separator;
        alone.read(&mut cells).ok()?;
        let mut names: Vec<String> = Vec::new();
        for cell in cells.iter().map(|cell| cell.trim()) {
            match names.last_mut() {
                Some(name) if separator == ' ' && cell.starts_with(['[', '(']) => {
                    name.extend([" ", cell])
                }
                _ => names.push(cell.into()),
            }
        }
        let named = names.iter().filter(|name| !name.is_empty()).count();
        (named >= least_names && names.iter().any(|name| is_name(name))).then(|| {
            let mut rest = records.clone();
            rest.separator = separator;
            rest.skip_line();
            Header { names, line: records.line, records: rest }
        })
    };
    let outside_brackets = || line.split(['[', ']']).step_by(2).flat_map(str::chars);
    let spaced = || with(' ', 2).filter(|_| !outside_brackets().any(|it| SEPARATORS.contains(&it)));
    let separated = SEPARATORS.into_iter().find_map(|separator| with(separator, 2));
    // pandas leaves its index unnamed.
    let indexed = || with(',', 1).filter(|it| it.names.len() > 1 && it.names[0].is_empty());
    separated.or_else(spaced).or_else(indexed).or_else(|| with(';', 1))
}
