//! The root of several equations, by Newton's method with differences, in borrowed memory.
//!
//! A step is judged by the correction that would follow it (Deuflhard's natural monotonicity), so the
//! residuals may be of any size.

use super::scaled_matrix::ScaledMatrix;

/// Unknowns are taken to be at least of the first size. If that proves wrong, the others are tried.
const LEAST_SIZES: [f64; 3] = [1.0, 1e-6, 1e-12];
const MOST_ROUNDS: usize = 100;
/// As parts of the unknowns' sizes: the step of a difference, a correction that is the last, and one
/// that is only rounding if it fails to shrink.
const DIFFERENCE: f64 = 1e-6;
const LAST_CORRECTION: f64 = 1e-13;
const ROUNDING: f64 = 1e-9;
/// Differences shrink to this where a slope changes within the usual one, as a square root's does near 0.
const FINEST_DIFFERENCE: f64 = 1e-15;
/// How often a point at which the matrix is singular is left for another.
const MOST_ESCAPES: usize = 3;
/// How many lists of `n` numbers the method works in, besides its matrix.
pub const VECTORS: usize = 7;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unsolved {
    NoRoot,
    /// The equations leave this unknown open.
    Singular(usize),
}

/// Writes the residuals at a point.
pub type Residuals<'a> = &'a mut dyn FnMut(&[f64], &mut [f64]);

pub struct Newton<'a, 'm> {
    residuals: Residuals<'a>,
    matrix: &'a mut ScaledMatrix<'m>,
    /// The present point, its residuals, and its correction.
    x: &'a mut [f64],
    at_x: &'a mut [f64],
    step: &'a mut [f64],
    /// The same for a point that is tried.
    tried: &'a mut [f64],
    at_tried: &'a mut [f64],
    next_step: &'a mut [f64],
    least_size: f64,
}

/// Replaces the guess by a root.
pub fn root_of_system(
    root: &mut [f64],
    room: &mut [f64],
    matrix: &mut ScaledMatrix,
    residuals: Residuals,
) -> Result<(), Unsolved> {
    let mut lists = room.chunks_exact_mut(root.len());
    let [guess, x, at_x, step, tried, at_tried, next_step] =
        [(); VECTORS].map(|()| lists.next().unwrap_or_default());
    guess.copy_from_slice(root);
    let (mut newton, mut outcome) = (
        Newton { residuals, matrix, x, at_x, step, tried, at_tried, next_step, least_size: 0.0 },
        None,
    );
    for least_size in LEAST_SIZES {
        newton.x.copy_from_slice(guess);
        newton.least_size = least_size;
        let found = newton.converge();
        let is_sure = found.is_ok()
            && (newton.x.iter().all(|it| it.abs() >= least_size) || newton.is_linear_nearby());
        if is_sure || outcome.is_none_or(|first: Result<(), _>| first.is_err() && found.is_ok()) {
            root.copy_from_slice(newton.x);
            outcome = Some(found);
        }
        if is_sure {
            break;
        }
    }
    outcome.unwrap_or(Err(Unsolved::NoRoot))
}

/// Fills a matrix with forward differences, or backward ones at the edge of the domain.
pub fn differences(
    matrix: &mut ScaledMatrix,
    x: &mut [f64],
    at_x: &[f64],
    least_size: f64,
    residuals: Residuals,
) {
    differences_over(DIFFERENCE, matrix, x, at_x, least_size, residuals);
}

fn differences_over(
    share: f64,
    matrix: &mut ScaledMatrix,
    x: &mut [f64],
    at_x: &[f64],
    least_size: f64,
    residuals: Residuals,
) {
    for index in 0..x.len() {
        let (value, column) = (x[index], matrix.column(index));
        for sign in [1.0, -1.0] {
            x[index] = value + sign * share * value.abs().max(least_size);
            residuals(x, column);
            column
                .iter_mut()
                .zip(at_x)
                .for_each(|(slope, centre)| *slope = (*slope - centre) / (x[index] - value));
            if is_finite(column) {
                break;
            }
        }
        x[index] = value;
    }
}

fn is_finite(values: &[f64]) -> bool {
    values.iter().all(|it| it.is_finite())
}

impl Newton<'_, '_> {
    fn converge(&mut self) -> Result<(), Unsolved> {
        let mut difference = DIFFERENCE;
        self.iterate(&mut difference)?;
        if difference < DIFFERENCE && self.is_at_a_jump() { Err(Unsolved::NoRoot) } else { Ok(()) }
    }

    /// Across a jump a fine difference is so steep that the correction vanishes, though a residual does not.
    fn is_at_a_jump(&mut self) -> bool {
        differences(self.matrix, self.x, self.at_x, self.least_size, self.residuals);
        let changes = &mut *self.at_tried;
        changes.fill(0.0);
        for (index, x) in self.x.iter().enumerate() {
            let width = DIFFERENCE * x.abs().max(self.least_size);
            for (change, slope) in changes.iter_mut().zip(self.matrix.column(index)) {
                *change += slope.abs() * width;
            }
        }
        // `is_linear_nearby` goes on to solve with it.
        let _ = self.matrix.factor();
        self.at_x.iter().zip(changes).any(|(residual, change)| residual.abs() > 1e-2 * *change)
    }

