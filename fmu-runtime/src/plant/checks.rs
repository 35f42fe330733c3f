//! Checks of a step's length and of declared ranges, for `Simulation` and the FMU alike.

use super::field::{Field, Role, name_at, walk};
use super::real::Real;
use super::variables::Variables;
use crate::ensure;
use crate::error::{Error, Result};

#[inline]
pub fn check_step(step: f64, longest: f64) -> Result {
    ensure!(
        step > 0.0 && step <= longest,
        "the step is {step:?} s, but must be above 0 and within the limit of {longest} s"
    );
    Ok(())
}

/// Checks the values of every input, parameter and start value among the variables.
pub fn check_ranges<T: Real, V: Variables<T>>(variables: &V) -> Result {
    check_values(V::FIELDS, &|index| variables.value_at(index).number())
}

fn check_values(fields: &'static [Field], value_at: &dyn Fn(usize) -> f64) -> Result {
    let mut outcome = Ok(());
    walk(fields, |path, first| {
        let Field { range, len, .. } = *path.field;
        let is_setting = matches!(path.role(), Role::Input | Role::Parameter | Role::Tunable);
        if (is_setting || path.has_settable_start() && !path.field.discrete)
            && let Some(index) = (first..first + len).find(|&index| !range.admits(value_at(index)))
        {
            let (name, value) = (name_at(fields, index), value_at(index));
            outcome = Err(Error::new(format_args!("{name} is {value:?}, but must be {range}")));
        }
    });
    outcome
}

/// Fails unless a scheme has moved each state as its rates say. A consistent scheme's mean rate
/// over a very short step lies between the rates at the step's two ends.
pub fn check_consistency(
    fields: &'static [Field],
    step: f64,
    [start, end]: [Vec<f64>; 2],
    [start_rates, end_rates]: [Vec<f64>; 2],
) -> Result {
    for index in 0..start.len() {
        let (mean, rates) =
            ((end[index] - start[index]) / step, [start_rates[index], end_rates[index]]);
        let (low, high) = (rates[0].min(rates[1]), rates[0].max(rates[1]));
        let rounding = 1e3 * f64::EPSILON * start[index].abs() / step;
        let slack = 0.05 * low.abs().max(high.abs()) + (high - low) + rounding + 1e-9;
        ensure!(
            (low - slack..=high + slack).contains(&mean),
            "its SCHEME moves `{}` by {mean:.4e} a second, but `rates` gives {:.4e}. Write all the \
             physics in `rates` and `events` too: parts, Model Exchange and derivatives use those",
            name_at(fields, index),
            rates[0]
        );
    }
    Ok(())
}
