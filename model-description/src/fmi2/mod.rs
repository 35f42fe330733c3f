//! FMI 2.0's description, as a translation of FMI 3.0's.

mod schema;
mod write;

pub use write::write;
