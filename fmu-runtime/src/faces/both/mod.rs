//! The functions that differ between FMI 2.0 and FMI 3.0 only in name.

mod exchange;
pub mod modes;
pub mod state;
