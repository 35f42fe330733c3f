//! Tables, results, plots and packets. Nothing here runs an FMU.

pub mod glibc;
#[cfg(feature = "packets")]
pub mod packets;
pub mod plot;
pub mod result_file;
pub mod series;
pub mod table;
pub mod text;
pub mod units;
pub mod value;
#[cfg(feature = "full")]
pub mod xml;
