//! Which states are far from steady at the operating point.

use nalgebra::DMatrix;

use super::point::Point;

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
