//! The nominal values of the states, by which an outside solver weighs their errors.
//!
//! A state that declares none gets 1, unless it has always been small. A start value of 0 shows no
//! size, so a short run of our own solver looks ahead.

use crate::driver::early_return::EventHandling;
use crate::driver::run::{Run, Scratch};
use crate::numerics::{LARGEST_UNDECLARED, Sizes, WITHOUT_HISTORY, WorkLimit};
use crate::plant::model::{Model, State};
use crate::plant::real::Real;
use crate::plant::variables::Variables;

/// The look ahead takes so many default steps, and about so many evaluations at most.
const STEPS_AHEAD: u32 = 100;
const EVALUATIONS_AHEAD: f64 = 2e4;
/// A nominal is renewed once its state is so many times larger.
const OUTGROWN: f64 = 1e3;

/// That of a state that declares none, given its size.
fn undeclared(size: f64) -> f64 {
    if size == WITHOUT_HISTORY || size >= LARGEST_UNDECLARED { 1.0 } else { size }
}

/// Writes the nominal of each state.
pub fn write(sizes: &Sizes, nominals: &mut [f64]) {
    for (at, (nominal, &size)) in nominals.iter_mut().zip(&sizes.of_each).enumerate() {
        *nominal = if sizes.is_declared(at) { size } else { undeclared(size) };
    }
}

/// Whether a state has moved for the first time, or has outgrown its size.
pub fn are_outdated(sizes: &Sizes, state: &[f64]) -> bool {
    sizes.growing().any(|at| {
        state[at].abs()
            > sizes.of_each[at] * if sizes.of_each[at] == WITHOUT_HISTORY { 1.0 } else { OUTGROWN }
    })
}

/// Raises the run's sizes to those that the states reach in the near future, with the inputs held.
#[cold]
pub fn look_ahead<M: Model>(run: &mut Run, plant: &M::Stepped, state: &State<M>, time: f64) {
    let (mut ahead, mut plant, mut state, step) = (run.clone(), *plant, *state, M::EXPERIMENT.step);
    let per_second = EVALUATIONS_AHEAD / (step * f64::from(STEPS_AHEAD));
    ahead.controller.limit = WorkLimit { per_second, reserve: EVALUATIONS_AHEAD };
    let scratch = &mut Scratch::default();
    for count in 0..STEPS_AHEAD {
        ahead.sizes.raise(|at| state.value_at(at).number().abs());
        run.sizes.clone_from(&ahead.sizes);
        let time = time + f64::from(count) * step;
        // An error ahead is left for the importer to meet.
        if ahead.sizes.are_settled()
            || ahead
                .step::<M>(&mut plant, &mut state, time, step, EventHandling::default(), scratch)
                .is_err()
        {
            break;
        }
    }
}
