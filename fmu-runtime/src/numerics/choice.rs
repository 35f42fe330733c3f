//! Weighs the explicit method against the implicit one, by what each step shows of stiffness.
//!
//! Evidence adds up to 1 before the other method takes over. So an explicit stretch costs about as
//! much as one implicit step before that is tried, and a trial gets five steps to pay off.

use super::workspace::{Matrices, Vectors};
use super::{explicit, implicit};

/// An inner step that was just tried.
pub struct Trial {
    pub step: f64,
    /// The longest step that either method could take from here.
    pub room: f64,
    /// The work limit made it miss the tolerance.
    pub missed: bool,
}

/// One implicit step takes as long as this many explicit ones.
fn break_even(states: usize) -> f64 {
    implicit::effort(states) / explicit::COST
}

pub fn against_explicit(trial: &Trial, vectors: &Vectors) -> f64 {
    let break_even = break_even(vectors.state.len());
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

pub fn against_implicit(trial: &Trial, vectors: &mut Vectors, matrices: &Matrices) -> f64 {
    let explicit_reach = break_even(vectors.state.len()) * explicit::STABLE_REACH;
    let rate = 0.5 * explicit_reach / trial.step.min(trial.room);
    if implicit::is_faster_than(rate, vectors, matrices) { -0.5 } else { 0.2 }
}
