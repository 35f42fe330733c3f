//! What the derive macro says about a struct's parts.
#![allow(missing_docs, reason = "only the derive macro implements these")]

use crate::error::Result;
use crate::plant::equations::Plant;
use crate::plant::real::Real;
use crate::plant::variables::Variables;
use crate::plant::when::When;

/// The defaults are those of a struct without parts.
pub trait Assembly: Sized + 'static {
    type Number: Real;
    /// The plant to run: the struct itself, or its [`Flattened`](super::Flattened).
    type Flattened;
    /// That plant in each of the runtime's number types. Only the derive macro can name these.
    type InSwitching;
    type InDual;
    type InInterval;
    type InTagged;
    type InTrace;
    /// A group for each part, under the part's name.
    type PartStates: Variables<Self::Number> + Default;
    type PartOutputs: Variables<Self::Number> + Default;

    const PART_COUNT: usize = 0;
    /// The shortest `LONGEST_INNER_STEP` of any part.
    const INNER_STEP_OF_PARTS: f64 = f64::INFINITY;

    #[inline]
    fn constraints_of_parts() -> usize {
        0
    }

    /// An array of parts counts as one.
    fn part(&mut self, _index: usize) -> (&'static str, &mut dyn AnyPart<Self::Number>) {
        unreachable!("there are no parts")
    }

    #[inline]
    fn load_parts(&mut self, _states: &Self::PartStates, _time: Self::Number) {}

    #[inline]
    fn part_states(&self) -> Self::PartStates {
        Default::default()
    }

    #[inline]
    fn part_rates(&self) -> Self::PartStates {
        Default::default()
    }

    #[inline]
    fn part_outputs(&self) -> Self::PartOutputs {
        Default::default()
    }
}

pub type FlattenedOf<P> = <P as Assembly>::Flattened;

/// A plant that can be a part.
#[diagnostic::on_unimplemented(message = "`{Self}` is no plant, so it can't be a part")]
pub trait Component: Assembly + Plant<<Self as Assembly>::Number> {}

impl<P: Assembly + Plant<<P as Assembly>::Number>> Component for P {}

/// The functions of [`Plant`], run on a part's own state and on its parts in turn.
pub trait AnyPart<T> {
    fn calculate_all(&mut self, name_hash: u32);
    fn check_all(&mut self) -> Result;
    fn check_schemes(&mut self) -> Result;
    fn start_all(&mut self);
    fn wire_all(&mut self);
    fn run_events(&mut self, when: &mut When<T>);
    fn run_before_step(&mut self);
    fn run_after_step(&mut self);
    fn visit_constraints(&mut self, visit: &mut dyn FnMut(T));
}

/// A part's variables together with those of its own parts, for the derive macro.
#[diagnostic::on_unimplemented(
    message = "a #[part] has a type like `Part<Motor<T>>`, or is an array of those"
)]
pub trait WithParts {
    type Number;
    type State;
    type Outputs;
    const LONGEST_INNER_STEP: f64;

    fn constraint_count() -> usize;
    fn load(&mut self, state: &Self::State, time: Self::Number);
    fn all_states(&self) -> Self::State;
    /// Call `wire_all` before this and before `all_outputs`.
    fn all_rates(&self) -> Self::State;
    fn all_outputs(&self) -> Self::Outputs;
}
