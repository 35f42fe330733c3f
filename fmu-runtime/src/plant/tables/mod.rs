//! Lookup tables, from the source or from a CSV file among the FMU's resources.

#[cfg(target_family = "wasm")]
mod c_file;
mod csv_file;
mod interpolation;
mod source;
mod table;

pub use csv_file::Layout;
pub use source::{Listed, Loaded, Source};
pub use table::{Table, Table2, interpolate};
