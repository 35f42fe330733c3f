//! What an author writes.

use nalgebra::DMatrix;

use crate::error::Result;
use crate::numerics::WorkLimit;
use crate::real::{Dual, Real};
use crate::solver::Solver;
use crate::variables::Variables;
use crate::when::When;

/// A plant's equations. The implementing struct holds its inputs, its parameters and its discrete
/// variables.
pub trait Plant<T: Real>: Variables<T> + Default + 'static {
    /// What is integrated. It holds no Booleans.
    type State: Variables<T> + Default;
    /// What follows from the state, and is computed only when read. `()` if nothing does.
    type Outputs: Variables<T> + Default;

    /// The run that importers offer by default.
    const EXPERIMENT: Experiment = Experiment::DEFAULT;
    /// The longest communication step, in seconds. A longer one is refused at once.
    const LONGEST_STEP: f64 = 1e5;
    /// The longest step that the solver takes within one. Set it below the width of any smooth,
    /// lone feature, such as a Gaussian pulse, that could fit between two samples.
    const LONGEST_INNER_STEP: f64 = f64::INFINITY;
    /// How often the solver may evaluate the rates.
    const WORK_LIMIT: WorkLimit = WorkLimit { per_second: 1e6, reserve: 2e7 };

    /// Whether the rates and the events have all the physics, although there is an own
    /// [`step`](Self::step). Only then can such a plant be a part, where that doesn't run.
    const RATES_ARE_COMPLETE: bool = false;

    /// The rate of change of each state.
    fn rates(&self, state: &Self::State, time: T) -> Self::State;

    /// What happens at single moments: `if when.falls(state.h) { state.v = -state.v; }`. The body
    /// of such an `if` may change the state and the discrete variables. Nothing else here may.
    #[inline(always)]
    fn events(&mut self, _state: &mut Self::State, when: &mut When<T>) {
        when.is_ignored = true;
    }

    /// Sets the inputs of this plant's [parts](crate::Part), before anything that uses them. An
    /// input that is set here is no input of the FMU.
    fn wire(&mut self, _state: &Self::State, _time: T) {}

    /// Tells a part a hash of its full name.
    #[doc(hidden)]
    fn take_place(&mut self, _place: u32) {}

    /// The outputs that are not states.
    fn outputs(&self, _state: &Self::State, _time: T) -> Self::Outputs {
        Self::Outputs::default()
    }

    /// Fills in the calculated and internal fields from the parameters, whenever those change. It
    /// may also set the parameters of parts.
    fn calculate(&mut self) {}

    /// Checks the rules that span several parameters. Declared ranges are checked already.
    fn check(&self) -> Result {
        Ok(())
    }

    /// The state to start from. A state that declares `start` is the importer's to set, and keeps
    /// that value.
    fn initial_state(&self) -> Self::State {
        Self::State::default()
    }

    /// [`Self::initial_state`] for a plant that needs to see the start values: `given` has the
    /// importer's value of each state that declares `start`, and 0 for the others.
    fn initial_state_given(&self, _given: &Self::State) -> Self::State {
        self.initial_state()
    }

    /// Runs before each communication step, as to clear a sum over the step.
    fn before_step(&self, _state: &mut Self::State) {}

    /// Runs after each communication step, as to take whole turns off an angle.
    fn after_step(&self, _state: &mut Self::State) {}

    /// Moves the state on by one communication step, with the inputs held. Override it only for a
    /// scheme that is part of the model. It then stands in for the rates, the events and the two
    /// functions above.
    #[inline]
    fn step(&self, state: &mut Self::State, time: f64, step: f64, solver: &mut Solver) -> Result {
        if solver.takes_over::<Self>() {
            return Ok(());
        }
        self.before_step(state);
        solver.advance(state, time, step, |state, time| self.rates(state, time))?;
        self.after_step(state);
        Ok(())
    }
}

/// A plant's default run, from time 0.
#[derive(Clone, Copy, Debug)]
pub struct Experiment {
    /// Seconds to run for.
    pub stop_time: f64,
    /// Seconds between communication points.
    pub step: f64,
    /// The solver's tolerance when the importer gives none.
    pub tolerance: f64,
}

impl Experiment {
    /// Ten seconds in steps of 10 ms, at a tolerance of 1e-7.
    pub const DEFAULT: Self = Self { stop_time: 10.0, step: 0.01, tolerance: 1e-7 };
}

/// The exact Jacobian of `function` at `point`: a row for each value that it returns, and a column
/// for each value of the point, in the order of declaration.
pub fn linearize<In: Variables<Dual>, Out: Variables<Dual>>(
    point: &impl Variables<f64>,
    function: impl Fn(In) -> Out,
) -> DMatrix<f64> {
    let point = point.to_vec();
    let mut jacobian = DMatrix::zeros(Out::LEN, In::LEN);
    for column in 0..In::LEN {
        let seeded = In::from_fn(0, &|index| Dual::new(point[index], f64::from(index == column)));
        function(seeded).for_each(0, &mut |row, value| jacobian[(row, column)] = value.eps);
    }
    jacobian
}
