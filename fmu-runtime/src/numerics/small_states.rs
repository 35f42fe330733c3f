//! Error control for states that have always been small.
//!
//! Such a state may be a real signal, or only noise: the rounding error of a sum that should be 0, or
//! the error of larger states. Chasing noise would shrink the steps without end, so a state's size is
//! raised to the noise in its rate.

use super::interval::Interval;
use super::segment::Segment;
use super::sizes::LARGEST_UNDECLARED;
use super::step_vectors::Vectors;
use super::vector::squared_norm;

/// Weighs a step's error anew, given that of each state in `vectors.spare`, and returns its square.
/// `damping` is the rate at which each state forgets a disturbance.
pub fn reweigh_error(segment: &mut Segment, damping: &dyn Fn(usize) -> f64) -> f64 {
    let Segment { evaluator, vectors, controller, sizes, .. } = segment;
    let Vectors { state, end, trial: noises, spare: errors, scales, .. } = vectors;
    let (step, tolerance) = (evaluator.step, controller.tolerance);
    if sizes.growing().any(|index| errors[index].abs() * scales[index] > 0.01 * tolerance) {
        noises.iter_mut().zip(&**state).for_each(|(noise, value)| *noise = tolerance * value.abs());
        sizes.growing().for_each(|index| noises[index] = 0.0);
        let point = |value, noise| Interval::polynomial([value, 0.0, 0.0, 0.0, 0.0], noise);
        let time = point(evaluator.time, f64::EPSILON * evaluator.time.abs());
        // The weights are rebuilt below, so until then their list can hold the results.
        evaluator.evaluations += 1;
        evaluator.system.bound(
            time,
            &|index| point(state[index], noises[index]),
            &mut |index, rate| {
                scales[index] = rate.noise * step / (1.0 + step * damping(index)) / tolerance;
            },
        );
        sizes.raise(|index| scales[index]);
        for (index, scale) in scales.iter_mut().enumerate() {
            *scale = 1.0 / (state[index].abs() + sizes.of_each[index]);
        }
    }
    // A state that starts from 0 is measured by where the step takes it.
    noises.copy_from_slice(scales);
    for index in sizes.growing() {
        noises[index] = noises[index].min(1.0 / end[index].abs().min(LARGEST_UNDECLARED));
    }
    squared_norm(state.len(), noises, |index| errors[index])
}

/// The same for a step across a jump in the rates that can't be located more closely. However short
/// that step is, its error is a fixed share of a state that it sets in motion.
pub fn error_of_jump(Segment { vectors, sizes, .. }: &mut Segment) -> f64 {
    let Vectors { trial: weights, spare: errors, scales, .. } = vectors;
    weights.copy_from_slice(scales);
    sizes.growing().for_each(|index| weights[index] = 1.0 / LARGEST_UNDECLARED);
    squared_norm(errors.len(), weights, |index| errors[index])
}
