//! Reads CSV files as people save them: with any usual separator and decimal mark, and with titles
//! and comments. A plant's tables and every table of the harness come through here, so a file has
//! the same numbers in all of them.
#![forbid(unsafe_code)]

mod header;
mod numbers;
mod records;
mod table;

use std::borrow::Cow;

pub use numbers::{is_number, with_decimal_points};
pub use table::Table;

/// The error is a sentence for the user.
pub type Result<T> = std::result::Result<T, String>;

/// As UTF-8, unless there is a byte-order mark. What is not text becomes U+FFFD, which matters only
/// in a cell that is used.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}
