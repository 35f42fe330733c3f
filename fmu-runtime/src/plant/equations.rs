//! The trait that an author implements.

use super::checks::check_consistency;
use super::field::has_settable_start;
use super::real::Real;
use super::variables::{Variables, count_results, numbers};
use super::when::When;
use crate::error::Result;
use crate::numerics::WorkLimit;

/// A plant's own integration scheme. It moves the state on from a time by one communication step,
/// both in seconds, with the inputs held.
pub type Scheme<P, T> = fn(&P, &mut <P as Plant<T>>::State, f64, f64) -> Result;

/// A plant's equations. The implementing struct holds its inputs, its parameters and its discrete
/// variables.
pub trait Plant<T: Real>: Variables<T> + Default + 'static {
    /// What is integrated. It holds no Booleans.
    type State: Variables<T> + Default + 'static;
    /// What follows from the state, and is computed only when read. `()` if nothing does.
    type Outputs: Variables<T> + Default;

    /// The run that importers offer by default.
    const EXPERIMENT: Experiment = Experiment::DEFAULT;
    /// The longest communication step, in seconds. A longer one is refused at once.
    const LONGEST_STEP: f64 = 1e5;
    /// The longest step that the solver takes within one. Set it below the width of any feature
    /// that is computed in plain `f64`, or that a solver in Model Exchange must not miss.
    const LONGEST_INNER_STEP: f64 = f64::INFINITY;
    /// How often the solver may evaluate the rates.
    const WORK_LIMIT: WorkLimit = WorkLimit { per_second: 1e6, reserve: 2e7 };
    /// A scheme that takes the solver's place in Co-Simulation, for a model whose numbers must be
    /// those of an original. [`Self::events`], [`Self::before_step`] and [`Self::after_step`] then
    /// don't run. It must integrate the same physics as the rates and the events, which serve the
    /// plant as a part, in Model Exchange and for derivatives.
    const SCHEME: Option<Scheme<Self, T>> = None;

    /// The rate of change of each state. Only a plant without states of its own may leave it out.
    #[inline]
    fn rates(&self, _state: &Self::State, _time: T) -> Self::State {
        const { assert!(Self::State::LEN == 0, "a plant with states needs `fn rates`") };
        Self::State::default()
    }

    /// What happens at single moments: `if when.falls(state.h) { state.v = -state.v; }`. The body
    /// of such an `if` may change the state and the discrete variables. Nothing else here may.
    #[inline]
    fn events(&mut self, _state: &mut Self::State, when: &mut When<T>) {
        when.without_events += 1;
    }

    /// Sets the inputs of this plant's [parts](crate::Part), before anything that uses them. An
    /// input that is set here is no input of the FMU.
    fn wire(&mut self, _state: &Self::State, _time: T) {}

    /// What the plant's `#[algebraic]` unknowns make 0, one value for each: a number, an array or a
    /// tuple of them. [`Self::wire`] runs first, so they may close a loop among parts.
    fn residuals(&self, _state: &Self::State, _time: T) -> impl Variables<T> {}

    /// What the state keeps at 0, such as `x² + y² − length²`. The rates must keep that too, but for the
    /// solver's error. The state is moved back by the shortest way at the start, and after each step and event.
    fn constraints(&self, _state: &Self::State, _time: T) -> impl Variables<T> {}

    /// Gives a part the hash of its full name, which seeds its noise.
    #[doc(hidden)]
    fn set_name_hash(&mut self, _hash: u32) {}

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

    /// Sets the initial state of parts, as in `self.cell.state.charge = self.initial_charge`. A state
    /// that is set here is no longer the importer's to set.
    fn start_parts(&mut self) {}

    /// Runs before each communication step, as to clear a sum over the step.
    fn before_step(&self, _state: &mut Self::State) {}

    /// Runs after each communication step, as to take whole turns off an angle.
    fn after_step(&self, _state: &mut Self::State) {}

    /// The declared start values. A plant with parts adds those that it declares for them.
    #[doc(hidden)]
    fn start_values() -> Self::State {
        Self::State::default()
    }

    /// How many constraints there are. A plant with parts adds theirs.
    #[doc(hidden)]
    #[inline]
    fn constraint_count() -> usize {
        count_results(|(plant, state, time): (&'static Self, &'static Self::State, T)| {
            plant.constraints(state, time)
        })
    }

    #[doc(hidden)]
    fn each_constraint(&self, state: &Self::State, time: T, visit: &mut dyn FnMut(T)) {
        self.constraints(state, time).for_each(0, &mut |_, value| visit(value));
    }

    /// The state that a run begins with: the importer's value, from `given`, of each state that
    /// declares `start`, and [`Self::initial_state`] for the others. A plant with parts adds theirs.
    #[doc(hidden)]
    fn state_at_start(&self, given: &Self::State) -> Self::State {
        let is_given = has_settable_start(Self::State::FIELDS);
        let (given, initial) = (given.to_vec(), self.initial_state().to_vec());
        let values: Vec<_> =
            (0..given.len()).map(|at| if is_given[at] { given[at] } else { initial[at] }).collect();
        Self::State::from_slice(&values)
    }

    /// Fails if [`Self::SCHEME`] disagrees with the rates here. A plant with parts checks theirs.
    #[doc(hidden)]
    fn check_scheme(&self, state: &Self::State, time: T) -> Result {
        let Some(scheme) = Self::SCHEME else { return Ok(()) };
        let (step, mut end) = (1e-6 * Self::EXPERIMENT.step, *state);
        scheme(self, &mut end, time.number(), step)?;
        let rates = [self.rates(state, time), self.rates(&end, time + step)];
        let [states, rates] = [[*state, end], rates].map(|pair| pair.map(|it| numbers(&it)));
        check_consistency(Self::State::FIELDS, step, states, rates)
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
