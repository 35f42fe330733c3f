//! Locates the zero crossings of switching functions on a step's dense output.
//!
//! The dense output holds a little beyond the step's end too. So a step stops just short of a
//! switch, and extrapolation covers the rest: no stage is ever evaluated on the other side.

use super::evaluator::{Crossing, Evaluator};
use super::zero_crossings::{END, MIDDLE, PROBE, START};

/// The most evaluations that [`locate`] and [`find_dip`] each take.
pub const MOST_PROBES: u32 = 64;
const MOST_DIP_PROBES: u32 = 12;

/// [`locate`] keeps the near end of its bracket in this sample, and overwrites the middle one too.
pub const CLEAR: usize = END;

/// Evaluates the dense output at a fraction of the step, into the sample [`PROBE`].
pub type Probe<'a> = &'a mut dyn FnMut(&mut Evaluator, f64);

/// Narrows a bracket down to just past the crossing in it. The sample [`CLEAR`] holds its near end, and
/// [`PROBE`] its far end, which has crossed.
pub fn locate(evaluator: &mut Evaluator, probe: Probe, [mut clear, mut flipped]: [f64; 2]) -> f64 {
    const FLIPPED: usize = MIDDLE;

    let mut switch = evaluator.crossings.first_crossed(PROBE).unwrap_or_default();
    evaluator.crossings.samples.swap(PROBE, FLIPPED);
    let clock_tick = f64::EPSILON * evaluator.time.abs() / evaluator.step;
    let resolution = (2.0 * clock_tick).clamp(1e-13, 1e-9);
    let (mut weights, mut last_side) = ([1.0; 2], None);
    for round in 1..MOST_PROBES {
        if flipped - clear <= resolution {
            break;
        }
        // False position with the Illinois rule, then bisection for a function that jumps.
        let [before, after] = evaluator.crossings.distances(switch, CLEAR, FLIPPED);
        let (before, after) = (before * weights[0], after * weights[1]);
        let share = if round > 10 { 0.5 } else { before / (before + after) };
        let inset = 0.45 * resolution;
        let fraction = (clear + share * (flipped - clear)).max(clear + inset).min(flipped - inset);
        probe(evaluator, fraction);
        let found = evaluator.crossings.first_crossed(PROBE);
        let side = usize::from(found.is_some());
        match found {
            Some(first) => (flipped, switch) = (fraction, first),
            None => clear = fraction,
        }
        evaluator.crossings.samples.swap(PROBE, [CLEAR, FLIPPED][side]);
        weights[side] = 1.0;
        if last_side.replace(side) == Some(side) {
            weights[1 - side] *= 0.5;
        }
    }
    flipped
}

/// Looks for a switching function that crosses 0 and comes back between two samples. A parabola
/// through its samples says where it comes nearest, and the dense output is probed there. This
/// is for a system whose work limit can't afford bounds.
pub fn find_dip(evaluator: &mut Evaluator, probe: Probe) -> Result<(), Crossing> {
    let mut probes = 0;
    for switch in 0..evaluator.crossings.count() {
        for bound in 0..2 {
            let clearance = |evaluator: &Evaluator, sample| {
                evaluator.crossings.clearances(switch, sample)[bound]
            };
            let mut points = sampled_points(evaluator, switch, bound);
            for round in 0..4 {
                let found = near_miss(points).or(near_end(points).filter(|_| round == 0));
                let Some(fraction) = found.filter(|_| probes < MOST_DIP_PROBES) else { break };
                probes += 1;
                probe(evaluator, fraction);
                if let Some(first) = evaluator.crossings.first_crossed(PROBE) {
                    return Err(evaluator.estimate_crossing(first, fraction));
                }
                points = around_lowest(points, (fraction, clearance(evaluator, PROBE)));
            }
        }
    }
    Ok(())
}

/// Whether [`find_dip`] would probe at all.
pub fn suggests_dip(evaluator: &Evaluator) -> bool {
    let suggests = |points| near_miss(points).or(near_end(points)).is_some();
    (0..evaluator.crossings.count())
        .any(|switch| (0..2).any(|bound| suggests(sampled_points(evaluator, switch, bound))))
}

/// A fraction of the step, and how far a switch is from one of its bounds there.
type Point = (f64, f64);

#[inline]
fn sampled_points(evaluator: &Evaluator, switch: usize, bound: usize) -> [Point; 3] {
    let point =
        |fraction, sample| (fraction, evaluator.crossings.clearances(switch, sample)[bound]);
    [point(0.0, START), point(evaluator.fractions[MIDDLE], MIDDLE), point(1.0, END)]
}

/// Where the parabola through three points is lowest, if that is between them and near or below 0.
#[inline]
fn near_miss([(x0, y0), (x1, y1), (x2, y2)]: [Point; 3]) -> Option<f64> {
    let (left, right) = ((y1 - y0) * (x2 - x1), (y2 - y1) * (x1 - x0));
    if right <= left || y0.is_nan() {
        return None;
    }
    let bend = (right - left) / ((x1 - x0) * (x2 - x1) * (x2 - x0));
    let lowest = 0.5 * (x0 + x1 - (y1 - y0) / ((x1 - x0) * bend));
    let height = y0 - bend * (lowest - x0) * (lowest - x0);
    let margin = 0.1 * bend * (x2 - x0) * (x2 - x0);
    (lowest > x0 && lowest < x2 && lowest != x1 && height < margin).then_some(lowest)
}

/// A place just inside the end of the step that is far nearer to the switch than the other end.
/// Over a whole step, a parabola may put a dip outside that is just inside.
#[inline]
fn near_end([(_, start), _, (_, end)]: [Point; 3]) -> Option<f64> {
    const INSET: f64 = 0.015;
    (start < 0.1 * end).then_some(INSET).or((end < 0.1 * start).then_some(1.0 - INSET))
}

/// Three neighbours out of the four points, with the lowest among them.
fn around_lowest([first, middle, last]: [Point; 3], new: Point) -> [Point; 3] {
    let [left, right] = if new.0 < middle.0 { [new, middle] } else { [middle, new] };
    if left.1 < right.1 { [first, left, right] } else { [left, right, last] }
}
