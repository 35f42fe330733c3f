//! The functions that differ between FMI 2.0 and FMI 3.0 only in name.

mod exchange;
mod modes;
mod state;
