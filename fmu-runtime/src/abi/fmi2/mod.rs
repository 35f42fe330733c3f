//! The functions that only FMI 2.0 has in this form.

mod lifecycle;
mod location;
mod stepping;
mod values;
