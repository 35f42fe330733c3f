//! A plant's derivatives and dependencies, from its equations in two other number types.

use crate::instance::backend::Dependencies;
use crate::plant::equations::Plant;
use crate::plant::real::{self, Dual, Real, Trace};
use crate::plant::start::initial_state;
use crate::plant::variables::Variables;

/// How many paths through the equations' branches are traced.
const MOST_RUNS: usize = 20_000;

/// How the state in the slots becomes the one that the equations see.
pub struct View {
    /// For each value of the state, whether it is stored rather than calculated from parameters.
    pub stored: Vec<bool>,
    /// Whether `before_step` runs first, as it does in Model Exchange.
    pub at_step_start: bool,
}

/// Every slot and its change, given the values and the changes of time, the settings and the state.
/// `shifts` moves the point, and may be empty.
pub fn differentiate<P: Plant<Dual>>(
    knowns: &[f64],
    shifts: &[f64],
    seeds: &[f64],
    view: &View,
) -> Vec<Dual> {
    let change = |slot: usize| Dual::new(shifts.get(slot).copied().unwrap_or(-0.0), seeds[slot]);
    let known = |slot: usize| change(slot) + knowns[slot];
    let calculated = |slot: usize, initial| initial + change(slot);
    evaluate::<Dual, P>(&known, view, &calculated)
}

pub fn dependencies<P: Plant<Trace>>(view: &View) -> Dependencies {
    let known = |slot| Trace::known(slot, 0.0);
    // A large plant gets fewer runs, so that the search takes about as long.
    let most_runs = MOST_RUNS.min(4_000_000 / (1 + P::LEN + P::State::LEN));
    real::dependencies(&|| evaluate::<Trace, P>(&known, view, &|_, initial| initial), most_runs)
}

/// Every slot in the number type `T`. A state that is not stored yet is `calculated` from its slot
/// and its initial value.
fn evaluate<T: Real, P: Plant<T>>(
    known: &dyn Fn(usize) -> T,
    view: &View,
    calculated: &dyn Fn(usize, T) -> T,
) -> Vec<T> {
    let first_state = 1 + P::LEN;
    let knowns: Vec<_> = (0..first_state + P::State::LEN).map(known).collect();
    let (time, mut plant) = (knowns[0], P::from_slice(&knowns[1..]));
    plant.calculate();
    let mut values = knowns[first_state..].to_vec();
    if view.stored.contains(&false) {
        let initial = initial_state(&plant, &P::State::from_slice(&values), time).to_vec();
        for index in (0..values.len()).filter(|&index| !view.stored[index]) {
            values[index] = calculated(first_state + index, initial[index]);
        }
    }
    let mut state = P::State::from_slice(&values);
    if view.at_step_start {
        plant.before_step(&mut state);
    }
    let (rates, outputs) = (
        T::explore_branches(&|| plant.rates(&state, time).to_vec()),
        T::explore_branches(&|| plant.outputs(&state, time).to_vec()),
    );
    plant.wire(&state, time);
    [vec![time], plant.to_vec(), values, rates, outputs].concat()
}
