//! Fault injection: the `audit.` parameters make a model do what a legal FMU may do and few do.

mod injector;
mod parameters;
mod schedule;

pub use injector::Injector;
