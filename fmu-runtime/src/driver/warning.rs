//! Why a step that was completed may not be trusted.

use std::fmt;

use crate::plant::field::{Field, Range, name_at};

/// The reason for the status Warning. It displays as a sentence.
#[derive(Clone, Copy, Debug)]
pub struct Warning(pub(crate) Reason);

#[derive(Clone, Copy, Debug)]
pub enum Reason {
    Inaccurate { time: f64, error: f64, limit: f64 },
    OutOfRange { time: f64, fields: &'static [Field], index: usize, value: f64, range: Range },
}

impl fmt::Display for Warning {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.0 {
            Reason::Inaccurate { time, error, limit } => write!(
                formatter,
                "by t = {time}, the state may be off by {:.2}%: the tolerance would take more than \
                 the limit of {limit} evaluations per simulated second",
                100.0 * error
            ),
            Reason::OutOfRange { time, fields, index, value, range } => {
                let name = name_at(fields, index);
                write!(formatter, "{name} is {value:?} at t = {time}, but should be {range}")
            }
        }
    }
}

/// Warns of the first value that is further outside its declared range than the tolerance explains.
pub fn out_of_range(
    fields: &'static [Field],
    value_at: &dyn Fn(usize) -> f64,
    time: f64,
    tolerance: f64,
) -> Option<Warning> {
    let mut found = None;
    crate::plant::field::walk(fields, |path, first| {
        let Field { range, len, nominal, .. } = *path.field;
        if found.is_none() && range.is_bounded() {
            found = (first..first + len).find_map(|index| {
                let value = value_at(index);
                let nominal = nominal.get(index - first).or(nominal.first()).unwrap_or(&1.0);
                let slack = 10.0 * tolerance * (value.abs() + nominal);
                let outside = value < range.min - slack || value > range.max + slack;
                outside.then_some(Reason::OutOfRange { time, fields, index, value, range })
            });
        }
    });
    found.map(Warning)
}
