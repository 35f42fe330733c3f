//! A model with the `audit.` parameters on top. On request it does what a legal FMU may do and few do.

mod backend;
mod performance;
mod script;

pub use backend::Scripted;