    fn iterate(&mut self, difference: &mut f64) -> Result<(), Unsolved> {
        self.enter_domain()?;
        let (mut needs_matrix, mut escapes) = (true, 0);
        // The outcome if it can get no further.
        let mut stalled = Err(Unsolved::NoRoot);
        for round in 0..MOST_ROUNDS {
            if needs_matrix {
                let Self { matrix, x, at_x, least_size, residuals, .. } = self;
                differences_over(*difference, matrix, x, at_x, *least_size, *residuals);
                if let Err(open) = self.matrix.factor() {
                    if stalled.is_ok() {
                        break;
                    }
                    if escapes == MOST_ESCAPES {
                        return Err(if round == escapes {
                            Unsolved::Singular(open)
                        } else {
                            Unsolved::NoRoot
                        });
                    }
                    (escapes, *difference) = (escapes + 1, DIFFERENCE);
                    self.x.iter_mut().zip(1..).for_each(|(x, count)| {
                        *x += x.abs().max(self.least_size) / f64::from(7 + count)
                    });
                    self.enter_domain()?;
                    continue;
                }
                self.step.copy_from_slice(self.at_x);
                self.matrix.solve(self.step);
            }
            if self
                .x
                .iter()
                .zip(&*self.step)
                .all(|(x, step)| step.abs() <= LAST_CORRECTION * x.abs())
            {
                return Ok(());
            }
            let (before, after) = (self.norm(self.step), self.try_part(1.0));
            let (halves, is_fast) = (after <= 0.5 * before, after <= 1e-3 * before);
            if before <= 1e-20 || before <= FINEST_DIFFERENCE && !halves {
                return Ok(());
            }
            if !is_fast && !needs_matrix {
                needs_matrix = true;
                continue;
            }
            stalled = if before <= ROUNDING { Ok(()) } else { Err(Unsolved::NoRoot) };
            let part = if is_fast { Some(1.0) } else { self.choose_part(before, after) };
            needs_matrix = !is_fast;
            // A slow round may mean that the differences are wider than the step, so they shrink below it.
            let finer = part.map_or(1e-3 * *difference, |part| 0.1 * part * before);
            let is_finest = *difference == FINEST_DIFFERENCE;
            if after > 0.1 * before {
                *difference = finer.clamp(FINEST_DIFFERENCE, *difference);
            }
            if is_finest && (part.is_none() || stalled.is_ok() && !halves) {
                break;
            }
            if part.is_some() {
                std::mem::swap(&mut self.x, &mut self.tried);
                std::mem::swap(&mut self.at_x, &mut self.at_tried);
                std::mem::swap(&mut self.step, &mut self.next_step);
            }
        }
        stalled
    }

    /// A guess at which an exponential overflows is drawn towards 0, and one of 0 is moved off it.
    fn enter_domain(&mut self) -> Result<(), Unsolved> {
        for _ in 0..MOST_ROUNDS {
            (self.residuals)(self.x, self.at_x);
            if is_finite(self.at_x) {
                return Ok(());
            }
            self.x.iter_mut().for_each(|x| *x = if *x == 0.0 { self.least_size } else { 0.5 * *x });
        }
        Err(Unsolved::NoRoot)
    }

    /// Tries a part of the step, and gives the size of the correction that would follow.
    fn try_part(&mut self, part: f64) -> f64 {
        self.tried
            .iter_mut()
            .zip(self.x.iter().zip(&*self.step))
            .for_each(|(tried, (x, step))| *tried = x - part * step);
        (self.residuals)(self.tried, self.at_tried);
        self.next_step.copy_from_slice(self.at_tried);
        self.matrix.solve(self.next_step);
        if is_finite(self.next_step) { self.norm(self.next_step) } else { f64::INFINITY }
    }

    /// Shortens a step that overshoots. Lengthens one that crawls, as down an exponential.
    fn choose_part(&mut self, before: f64, mut after: f64) -> Option<f64> {
        let mut part = 1.0;
        if (0.3 * before..0.45 * before).contains(&after) {
            while part < 1024.0 {
                let further = self.try_part(2.0 * part);
                if further >= after {
                    break;
                }
                (part, after) = (2.0 * part, further);
            }
            self.try_part(part);
        }
        while after > (1.0 - 0.25 * part.min(1.0)) * before {
            part *= 0.5;
            if part * before < f64::EPSILON {
                return None;
            }
            after = self.try_part(part);
        }
        Some(part)
    }

    fn norm(&self, change: &[f64]) -> f64 {
        change
            .iter()
            .zip(&*self.x)
            .map(|(change, x)| change.abs() / x.abs().max(self.least_size))
            .fold(0.0, f64::max)
    }

    /// Whether the matrix holds for a far shorter difference too. If not, the unknowns are smaller than was thought.
    fn is_linear_nearby(&mut self) -> bool {
        self.step
            .iter_mut()
            .zip(&*self.x)
            .for_each(|(step, x)| *step = -ROUNDING * x.abs().max(self.least_size));
        self.try_part(1.0);
        self.matrix.solve(self.at_x);
        (0..self.x.len()).all(|at| {
            (self.next_step[at] - self.at_x[at] + self.step[at]).abs() <= 0.5 * self.step[at].abs()
        })
    }
}
