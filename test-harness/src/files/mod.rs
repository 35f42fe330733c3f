//! Tables, results, plots and packets. Nothing here runs an FMU.

mod header;
pub mod numbers;
#[cfg(feature = "packets")]
pub mod packets;
pub mod plot;
mod records;
pub mod result_file;
pub mod series;
pub mod table;
pub mod text;
pub mod units;
pub mod value;
#[cfg(feature = "full")]
pub mod xml;
