//! A plant in the number types that stepping it takes.

use std::marker::PhantomData;

use crate::numerics::{MOST_DENSE_STATES, Pattern};
use crate::plant::Plant;
use crate::real::{self, Real, Slope, Trace, Watched};
use crate::variables::{Variables, convert};
use crate::when::{Condition, When};

/// A pattern that takes more runs than this is traced anew for each Jacobian instead.
const MOST_PATTERN_RUNS: usize = 64;

pub trait Model: 'static {
    type Number: Real;
    type Plant: Plant<Self::Number>;

    const IS_SPARSE: bool = false;

    /// Writes the exact slopes of the rates by each state and then by time, or returns false.
    fn jacobian(_plant: &Self::Plant, _time: f64, _state: &[f64], _columns: &mut [f64]) -> bool {
        false
    }

    /// These two are as in [`System`](crate::numerics::System).
    fn pattern(_plant: &Self::Plant, _time: f64, _state: &[f64]) -> Option<Pattern> {
        None
    }

    fn slopes(_: &Self::Plant, _time: f64, _state: &[f64], _direction: &[f64], _: &mut [f64]) {}

    /// How fast the signal of the event condition at this position is changing.
    fn signal_rate(plant: &Self::Plant, time: f64, state: &State<Self>, position: usize) -> f64;
}

pub type State<M> = <<M as Model>::Plant as Plant<<M as Model>::Number>>::State;

/// The usual case: equations that are generic over their numbers.
pub struct Twinned<W, D, S>(PhantomData<(W, D, S)>);

impl<W: Plant<Watched>, D: Plant<Slope>, S: Plant<Trace>> Model for Twinned<W, D, S> {
    type Number = Watched;
    type Plant = W;

    const IS_SPARSE: bool = W::State::LEN > MOST_DENSE_STATES;

    fn pattern(plant: &W, time: f64, state: &[f64]) -> Option<Pattern> {
        let n = state.len();
        let rates = || {
            let plant = S::from_fn(0, &|at| Trace::known(n + 1 + at, plant.value_at(at).value()));
            let state = S::State::from_fn(0, &|at| Trace::known(at, state[at]));
            plant.rates(&state, Trace::known(n, time)).to_vec()
        };
        let lasting = real::dependencies(&rates, MOST_PATTERN_RUNS);
        let (lasts, mut rows) =
            (lasting.is_ok(), lasting.unwrap_or_else(|_| real::present_dependencies(&rates)));
        rows.iter_mut().for_each(|knowns| knowns.retain(|&known| known < n));
        Some(Pattern { rows, lasts })
    }

    fn slopes(plant: &W, time: f64, state: &[f64], direction: &[f64], slopes: &mut [f64]) {
        let (plant, n): (D, _) = (convert(plant), D::State::LEN);
        let (state, direction, slopes) = (&state[..n], &direction[..=n], &mut slopes[..n]);
        let state = D::State::from_fn(0, &|index| Slope::new(state[index], direction[index]));
        let rates = plant.rates(&state, Slope::new(time, direction[n]));
        rates.for_each(0, &mut |row, rate| slopes[row] = rate.eps);
    }

    fn jacobian(plant: &W, time: f64, state: &[f64], columns: &mut [f64]) -> bool {
        let (plant, n): (D, _) = (convert(plant), D::State::LEN);
        let (state, columns) = (&state[..n], &mut columns[..n * (n + 1)]);
        for column in 0..=n {
            let seeded = |index: usize, value| Slope::new(value, f64::from(index == column));
            let state = D::State::from_fn(0, &|index| seeded(index, state[index]));
            let (rates, slopes) =
                (plant.rates(&state, seeded(n, time)), &mut columns[column * n..]);
            rates.for_each(0, &mut |row, rate| slopes[row] = rate.eps);
        }
        true
    }

    fn signal_rate(plant: &W, time: f64, state: &W::State, position: usize) -> f64 {
        let rates = plant.rates(state, time.into());
        let moving =
            |index| Slope::new(state.value_at(index).value(), rates.value_at(index).value());
        let (plant, state): (D, _) = (convert(plant), D::State::from_fn(0, &moving));
        signal(plant, state, Slope::new(time, 1.0), position).eps
    }
}

/// A plant that is written for `f64` alone. Only [`Simulation`](crate::Simulation) can run one,
/// and sees its events but not the switches in its rates.
pub struct Single<P>(PhantomData<P>);

impl<P: Plant<f64>> Model for Single<P> {
    type Number = f64;
    type Plant = P;

    fn signal_rate(plant: &P, time: f64, state: &P::State, position: usize) -> f64 {
        const NUDGE: f64 = 1e-6;
        let later = state.zip(&plant.rates(state, time), &|value, rate| value + NUDGE * rate);
        let before = signal(*plant, *state, time, position);
        (signal(*plant, later, time + NUDGE, position) - before) / NUDGE
    }
}

fn signal<T: Real, P: Plant<T>>(mut plant: P, mut state: P::State, time: T, position: usize) -> T {
    let (mut found, mut asked) = (T::zero(), 0);
    let mut pick = |_, condition| {
        if let (Condition::Falls(signal), true) = (condition, asked == position) {
            found = signal;
        }
        asked += 1;
        false
    };
    plant.events(&mut state, &mut When::new(time, &mut pick));
    found
}
