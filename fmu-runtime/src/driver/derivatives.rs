//! The derivatives and the sparsity pattern that the solver needs, from the plant's equations.

use crate::numerics::Pattern;
use crate::plant::equations::Plant;
use crate::plant::model::{Model, State};
use crate::plant::real::{self, Dual, Real, Trace};
use crate::plant::variables::{Variables, convert};
use crate::plant::when::{Condition, When};

/// A pattern that takes more runs than this is traced anew for each Jacobian instead.
const MOST_PATTERN_RUNS: usize = 64;

pub fn pattern<M: Model>(plant: &M::Stepped, time: f64, state: &[f64]) -> Pattern {
    let n = state.len();
    let rates = || {
        let plant =
            M::Traced::from_fn(0, &|at| Trace::known(n + 1 + at, plant.value_at(at).value()));
        let state = Variables::from_fn(0, &|at| Trace::known(at, state[at]));
        plant.rates(&state, Trace::known(n, time)).to_vec()
    };
    let lasting = real::dependencies(&rates, MOST_PATTERN_RUNS);
    let (lasts, mut rows) =
        (lasting.is_ok(), lasting.unwrap_or_else(|_| real::present_dependencies(&rates)));
    rows.iter_mut().for_each(|knowns| knowns.retain(|&known| known < n));
    Pattern { rows, lasts }
}

/// The plant in dual numbers.
#[inline(never)]
pub fn differentiated<M: Model>(plant: &M::Stepped) -> M::Differentiated {
    convert(plant)
}

/// Writes the slopes of the rates in a direction, which gives the change of each state, then of time.
#[inline]
pub fn slopes<P: Plant<Dual>>(
    plant: &P,
    time: f64,
    state: &[f64],
    direction: impl Fn(usize) -> f64,
    slopes: &mut [f64],
) {
    let n = P::State::LEN;
    let (state, slopes) = (&state[..n], &mut slopes[..n]);
    let state = P::State::from_fn(0, &|index| Dual::new(state[index], direction(index)));
    let rates = plant.rates(&state, Dual::new(time, direction(n)));
    rates.for_each(0, &mut |row, rate| slopes[row] = rate.eps);
}

/// How fast the signal of the event condition at this position is changing.
pub fn signal_rate<M: Model>(
    plant: &M::Stepped,
    time: f64,
    state: &State<M>,
    position: usize,
) -> f64 {
    let rates = plant.rates(state, time.into());
    let moving = |index| Dual::new(state.value_at(index).value(), rates.value_at(index).value());
    let (mut rate, mut asked) = (0.0, 0);
    let mut pick = |_, condition: Condition<Dual>| {
        if let (Condition::Falls(signal), true) = (condition, asked == position) {
            rate = signal.eps;
        }
        asked += 1;
        false
    };
    let mut when = When::new(Dual::new(time, 1.0), &mut pick);
    differentiated::<M>(plant).events(&mut Variables::from_fn(0, &moving), &mut when);
    rate
}
