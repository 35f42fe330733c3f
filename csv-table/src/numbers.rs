//! Decimal points and decimal commas.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

/// Whether `1,500` and `1.500` have a fraction in one file, rather than perhaps a thousands
/// separator.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct DecimalMarks {
    comma: bool,
    point: bool,
}

impl DecimalMarks {
    /// Judges by a file's cells and, failing that, by whether it looks European.
    pub fn of<'a>(cells: impl Iterator<Item = &'a str> + Clone, is_european: bool) -> Self {
        let proves = |mark| {
            let mut words =
                cells.clone().filter(|cell| cell.contains(mark)).flat_map(str::split_whitespace);
            words.any(|word| has_fraction(word, mark) && !may_be_thousands(word, mark))
        };
        let (comma, point) = (proves(','), proves('.'));
        Self { comma: !point && (comma || is_european), point: !comma && (point || !is_european) }
    }

    /// The text with decimal points, unless that would be a guess.
    pub fn resolve(self, text: &str) -> Result<Cow<'_, str>, String> {
        for (mark, is_decimal) in [(',', self.comma), ('.', self.point)] {
            let mut words =
                text.split_whitespace().take_while(|_| !is_decimal && text.contains(mark));
            if let Some(word) = words.find(|word| may_be_thousands(word, mark)) {
                let whole = word.replace(mark, "");
                return Err(format!(
                    "{word} is ambiguous here; write {whole}, or {word}0 for the fraction"
                ));
            }
        }
        Ok(with_decimal_points(text))
    }
}

/// Whether a text is a number, with either decimal mark.
pub fn is_number(text: &str) -> bool {
    with_decimal_points(text).parse::<f64>().is_ok()
}

/// A number's text as Rust reads it, taking any comma for the decimal mark.
pub fn with_decimal_points(text: &str) -> Cow<'_, str> {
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
