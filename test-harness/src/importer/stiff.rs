//! The backward differentiation formulas of diffsol, on an FMU's equations.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use anyhow::{Result, anyhow, ensure};
use diffsol::{
    Bdf, DiffsolError, NalgebraContext, NalgebraLU, NalgebraMat, NalgebraVec, OdeBuilder,
    OdeEquationsImplicit, OdeSolverMethod, OdeSolverProblem, Vector,
};

use super::equations::Equations;
use super::link::is_discard;

type Matrix = NalgebraMat<f64>;
type State = NalgebraVec<f64>;

/// Each failure to converge shortens the step to 0.3 of itself.
const MOST_FAILURES: usize = 60;
/// Finer than this, the solver would drown in rounding errors.
const LEAST_TOLERANCE: f64 = 1e-13;

pub struct Stiff {
    solver: Solving,
    rates: Rc<Rates>,
    interpolated: State,
}

impl Stiff {
    pub fn new(
        equations: Rc<Equations>,
        time: f64,
        stop_time: Option<f64>,
        state: &[f64],
        nominals: Vec<f64>,
        tolerance: f64,
    ) -> Result<Self> {
        let (start, tolerance) = (state.to_vec(), tolerance.max(LEAST_TOLERANCE));
        let absolute: Vec<_> = nominals.iter().map(|nominal| nominal * tolerance).collect();
        let rates = Rc::new(Rates {
            equations,
            nominals,
            failure: RefCell::default(),
            base: RefCell::default(),
            latest_time: stop_time.map_or(f64::INFINITY, |stop| stop.max(time)).into(),
        });
        let (for_rates, for_slopes) = (rates.clone(), rates.clone());
        let mut problem = OdeBuilder::<Matrix>::new()
            .t0(time)
            .rtol(tolerance)
            .atol(absolute)
            .rhs_implicit(
                move |state, _, time, rates| for_rates.at(time, state, rates),
                move |state, _, time, direction, slopes| {
                    for_slopes.along(time, state, direction, slopes)
                },
            )
            .init(move |_, _, state| state.copy_from_slice(&start), state.len())
            .build()?;
        problem.ode_options.max_number_timesteps = usize::MAX;
        problem.ode_options.max_nonlinear_solver_failures = MOST_FAILURES;
        problem.ode_options.min_timestep = f64::MIN_POSITIVE;
        let solver =
            rates.explain(Solving::try_new(Box::new(problem), |problem| problem.solver()))?;
        rates.latest_time.set(f64::INFINITY);
        Ok(Self {
            solver,
            rates,
            interpolated: State::from_slice(state, NalgebraContext::default()),
        })
    }

    /// Takes one step, which ends at the horizon or before it, and returns where.
    pub fn step(&mut self, horizon: f64) -> Result<f64> {
        let reached = self.solver.with_dependent_mut(|_, solver| solver.step_towards(horizon));
        self.rates.explain(reached)
    }

    /// The state at a time within the last step.
    pub fn interpolate(&mut self, time: f64, state: &mut [f64]) -> Result<()> {
        self.solver.borrow_dependent().state_at(time, &mut self.interpolated)?;
        state
            .iter_mut()
            .enumerate()
            .for_each(|(index, value)| *value = self.interpolated.get_index(index));
        ensure!(state.iter().all(|value| value.is_finite()), "the state diverges by t = {time}");
        Ok(())
    }
}

/// The solver's functions can't fail. They give NaN, and the failure waits here.
struct Rates {
    equations: Rc<Equations>,
    nominals: Vec<f64>,
    failure: RefCell<Option<anyhow::Error>>,
    /// The time, the state and the rates that differences are taken from.
    base: RefCell<(f64, Vec<f64>, Vec<f64>)>,
    /// To size its first step the solver tries a time of its own choice, which the FMU may refuse
    /// if it is past the stop time. Later steps have a horizon.
    latest_time: Cell<f64>,
}

