//! The state that a run begins with.

use super::equations::Plant;
use super::field::{any_steady, walk};
use super::implicit::{Place, forget_failure, with_room};
use super::real::Real;
use super::variables::Variables;

/// The most states of a steady start, whose matrix is dense.
pub const MOST_STEADY_STATES: usize = 2000;

/// A steady start that fails leaves its failure pending.
pub fn initial_state<T: Real, P: Plant<T>>(plant: &P, given: &P::State, time: T) -> P::State {
    let state = guessed_state(plant, given);
    if const { any_steady(P::State::FIELDS) } { steadied(plant, state, time) } else { state }
}

/// Takes from `given` the states that are the importer's to set. The `steady` ones are still guesses.
pub fn guessed_state<T: Real, P: Plant<T>>(plant: &P, given: &P::State) -> P::State {
    let mut given = *given;
    if const { any_steady(P::State::FIELDS) } {
        // The search must not begin where an earlier one ended.
        let declared = P::start_values();
        steady_states::<T, P>().into_iter().for_each(|at| given.set(at, declared.value_at(at)));
    }
    let state = plant.state_at_start(&given);
    forget_failure();
    state
}

pub fn steady_states<T: Real, P: Plant<T>>() -> Vec<usize> {
    let mut indices = Vec::new();
    walk(P::State::FIELDS, |path, first| {
        indices.extend((first..first + path.field.len).filter(|_| path.is_steady()))
    });
    indices
}

/// Moves the `steady` states to where their rates are 0.
pub fn steadied<T: Real, P: Plant<T>>(plant: &P, state: P::State, time: T) -> P::State {
    relaxed(plant, state, time, None)
}

/// Moves them by one backward Euler step, which without a length is endless.
pub fn relaxed<T: Real, P: Plant<T>>(
    plant: &P,
    state: P::State,
    time: T,
    step: Option<f64>,
) -> P::State {
    let (indices, mut steady) = (steady_states::<T, P>(), state);
    let with = |values: &[T]| {
        let mut moved = state;
        indices.iter().zip(values).for_each(|(&at, &value)| moved.set(at, value));
        moved
    };
    with_room(indices.len(), &mut |mut room| {
        room.unknowns.iter_mut().zip(&indices).for_each(|(guess, &at)| *guess = state.value_at(at));
        room.solve(Place::Steady(P::State::FIELDS), None, &|values: &[T], residuals: &mut [T]| {
            let rates = plant.rates(&with(values), time);
            for ((residual, &at), &value) in residuals.iter_mut().zip(&indices).zip(values) {
                let rate = rates.value_at(at);
                *residual = step.map_or(rate, |step| rate - (value - state.value_at(at)) / step);
            }
        });
        steady = with(room.unknowns);
    });
    steady
}
