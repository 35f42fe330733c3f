//! The functions that only FMI 3.0 has in this form.

mod lifecycle;
mod stepping;
mod unsupported;
mod values;
