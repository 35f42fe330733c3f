//! FMI 2.0's description, as a translation of FMI 3.0's.

mod read;
mod schema;
mod write;

pub use read::read;
pub use write::write;
