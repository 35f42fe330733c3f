//! The slopes that an importer gets: exact ones, or differences where the equations are opaque.

use crate::numerics::{LARGEST_UNDECLARED, WITHOUT_HISTORY};
use crate::plant::real::{Derivatives, Dual};

/// The cube root of the rounding error, which suits a central difference.
const NUDGE: f64 = 6e-6;

/// Every slot and its change, given a shift of the point and a direction.
type Evaluate<'a> = &'a dyn Fn(&[f64], &[f64]) -> Vec<Dual>;

pub struct Direction<'a> {
    pub knowns: &'a [f64],
    pub shifts: &'a [f64],
    pub seeds: &'a [f64],
}

/// `size_of_state` gives the size of each slot that is a state.
pub fn along(
    evaluate: Evaluate,
    &Direction { knowns, shifts, seeds }: &Direction,
    size_of_state: &dyn Fn(usize) -> Option<f64>,
) -> Vec<Dual> {
    let (mut slots, derivatives) = Derivatives::of(|| evaluate(shifts, seeds));
    if derivatives != Derivatives::Lost {
        return slots;
    }
    let size = |slot: usize| match (knowns[slot].abs(), size_of_state(slot)) {
        (value, Some(size)) if size != WITHOUT_HISTORY => value.max(size),
        (0.0, _) => LARGEST_UNDECLARED,
        (value, _) => value,
    };
    let length = NUDGE
        * (0..knowns.len()).map(|slot| size(slot) / seeds[slot].abs()).fold(f64::MAX, f64::min);
    let [ahead, behind] = [length, -length].map(|length| {
        let shift = |slot: usize| shifts.get(slot).unwrap_or(&0.0) + length * seeds[slot];
        evaluate(&(0..knowns.len()).map(shift).collect::<Vec<_>>(), seeds)
    });
    for (slot, (ahead, behind)) in slots.iter_mut().zip(ahead.into_iter().zip(behind)) {
        let (forward, backward) = ((ahead.re - slot.re) / length, (slot.re - behind.re) / length);
        let noise = 4.0 * f64::EPSILON * slot.re.abs() / length;
        let measured = match (forward - backward).abs() <= 0.1 * forward.abs() + noise {
            true => 0.5 * (forward + backward),
            // One side has a jump, or is outside the equations' domain.
            false if forward.abs() < backward.abs() || backward.is_nan() => forward,
            false => backward,
        };
        // An exact slope has more digits than the difference that confirms it.
        if (measured - slot.eps).abs() > 1e-8 * measured.abs() + noise {
            slot.eps = measured;
        }
    }
    slots
}