impl Rates {
    fn at(&self, time: f64, state: &[f64], rates: &mut [f64]) {
        let (mut failure, time) = (self.failure.borrow_mut(), time.min(self.latest_time.get()));
        rates.fill(f64::NAN);
        // After Discard a shorter step may do, but after Error no call is allowed.
        if failure.as_ref().is_none_or(is_discard) && state.iter().all(|value| value.is_finite()) {
            *failure =
                self.equations.place(time, state).and_then(|()| self.equations.rates(rates)).err();
            failure.iter().for_each(|_| rates.fill(f64::NAN));
        }
    }

    /// The Jacobian times a direction, by a difference.
    fn along(&self, time: f64, state: &[f64], direction: &[f64], slopes: &mut [f64]) {
        let (base_time, base_state, base_rates) = &mut *self.base.borrow_mut();
        if (*base_time, &base_state[..]) != (time, state) {
            (*base_time, *base_state, *base_rates) = (time, state.to_vec(), state.to_vec());
            self.at(time, state, base_rates);
        }
        let sizes = state
            .iter()
            .zip(&self.nominals)
            .map(|(value, nominal)| value.abs().max(1e-3 * nominal));
        let speed =
            sizes.zip(direction).map(|(size, change)| change.abs() / size).fold(0.0, f64::max);
        let step = f64::EPSILON.sqrt() / speed.max(f64::MIN_POSITIVE);
        let moved: Vec<_> =
            state.iter().zip(direction).map(|(value, change)| value + step * change).collect();
        self.at(time, &moved, slopes);
        for (slope, base) in slopes.iter_mut().zip(base_rates) {
            // A Jacobian need not be right, but with NaN in it no step would converge.
            *slope = Some((*slope - *base) / step).filter(|it| it.is_finite()).unwrap_or(0.0);
        }
    }

    /// The FMU's own failure says more than the solver's.
    fn explain<T>(&self, outcome: Result<T, DiffsolError>) -> Result<T> {
        match (self.failure.take(), outcome) {
            (Some(failure), outcome) if outcome.is_err() || !is_discard(&failure) => Err(failure),
            (_, outcome) => outcome.map_err(|error| anyhow!("the solver gave up: {error}")),
        }
    }
}

type Borrowing<'a> = Box<dyn Solver + 'a>;

self_cell::self_cell!(
    /// A solver borrows its problem. Both are boxed, since their types have closures in them.
    struct Solving {
        owner: Box<dyn Problem>,
        #[covariant]
        dependent: Borrowing,
    }
);

trait Problem {
    fn solver(&self) -> Result<Borrowing<'_>, DiffsolError>;
}

trait Solver {
    fn step_towards(&mut self, horizon: f64) -> Result<f64, DiffsolError>;
    fn state_at(&self, time: f64, state: &mut State) -> Result<(), DiffsolError>;
}

impl<E: OdeEquationsImplicit<T = f64, V = State, M = Matrix, C = NalgebraContext>> Problem
    for OdeSolverProblem<E>
{
    fn solver(&self) -> Result<Borrowing<'_>, DiffsolError> {
        Ok(Box::new(self.bdf::<NalgebraLU<f64>>()?))
    }
}

impl<E: OdeEquationsImplicit<T = f64, V = State, M = Matrix, C = NalgebraContext>> Solver
    for Bdf<'_, E, NalgebraLU<f64>>
{
    fn step_towards(&mut self, horizon: f64) -> Result<f64, DiffsolError> {
        let (from, step) = (self.state().t, self.state().h);
        // The solver refuses a step that is lost in rounding, in which nothing moves.
        if horizon - from <= 200.0 * f64::EPSILON * (from.abs() + step) {
            return Ok(horizon);
        }
        if horizon.is_finite() {
            self.set_stop_time(horizon)?;
        }
        self.step().map(|_| self.state().t)
    }

    fn state_at(&self, time: f64, state: &mut State) -> Result<(), DiffsolError> {
        if time >= self.state().t {
            state.copy_from(self.state().y);
            return Ok(());
        }
        self.interpolate_inplace(time, state)
    }
}
