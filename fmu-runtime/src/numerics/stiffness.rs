//! Stiffness detection: scores how much cheaper the method that is not in use would be.
//!
//! The other method takes over when the score reaches 1. The explicit method scores so that it
//! gives way after wasting about one implicit step's work. The implicit method gives way after five
//! steps that were not stiff.

use super::explicit;
use super::jacobian::Jacobian;
use super::step_vectors::Vectors;
use super::vector::squared_norm;

/// An inner step that was just tried.
pub struct Trial {
    pub step: f64,
    /// The longest step that either method could take from here.
    pub room: f64,
    /// The work limit made it miss the tolerance.
    pub missed: bool,
}

/// The score of an explicit step. `effort` is how many evaluations would take as long as an
/// implicit step.
pub fn score_explicit(trial: &Trial, vectors: &Vectors, effort: f64) -> f64 {
    let break_even = effort / explicit::COST;
    if trial.step * break_even >= trial.room && !trial.missed {
        return 0.0;
    }
    let reach = trial.step * explicit::fastest_rate(vectors) / explicit::STABLE_REACH;
    if trial.missed && reach > 2.0 {
        1.0
    } else if reach > 0.5 {
        1.0 / break_even
    } else {
        -0.25 / break_even
    }
}

pub fn score_implicit(trial: &Trial, vectors: &mut Vectors, jacobian: &Jacobian) -> f64 {
    let n = vectors.state.len();
    let explicit_reach = jacobian.effort(n) / explicit::COST * explicit::STABLE_REACH;
    let rate = 0.5 * explicit_reach / trial.step.min(trial.room);
    // The eigenvalues add up to the trace, so a large trace proves stiffness without an iteration.
    let trace: f64 = (0..n).map(|state| jacobian.diagonal(state)).sum();
    let is_stiff = trace.abs() > rate * n as f64 || fastest_rate(vectors, jacobian) > rate;
    if is_stiff { -0.5 } else { 0.2 }
}

/// About the largest size of any eigenvalue, by power iteration.
fn fastest_rate(Vectors { trial, spare, scales, .. }: &mut Vectors, jacobian: &Jacobian) -> f64 {
    let (n, mut vector, mut product) = (scales.len(), &mut **trial, &mut **spare);
    // An uneven start, so that no symmetry of the system hides the fastest mode.
    for (index, value) in vector.iter_mut().enumerate() {
        *value = [1.0, -0.7, 0.4][index % 3] / scales[index];
    }
    let mut growths = [0.0; 4];
    for growth in &mut growths {
        jacobian.multiply(vector, product);
        *growth = squared_norm(n, scales, |index| product[index]).sqrt();
        let shrink = 1.0 / growth.max(f64::MIN_POSITIVE);
        product.iter_mut().for_each(|value| *value *= shrink);
        (vector, product) = (product, vector);
    }
    // For a complex pair of eigenvalues the growth alternates, so two rounds are averaged.
    (growths[2] * growths[3]).sqrt()
}
