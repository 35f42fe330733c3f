//! A plant in the number types that stepping it takes.

use std::marker::PhantomData;

use crate::plant::Plant;
use crate::real::{Dual, Real, Watched};
use crate::variables::{Variables, convert};
use crate::when::{Condition, When};

pub trait Model: 'static {
    type Number: Real;
    type Plant: Plant<Self::Number>;

    /// Writes the exact slopes of the rates by each state and then by time, or returns false.
    fn jacobian(_plant: &Self::Plant, _time: f64, _state: &[f64], _columns: &mut [f64]) -> bool {
        false
    }

    /// How fast the signal of the event condition at this position is changing.
    fn signal_rate(plant: &Self::Plant, time: f64, state: &State<Self>, position: usize) -> f64;
}

pub type State<M> = <<M as Model>::Plant as Plant<<M as Model>::Number>>::State;

/// The usual case: equations that are generic over their numbers.
pub struct Twinned<W, D>(PhantomData<(W, D)>);

impl<W: Plant<Watched>, D: Plant<Dual>> Model for Twinned<W, D> {
    type Number = Watched;
    type Plant = W;

    fn jacobian(plant: &W, time: f64, state: &[f64], columns: &mut [f64]) -> bool {
        let (plant, n): (D, _) = (convert(plant), D::State::LEN);
        let (state, columns) = (&state[..n], &mut columns[..n * (n + 1)]);
        for column in 0..=n {
            let seeded = |index: usize, value| Dual::new(value, f64::from(index == column));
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
            |index| Dual::new(state.value_at(index).value(), rates.value_at(index).value());
        let (plant, state): (D, _) = (convert(plant), D::State::from_fn(0, &moving));
        signal(plant, state, Dual::new(time, 1.0), position).eps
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
