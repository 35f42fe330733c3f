//! What a plant's declarations demand, for [`Simulation`](crate::Simulation) and the FMU alike.

use crate::ensure;
use crate::error::{Error, Result};
use crate::field::{Field, Role, name_at, walk};
use crate::plant::Plant;
use crate::real::Real;
use crate::variables::Variables;

#[inline]
pub fn check_step(step: f64, longest: f64) -> Result {
    ensure!(
        step > 0.0 && step <= longest,
        "the step is {step:?} s, but must be above 0 and within the limit of {longest} s"
    );
    Ok(())
}

/// Checks the values of every input, parameter and start value among `fields`.
pub fn check_ranges(fields: &'static [Field], values: &[f64]) -> Result {
    let mut outcome = Ok(());
    walk(fields, |path, first| {
        let Field { range, len, .. } = *path.field;
        let is_setting = matches!(path.role(), Role::Input | Role::Parameter | Role::Tunable);
        if (is_setting || path.has_settable_start() && !path.field.discrete)
            && let Some(index) = (first..first + len).find(|&index| !range.admits(values[index]))
        {
            let (name, value) = (name_at(fields, index), values[index]);
            outcome = Err(Error::new(format_args!("{name} is {value:?}, but must be {range}")));
        }
    });
    outcome
}

/// For each value, whether it starts where the importer says.
pub fn has_settable_start(fields: &'static [Field]) -> Vec<bool> {
    let mut settable = Vec::new();
    walk(fields, |path, _| settable.extend((0..path.field.len).map(|_| path.has_settable_start())));
    settable
}

/// The state to start from, where `given` has the start values that an importer may set.
pub fn initial_state<T: Real, P: Plant<T>>(plant: &P, given: &P::State) -> P::State {
    let settable = has_settable_start(P::State::FIELDS);
    let with_given = |others: P::State| {
        let values = [others.to_vec(), given.to_vec()];
        P::State::from_fn(0, &|index| values[usize::from(settable[index])][index])
    };
    with_given(plant.initial_state_given(&with_given(P::State::default())))
}
