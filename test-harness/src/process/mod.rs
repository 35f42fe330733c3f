//! Runs work in child processes, with a time limit, and keeps what they finished.
#![allow(missing_docs, reason = "this is the program's, and no interface")]

pub mod child;
pub mod frames;
pub mod program;
mod ring;
pub mod signals;
pub mod supervision;
pub(crate) mod worker;
pub(crate) mod workers;
