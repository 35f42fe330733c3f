//! The functions that only FMI 3.0 has in this form.

pub mod lifecycle;
pub mod stepping;
mod unsupported;
pub mod values;
