//! An equation that is solved in place.

use std::panic::Location;

use super::failure::Place;
use super::room::{MOST_UNKNOWNS, with_room};
use crate::plant::real::Real;
use crate::plant::variables::Variables;

/// The unknown at which the residual is 0, found from a guess. It may be one number, or an array of
/// up to 128 with as many residuals.
///
/// Its derivatives are exact, and its iterations are no switches. If there is no root, the solver
/// tries a shorter step, and then fails with this place in the source.
///
/// ```
/// use fmu_runtime::{Real, solve};
///
/// /// The voltage over a diode behind 10 Ω.
/// fn diode_voltage<T: Real>(source: T) -> T {
///     solve(source, |v| (v / 0.02585).exp_m1() * 1e-12 * 10.0 + v - source)
/// }
/// assert!((diode_voltage(10.0) - 0.71235).abs() < 1e-5);
/// ```
#[inline]
#[track_caller]
pub fn solve<T: Real, V: Variables<T>>(guess: V, residual: impl Fn(V) -> V) -> V {
    const { assert!(V::LEN <= MOST_UNKNOWNS, "`solve` takes at most 128 unknowns") };
    solved(Location::caller(), guess, None, residual)
}

/// The same for a root between two ends, at which the residual has opposite signs.
#[inline]
#[track_caller]
pub fn solve_between<T: Real>(low: T, high: T, residual: impl Fn(T) -> T) -> T {
    solved(Location::caller(), low, Some([low, high]), residual)
}

#[inline]
fn solved<T: Real, V: Variables<T>>(
    place: &'static Location,
    mut unknowns: V,
    bracket: Option<[T; 2]>,
    residual: impl Fn(V) -> V,
) -> V {
    let from = |list: &[T]| V::from_fn(0, &|index| list[index]);
    with_room(V::LEN, &mut |mut room| {
        unknowns.store(room.unknowns);
        room.solve(Place::Call(place), bracket, &|at: &[T], values: &mut [T]| {
            residual(from(at)).store(values)
        });
        unknowns = from(room.unknowns);
    });
    unknowns
}
