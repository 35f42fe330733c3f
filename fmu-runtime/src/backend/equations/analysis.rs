//! A plant's derivatives and dependencies, from its equations in two other number types.

use crate::driver::initial_state;
use crate::plant::Plant;
use crate::real::{self, Dual, Real, Trace};
use crate::variables::Variables;

/// The change of every slot, given the values and the changes of time, the settings and the state.
pub fn differentiate<P: Plant<Dual>>(knowns: &[f64], seeds: &[f64], stored: &[bool]) -> Vec<f64> {
    let known = |slot: usize| Dual::new(knowns[slot], seeds[slot]);
    let calculated = |slot: usize, initial| initial + Dual::new(0.0, seeds[slot]);
    evaluate::<Dual, P>(&known, stored, &calculated).into_iter().map(|value| value.eps).collect()
}

/// For every slot, the slots that it is computed from, if that can be found.
pub fn dependencies<P: Plant<Trace>>(stored: &[bool]) -> Option<Vec<Vec<usize>>> {
    real::dependencies(&|| evaluate::<Trace, P>(&Trace::known, stored, &|_, initial| initial))
}

/// Every slot in the number type `T`. A state that is not stored yet is `calculated` from its slot
/// and its initial value.
fn evaluate<T: Real, P: Plant<T>>(
    known: &dyn Fn(usize) -> T,
    stored: &[bool],
    calculated: &dyn Fn(usize, T) -> T,
) -> Vec<T> {
    let first_state = 1 + P::LEN;
    let knowns: Vec<_> = (0..first_state + P::State::LEN).map(known).collect();
    let (time, mut plant) = (knowns[0], P::from_slice(&knowns[1..]));
    plant.calculate();
    let mut values = knowns[first_state..].to_vec();
    if stored.contains(&false) {
        let initial = initial_state(&plant, &P::State::from_slice(&values)).to_vec();
        for index in (0..values.len()).filter(|&index| !stored[index]) {
            values[index] = calculated(first_state + index, initial[index]);
        }
    }
    let state = P::State::from_slice(&values);
    let (rates, outputs) = (plant.rates(&state, time), plant.outputs(&state, time));
    [vec![time], plant.to_vec(), values, rates.to_vec(), outputs.to_vec()].concat()
}
