//! Least squares within bounds. The Levenberg-Marquardt method itself is the library's.

use std::cell::RefCell;

use anyhow::Result;
use levenberg_marquardt::{LeastSquaresProblem, LevenbergMarquardt};
use nalgebra::{DMatrix, DVector, Dyn, Owned};

/// How often the set of values that are held at a bound may change.
const MOST_PASSES: usize = 12;

/// An error ends the search.
pub trait Problem {
    /// `None` if the model fails there, which only makes the search take a shorter step.
    fn residuals(&mut self, point: &[f64]) -> Result<Option<Vec<f64>>>;

    fn jacobian(&mut self, point: &[f64], residuals: &[f64]) -> Result<DMatrix<f64>>;
}

pub struct Minimum {
    pub point: Vec<f64>,
    pub residuals: Vec<f64>,
    /// False if the search ran out of patience.
    pub has_converged: bool,
}

impl Minimum {
    pub fn cost(&self) -> f64 {
        self.residuals.iter().map(|it| it * it).sum()
    }
}

/// Goes on from a point and its residuals, until the cost changes by less than `tolerance` times itself.
pub fn minimize(
    problem: &mut dyn Problem,
    point: Vec<f64>,
    residuals: Vec<f64>,
    ranges: &[[f64; 2]],
    tolerance: f64,
) -> Result<Minimum> {
    let mut best = Minimum { point, residuals, has_converged: false };
    let mut moving: Vec<_> = (0..ranges.len()).collect();
    let solver = LevenbergMarquardt::new()
        .with_ftol(tolerance)
        .with_xtol(tolerance * 1e-2)
        .with_patience(60);
    for _ in 0..MOST_PASSES {
        let (point, residuals) = (best.point.clone(), Some(best.residuals.clone()));
        let pass = Pass {
            problem: RefCell::new((&mut *problem, None)),
            ranges,
            moving: &moving,
            point,
            residuals,
            best,
            was_clipped: false,
        };
        let (pass, report) = solver.minimize(pass);
        let was_clipped = pass.was_clipped;
        pass.problem.into_inner().1.map_or(Ok(()), Err)?;
        best = pass.best;
        best.has_converged =
            !matches!(report.termination, levenberg_marquardt::TerminationReason::LostPatience);
        if !was_clipped && moving.len() == ranges.len() {
            break;
        }
        // A value at a bound that the cost pushes outwards is held there.
        let slopes = problem
            .jacobian(&best.point, &best.residuals)?
            .tr_mul(&DVector::from_row_slice(&best.residuals));
        let is_held = |&at: &usize| {
            best.point[at] <= ranges[at][0] && slopes[at] > 0.0
                || best.point[at] >= ranges[at][1] && slopes[at] < 0.0
        };
        let next: Vec<_> = (0..ranges.len()).filter(|at| !is_held(at)).collect();
        if next.is_empty() || next == moving && !was_clipped {
            break;
        }
        moving = next;
    }
    Ok(best)
}

/// One search over the values that move. A step past a bound is cut off there.
struct Pass<'a> {
    /// With the error that has ended it.
    problem: RefCell<(&'a mut dyn Problem, Option<anyhow::Error>)>,
    ranges: &'a [[f64; 2]],
    moving: &'a [usize],
    point: Vec<f64>,
    residuals: Option<Vec<f64>>,
    best: Minimum,
    was_clipped: bool,
}

impl LeastSquaresProblem<f64, Dyn, Dyn> for Pass<'_> {
    type ResidualStorage = Owned<f64, Dyn>;
    type JacobianStorage = Owned<f64, Dyn, Dyn>;
    type ParameterStorage = Owned<f64, Dyn>;

    fn set_params(&mut self, values: &DVector<f64>) {
        for (&at, &value) in self.moving.iter().zip(values) {
            self.point[at] = value.max(self.ranges[at][0]).min(self.ranges[at][1]);
            self.was_clipped |= self.point[at] != value;
        }
        let (problem, error) = self.problem.get_mut();
        self.residuals = match problem.residuals(&self.point) {
            Ok(Some(residuals)) => {
                let found = Minimum {
                    point: self.point.clone(),
                    residuals: residuals.clone(),
                    has_converged: false,
                };
                if found.cost() < self.best.cost() {
                    self.best = found;
                }
                Some(residuals)
            }
            // Far worse than anything so far, so that the step is taken back.
            Ok(None) => Some(vec![1e3 * self.best.cost().sqrt(); self.best.residuals.len()]),
            Err(problem) => error.replace(problem).and(None),
        };
    }

    fn params(&self) -> DVector<f64> {
        self.moving.iter().map(|&at| self.point[at]).collect::<Vec<_>>().into()
    }

    fn residuals(&self) -> Option<DVector<f64>> {
        self.residuals.clone().map(Into::into)
    }

    fn jacobian(&self) -> Option<DMatrix<f64>> {
        let (problem, error) = &mut *self.problem.borrow_mut();
        let whole = problem
            .jacobian(&self.point, self.residuals.as_ref()?)
            .map_err(|it| *error = Some(it))
            .ok()?;
        Some(whole.select_columns(self.moving))
    }
}
