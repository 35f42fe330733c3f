//! The root of one equation: by secants while those gain, and within a bracket once there is one.

use super::newton::Unsolved;

/// Enough to halve any bracket down to its last digits, with secant steps in between.
const MOST_ROUNDS: usize = 400;
/// A secant step of this part of the root is the last, if its two points are close.
const LAST_STEP: f64 = 1e-11;
const CLOSE: f64 = 1e-5;
/// The residual at a root is below this part of the largest. At a jump or a pole it is not.
const SMALL_RESIDUAL: f64 = 1e-3;
/// How often the search for a change of sign doubles its reach.
const MOST_DOUBLINGS: usize = 150;

#[derive(Clone, Copy)]
struct Sample {
    x: f64,
    residual: f64,
}

impl Sample {
    fn opposes(self, other: Self) -> bool {
        self.residual == 0.0
            || other.residual == 0.0
            || (self.residual < 0.0) != (other.residual < 0.0)
    }
}

struct Search<F> {
    residual: F,
    least: f64,
    largest: f64,
}

#[inline]
pub fn root_near(guess: f64, residual: impl FnMut(f64) -> f64) -> Result<f64, Unsolved> {
    let mut search = Search { residual, least: f64::MAX, largest: 0.0 };
    let first = search.at(guess);
    if first.residual == 0.0 {
        return Ok(guess);
    }
    let beside = search.at(guess + 1e-6 * guess.abs().max(1e-2));
    search.refine(first, beside).or_else(|| search.widen(first)).ok_or(
        match search.least == search.largest {
            true => Unsolved::Singular(0),
            false => Unsolved::NoRoot,
        },
    )
}

pub fn root_between(ends: [f64; 2], residual: impl FnMut(f64) -> f64) -> Result<f64, Unsolved> {
    let mut search = Search { residual, least: f64::MAX, largest: 0.0 };
    let [low, high] = ends.map(|end| search.at(end));
    low.opposes(high).then(|| search.refine(low, high)).flatten().ok_or(Unsolved::NoRoot)
}

impl<F: FnMut(f64) -> f64> Search<F> {
    #[inline]
    fn at(&mut self, x: f64) -> Sample {
        let residual = (self.residual)(x);
        if residual.is_finite() {
            (self.least, self.largest) =
                (self.least.min(residual.abs()), self.largest.max(residual.abs()));
        }
        Sample { x, residual }
    }

    /// `None` if secants stop gaining before there is a bracket, or if the bracket holds no root.
    fn refine(&mut self, mut best: Sample, mut new: Sample) -> Option<f64> {
        // The other end of the bracket, and the lengths of the last two steps.
        let (mut far, mut steps) = (None::<Sample>, [f64::INFINITY; 2]);
        for round in 0..MOST_ROUNDS {
            if new.residual.is_nan() || best.residual.is_nan() {
                return None;
            }
            let (crosses, is_worse) = (new.opposes(best), new.residual.abs() > best.residual.abs());
            let last = if is_worse && (crosses || far.is_none()) {
                new
            } else {
                std::mem::replace(&mut best, new)
            };
            far = if crosses { Some(last) } else { far };
            if best.residual == 0.0 {
                return Some(best.x);
            }
            let mut step = best.residual * ((last.x - best.x) / (best.residual - last.residual));
            let (size, is_small) =
                (best.x.abs(), best.residual.abs() <= SMALL_RESIDUAL * self.largest);
            let is_close = (best.x - last.x).abs() <= CLOSE * size && last.residual.is_finite();
            if step.abs() <= LAST_STEP * size {
                if is_close && is_small {
                    // A guess that is the root but for rounding stays as it is.
                    return Some(if step.abs() <= 1e-14 * size { best.x } else { best.x + step });
                }
                step = (100.0 * LAST_STEP * size).copysign(step);
            }
            if let Some(far) = far {
                let half = 0.5 * (far.x - best.x);
                if half.abs() <= f64::EPSILON * size || round + 1 == MOST_ROUNDS {
                    return is_small.then_some(best.x);
                }
                let gains = step / half > 0.0 && step / half < 1.5 && step.abs() < 0.5 * steps[1];
                step = if gains { step } else { half };
            } else {
                let crawls = round > 3 && step.abs() > 0.8 * steps[1] && step.abs() > CLOSE * size;
                if !step.is_normal() || crawls || round > 60 || is_worse && round > 0 && !is_close {
                    return None;
                }
            }
            (new, steps) = (self.at(best.x + step), [step.abs(), steps[0]]);
        }
        None
    }

    /// Looks ever further to both sides for a change of sign, and up to the edges of the residual's domain.
    #[cold]
    fn widen(&mut self, first: Sample) -> Option<f64> {
        // On each side, the furthest sample that has a residual, and a point past it that has none.
        let (mut sides, mut reach) = ([(first, None::<f64>); 2], 1e-3 * first.x.abs().max(1e-2));
        for _ in 0..MOST_DOUBLINGS {
            for ((inside, outside), sign) in sides.iter_mut().zip([1.0, -1.0]) {
                let new =
                    self.at(outside.map_or(first.x + sign * reach, |it| 0.5 * (it + inside.x)));
                if new.residual.is_nan() {
                    *outside = Some(new.x).filter(|_| !inside.residual.is_nan());
                    continue;
                }
                let before = std::mem::replace(inside, new);
                // A guess outside the domain gives way to the first point within it.
                if before.residual.is_nan() {
                    return if new.residual == 0.0 { Some(new.x) } else { self.widen(new) };
                }
                if let Some(root) = new.opposes(before).then(|| self.refine(before, new)).flatten()
                {
                    return Some(root);
                }
            }
            reach *= 2.0;
        }
        None
    }
}
