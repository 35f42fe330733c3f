//! What the zeros of a linear model say about its states.

use nalgebra::DMatrix;

use super::Linearization;
use super::perturbation::Point;

/// A rate is far from 0 if it is this part of what the model's terms give it.
const FAR: f64 = 0.01;
/// A state without a nominal value counts as at least this large.
const LEAST_SIZE: f64 = 1e-3;

/// `dynamics` is [A, B].
pub fn unsteady_states(dynamics: &DMatrix<f64>, point: &Point) -> Vec<String> {
    let n = dynamics.nrows();
    // A position moves in steady flight, but nothing that matters follows from it.
    let mut matters = vec![true; n];
    let only_sums = |state: usize| {
        (0..n).any(|it| dynamics[(state, it)] != 0.0)
            && (n..dynamics.ncols()).all(|it| dynamics[(state, it)] == 0.0)
    };
    while let Some(state) = (0..n).find(|&state| {
        matters[state]
            && only_sums(state)
            && (0..n).all(|it| !matters[it] || dynamics[(it, state)] == 0.0)
    }) {
        matters[state] = false;
    }
    let least = point.x.places().into_iter().map(|it| it.0.nominal.unwrap_or(LEAST_SIZE).abs());
    let sizes: Vec<_> = point
        .x
        .numbers()
        .zip(least)
        .map(|(value, least)| value.abs().max(least))
        .chain(point.u.numbers().map(f64::abs))
        .collect();
    let is_far = |&(state, rate): &(usize, f64)| {
        let terms: f64 =
            dynamics.row(state).iter().zip(&sizes).map(|(slope, size)| slope.abs() * size).sum();
        matters[state] && rate.abs() > FAR * terms + 1e-9 * sizes[state]
    };
    let names = point.x.element_names();
    point.rates.numbers().enumerate().filter(is_far).map(|it| names[it.0].clone()).collect()
}

impl Linearization {
    /// Leaves out the states that no input moves, and those that move no output. The response of the
    /// outputs to the inputs stays the same.
    pub fn minimal(mut self) -> Self {
        let (model, n) = (&mut self.model, self.xdot0.len());
        let is_moved = reached(
            n,
            |state| model.inputs.is_empty() || model.b[state].iter().any(|&it| it != 0.0),
            |from, to| model.a[to][from] != 0.0,
        );
        let is_seen = reached(
            n,
            |state| model.c.iter().any(|row| row[state] != 0.0),
            |from, to| model.a[from][to] != 0.0,
        );
        let kept: Vec<_> = (0..n).filter(|&state| is_moved[state] && is_seen[state]).collect();
        keep(&mut model.states, &kept);
        [&mut model.x0, &mut self.xdot0].into_iter().for_each(|values| keep(values, &kept));
        [&mut model.a, &mut model.b]
            .into_iter()
            .chain(&mut model.ad)
            .chain(&mut model.bd)
            .for_each(|rows| keep(rows, &kept));
        [&mut model.a, &mut model.c]
            .into_iter()
            .chain(&mut model.ad)
            .flatten()
            .for_each(|row| keep(row, &kept));
        self
    }
}

fn keep<T: Clone>(items: &mut Vec<T>, kept: &[usize]) {
    *items = kept.iter().map(|&at| items[at].clone()).collect();
}

/// The states to which a chain of links leads from a first one.
fn reached(
    count: usize,
    is_first: impl Fn(usize) -> bool,
    links: impl Fn(usize, usize) -> bool,
) -> Vec<bool> {
    let mut is_reached: Vec<_> = (0..count).map(is_first).collect();
    let mut waiting: Vec<_> = (0..count).filter(|&it| is_reached[it]).collect();
    while let Some(from) = waiting.pop() {
        let next = (0..count)
            .filter(|&to| links(from, to) && !std::mem::replace(&mut is_reached[to], true));
        waiting.extend(next);
    }
    is_reached
}
