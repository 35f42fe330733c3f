//! Functions of plain numbers, in Rust or C, within the equations.

use std::panic::Location;

use super::roots::{coming_from, joined};
use crate::plant::real::{Extra, Real};

/// The cube root of the rounding error, which suits a central difference.
const NUDGE: f64 = 6e-6;
/// An argument counts as at least this large while its slope is looked for, unless that proves too coarse.
const LEAST_SIZE: f64 = 1e-2;

/// Applies a function of plain numbers, whose slopes are taken by differences. It must give the same
/// results for the same arguments, and so may keep no state. The solver can't see into it, and is as
/// careful as with [`Real::value`].
///
/// ```
/// use fmu_runtime::{Dual, outside};
///
/// let (x, y) = (Dual::new(3.0, 1.0), Dual::from(4.0));
/// let [radius, _angle] = outside([x, y], |[x, y]| [x.hypot(y), y.atan2(x)]);
/// assert!((radius.eps - 0.6).abs() < 1e-9);
/// ```
#[track_caller]
pub fn outside<T: Real, const N: usize, const M: usize>(
    arguments: [T; N],
    function: impl Fn([f64; N]) -> [f64; M],
) -> [T; M] {
    let slopes = |at: [f64; N]| {
        let moves =
            |index: usize| T::CARRIES != Extra::Slope || arguments[index].carried_slope() != 0.0;
        let columns: [_; N] = std::array::from_fn(|index| {
            if moves(index) { difference(&function, at, index) } else { [0.0; M] }
        });
        std::array::from_fn(|result| columns.map(|column| column[result]))
    };
    outside_with_slopes(arguments, &function, slopes)
}

/// The same with the slopes of each result by each argument.
#[track_caller]
pub fn outside_with_slopes<T: Real, const N: usize, const M: usize>(
    arguments: [T; N],
    function: impl Fn([f64; N]) -> [f64; M],
    slopes: impl Fn([f64; N]) -> [[f64; N]; M],
) -> [T; M] {
    let arguments = arguments.map(|it| it.apply("argument", |x| x, |_| 1.0));
    let plain = || arguments.map(T::number);
    let values = if T::has_values() { function(plain()) } else { [0.0; M] };
    match T::CARRIES {
        Extra::Nothing => values.map(T::from),
        Extra::Origin => {
            // Tracing must tell two functions apart. A tag must not change when lines move.
            let (place, is_traced) = (Location::caller(), T::EXPLORES_BRANCHES);
            let place = [place.line(), place.column()]
                .map(|it| T::from(f64::from(it * u32::from(is_traced))));
            let origin = joined(arguments.iter().chain(&place));
            std::array::from_fn(|index| coming_from(origin, index, values[index]))
        }
        Extra::Slope | Extra::Bounds => {
            let slopes = slopes(plain());
            let change = |(&argument, slope): (&T, f64)| {
                let centre = argument.number();
                argument.builtin(
                    "change",
                    |x| if x == centre { 0.0 } else { slope * (x - centre) },
                    |_| slope,
                )
            };
            std::array::from_fn(|index| {
                arguments.iter().zip(slopes[index]).map(change).sum::<T>() + values[index]
            })
        }
    }
}

/// From both sides, or from one at the edge of the function's domain.
fn difference<const N: usize, const M: usize>(
    function: &impl Fn([f64; N]) -> [f64; M],
    at: [f64; N],
    index: usize,
) -> [f64; M] {
    let (centre, size) = (function(at), at[index].abs());
    let with_step = |step: f64| {
        let [ahead, behind] = [step, -step].map(|step| {
            let mut moved = at;
            moved[index] += step;
            let values = function(moved);
            std::array::from_fn::<_, M, _>(|result| {
                (values[result] - centre[result]) / (moved[index] - at[index])
            })
        });
        std::array::from_fn::<_, M, _>(|result| [ahead[result], behind[result]])
    };
    let own = (size > 0.0).then(|| with_step(NUDGE * size));
    let coarse =
        own.filter(|_| size >= LEAST_SIZE).unwrap_or_else(|| with_step(NUDGE * LEAST_SIZE));
    std::array::from_fn(|result| {
        // A step in proportion to a small argument is the better one, unless rounding has swallowed it.
        let is_resolved =
            |&[slope, _]: &[f64; 2]| (slope * NUDGE * size).abs() > 1e-10 * centre[result].abs();
        match own.map(|it| it[result]).filter(is_resolved).unwrap_or(coarse[result]) {
            [ahead, behind] if ahead.is_finite() && behind.is_finite() => 0.5 * (ahead + behind),
            [ahead, behind] => {
                if ahead.is_finite() {
                    ahead
                } else {
                    behind
                }
            }
        }
    })
}
