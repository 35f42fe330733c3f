//! What a plant's declarations demand, for [`Simulation`](crate::Simulation) and the FMU alike.

use std::any::TypeId;

use crate::ensure;
use crate::error::{Error, Result};
use crate::field::{Field, Role, name_at, walk};
use crate::numerics::Pace;
use crate::plant::Plant;
use crate::real::Real;
use crate::solver::Solver;
use crate::variables::Variables;
use crate::when::When;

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
    check_values(V::FIELDS, &|index| variables.value_at(index).value())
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

/// Whether a plant, with its calculated fields filled in, overrides `step`.
pub fn has_own_step<T: Real, P: Plant<T>>(plant: &P) -> bool {
    let pace = Pace::new(P::WORK_LIMIT, P::LONGEST_INNER_STEP, P::EXPERIMENT.tolerance);
    let mut solver = Solver { pace, offered_to: Some(TypeId::of::<P>()) };
    let _ = plant.step(&mut plant.initial_state(), 0.0, 1e-9, &mut solver);
    solver.offered_to.is_some()
}

/// Whether a plant asks for any event at its start.
pub fn has_events<T: Real, P: Plant<T>>(plant: &P) -> bool {
    let mut has_asked = false;
    let mut answer = |_, _| {
        has_asked = true;
        false
    };
    { *plant }.events(&mut plant.initial_state(), &mut When::new(T::zero(), &mut answer));
    has_asked
}
