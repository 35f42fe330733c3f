//! Slopes by finite differences, for equations that are opaque or that slide on a switch.

use super::evaluator::Evaluator;
use super::step_vectors::{START_RATES, Vectors};
use super::system::Pattern;
use super::vector::row;
use super::zero_crossings::PROBE;

/// The square root of the rounding error, which balances it against the truncation error.
const NUDGE: f64 = 1.0 / (1 << 26) as f64;

/// Writes how the rates change when these states are nudged, and leaves the nudged state in
/// `vectors.trial`. It nudges backwards if forwards would cross a switch.
pub fn by_states(
    evaluator: &mut Evaluator,
    vectors: &mut Vectors,
    states: &[usize],
    changes: &mut [f64],
) {
    for direction in [1.0, -1.0] {
        let Vectors { state, trial, scales, stages, .. } = vectors;
        trial.copy_from_slice(state);
        for &index in states {
            // A state that has always been 0 has no size yet, but its rate shows how far it will move.
            let motion = stages[START_RATES * state.len() + index].abs() * evaluator.step;
            trial[index] += direction * NUDGE * (1.0 / scales[index]).max(motion.min(1e-3));
        }
        if probe(evaluator, vectors, 0.0, changes) {
            return;
        }
    }
    changes.fill(0.0);
}

/// Writes the slopes of the rates by time.
pub fn by_time(evaluator: &mut Evaluator, vectors: &mut Vectors, slopes: &mut [f64]) {
    let (time, step) = (evaluator.time, evaluator.step);
    vectors.trial.copy_from_slice(vectors.state);
    for direction in [1.0, -1.0] {
        let fraction = direction * (4.0 * f64::EPSILON * time.abs() / step).max(1e-6);
        if probe(evaluator, vectors, fraction, slopes) {
            return slopes.iter_mut().for_each(|change| *change /= (time + fraction * step) - time);
        }
    }
    slopes.fill(0.0);
}

/// Adds the dependencies that differences show. That takes an evaluation for each state.
pub fn complete_pattern(evaluator: &mut Evaluator, vectors: &mut Vectors, pattern: &mut Pattern) {
    let mut changes = vec![0.0; vectors.state.len()];
    for state in 0..changes.len() {
        by_states(evaluator, vectors, &[state], &mut changes);
        let changed = pattern.rows.iter_mut().zip(&changes).filter(|(_, change)| **change != 0.0);
        changed.for_each(|(states, _)| states.push(state));
    }
    for states in &mut pattern.rows {
        states.sort_unstable();
        states.dedup();
    }
}

/// Writes the rates at `vectors.trial` less those at the start. Says whether no switch was crossed.
fn probe(evaluator: &mut Evaluator, vectors: &Vectors, fraction: f64, changes: &mut [f64]) -> bool {
    evaluator.take(PROBE, fraction, vectors.trial, changes);
    let start_rates = row(changes.len(), vectors.stages, START_RATES);
    changes.iter_mut().zip(start_rates).for_each(|(change, rate)| *change -= rate);
    evaluator.crossings.first_crossed(PROBE).is_none()
}
