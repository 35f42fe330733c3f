//! The derivatives and the sparsity pattern that the solver needs, from the plant's equations.

use crate::numerics::Pattern;
use crate::plant::equations::Plant;
use crate::plant::model::Model;
use crate::plant::real::{self, Dual, Obstacle, Real, Trace};
use crate::plant::variables::{Variables, convert, from_numbers};
use crate::plant::when::{Condition, When};

/// A pattern that takes more runs than this is traced anew for each Jacobian instead.
const MOST_PATTERN_RUNS: usize = 64;

pub fn pattern<M: Model>(plant: &M::Stepped, time: f64, state: &[f64]) -> Pattern {
    let n = state.len();
    let rates = || {
        let plant =
            M::Traced::from_fn(0, &|at| Trace::known(n + 1 + at, plant.value_at(at).number()));
        let state = Variables::from_fn(0, &|at| Trace::known(at, state[at]));
        plant.rates(&state, Trace::known(n, time)).to_vec()
    };
    let lasting = real::dependencies(&rates, MOST_PATTERN_RUNS);
    let (lasts, is_incomplete) = (lasting.is_ok(), lasting == Err(Obstacle::PlainValue));
    let mut rows = lasting.unwrap_or_else(|_| real::present_dependencies(&rates));
    rows.iter_mut().for_each(|knowns| knowns.retain(|&known| known < n));
    Pattern { rows, lasts, is_incomplete }
}

/// The plant in another number type.
#[inline(never)]
pub fn converted<M: Model, T: Real, P: Plant<T>>(plant: &M::Stepped) -> P {
    convert(plant)
}

/// The state and the time, changing in a direction: that of each state, then of time.
#[inline]
pub fn moving<P: Plant<Dual>>(time: f64, state: &[f64], direction: &[f64]) -> (P::State, Dual) {
    let (state, direction) = (&state[..P::State::LEN], &direction[..=P::State::LEN]);
    let moving = P::State::from_fn(0, &|index| Dual::new(state[index], direction[index]));
    (moving, Dual::new(time, direction[P::State::LEN]))
}

/// Writes the slopes of the rates in such a direction.
#[inline]
pub fn slopes<P: Plant<Dual>>(
    plant: &P,
    time: f64,
    state: &[f64],
    direction: &[f64],
    slopes: &mut [f64],
) {
    let ((state, time), slopes) =
        (moving::<P>(time, state, direction), &mut slopes[..P::State::LEN]);
    plant.rates(&state, time).for_each(0, &mut |row, rate| slopes[row] = rate.eps);
}

/// How fast the signal of the event condition at this position is changing, given the values of the
/// plant and then of its state.
pub fn signal_rate<M: Model>(values: &[f64], time: f64, position: usize) -> f64 {
    let (mut plant, state): (M::Differentiated, _) =
        (from_numbers(values), &values[M::Stepped::LEN..]);
    let rates = plant.rates(&from_numbers(state), time.into());
    let moving = |index| Dual::new(state[index], rates.value_at(index).re);
    let (mut rate, mut asked) = (0.0, 0);
    let mut pick = |_, condition: Condition<Dual>| {
        if let (Condition::Falls(signal), true) = (condition, asked == position) {
            rate = signal.eps;
        }
        asked += 1;
        false
    };
    let mut when = When::new(Dual::new(time, 1.0), &mut pick);
    plant.events(&mut Variables::from_fn(0, &moving), &mut when);
    rate
}
