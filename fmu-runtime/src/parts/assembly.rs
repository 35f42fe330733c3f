//! What the derive macro says about a struct's parts.
#![allow(missing_docs, reason = "only the derive macro implements these")]

use crate::error::Result;
use crate::plant::Plant;
use crate::real::Real;
use crate::variables::Variables;
use crate::when::When;

/// The defaults are those of a struct without parts.
pub trait Assembly: Sized + 'static {
    type Number: Real;
    /// The plant to run: the struct itself, or its [`Whole`](super::Whole).
    type Whole;
    /// A group for each part, under the part's name.
    type PartStates: Variables<Self::Number> + Default;
    type PartOutputs: Variables<Self::Number> + Default;

    const PART_COUNT: usize = 0;
    /// The shortest that any part asks for.
    const INNER_STEP_OF_PARTS: f64 = f64::INFINITY;

    fn part(&mut self, _index: usize) -> (&'static str, &mut dyn AnyPart<Self::Number>) {
        unreachable!("there are no parts")
    }

    #[inline(always)]
    fn load_parts(&mut self, _states: &Self::PartStates, _time: Self::Number) {}

    #[inline(always)]
    fn part_states(&self) -> Self::PartStates {
        Default::default()
    }

    #[inline(always)]
    fn part_rates(&self) -> Self::PartStates {
        Default::default()
    }

    #[inline(always)]
    fn part_outputs(&self) -> Self::PartOutputs {
        Default::default()
    }
}

pub type WholeOf<P> = <P as Assembly>::Whole;

/// A plant that can be a part.
#[diagnostic::on_unimplemented(message = "`{Self}` is no plant, so it can't be a part")]
pub trait Component: Assembly + Plant<<Self as Assembly>::Number> {}

impl<P: Assembly + Plant<<P as Assembly>::Number>> Component for P {}

/// The functions of [`Plant`], run on a part's own state and on its parts in turn.
pub trait AnyPart<T> {
    /// `place` is a hash of the part's full name.
    fn calculate_all(&mut self, place: u32);
    fn check_all(&mut self) -> Result;
    fn start_all(&mut self);
    fn wire_all(&mut self);
    fn run_events(&mut self, when: &mut When<T>);
    fn run_before_step(&mut self);
    fn run_after_step(&mut self);
}
