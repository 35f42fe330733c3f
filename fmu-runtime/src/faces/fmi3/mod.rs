//! The 75 functions of FMI 3.0.

pub mod lifecycle;
pub mod state;
pub mod unsupported;
pub mod values;
