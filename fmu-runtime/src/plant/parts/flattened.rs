//! A plant and all its parts, as one plant.

use super::assembly::{AnyPart, Component, WithParts};
use super::joined::variables_of_plant;
use super::part::Part;
use crate::ensure;
use crate::error::Result;
use crate::numerics::WorkLimit;
use crate::plant::equations::{Experiment, Plant};
use crate::plant::real::Real;
use crate::plant::variables::Variables;
use crate::plant::when::When;

/// Its state and its outputs are the plant's own, followed by those of the parts.
pub struct Flattened<P> {
    plant: P,
}

type State<P> = <Part<P> as WithParts>::State;

impl<P: Component> Flattened<P> {
    #[inline]
    fn at(&self, state: &State<P>, time: P::Number) -> Part<P> {
        let mut root = Part::from(self.plant);
        root.load(state, time);
        root
    }

    #[inline(always)]
    fn wired_at(&self, state: &State<P>, time: P::Number) -> Part<P> {
        let mut root = self.at(state, time);
        root.wire_all();
        root
    }
}

impl<T: Real, P: Component<Number = T>> Plant<T> for Flattened<P> {
    type State = State<P>;
    type Outputs = <Part<P> as WithParts>::Outputs;

    const EXPERIMENT: Experiment = P::EXPERIMENT;
    const LONGEST_STEP: f64 = P::LONGEST_STEP;
    const LONGEST_INNER_STEP: f64 = <Part<P> as WithParts>::LONGEST_INNER_STEP;
    const WORK_LIMIT: WorkLimit = P::WORK_LIMIT;

    #[inline(always)]
    fn rates(&self, state: &Self::State, time: T) -> Self::State {
        self.wired_at(state, time).all_rates()
    }

    #[inline]
    fn outputs(&self, state: &Self::State, time: T) -> Self::Outputs {
        self.wired_at(state, time).all_outputs()
    }

    fn wire(&mut self, state: &Self::State, time: T) {
        self.plant = self.wired_at(state, time).plant;
    }

    #[inline(always)]
    fn events(&mut self, state: &mut Self::State, when: &mut When<T>) {
        let mut root = self.at(state, when.time());
        root.run_events(when);
        (self.plant, *state) = (root.plant, root.all_states());
    }

    fn calculate(&mut self) {
        let mut root = Part::from(self.plant);
        root.calculate_all(0);
        self.plant = root.plant;
    }

    fn check(&self) -> Result {
        Part::from(self.plant).check_parts(|part| part.check_all())?;
        self.plant.check()?;
        ensure!(
            P::SCHEME.is_none(),
            "a plant with parts or algebraic unknowns can't have a SCHEME"
        );
        Ok(())
    }

    fn check_scheme(&self, state: &Self::State, time: T) -> Result {
        self.wired_at(state, time).check_schemes()
    }

    fn start_values() -> Self::State {
        Part::from(P::default()).all_states()
    }

    #[inline]
    fn constraint_count() -> usize {
        <Part<P> as WithParts>::constraint_count()
    }

    fn each_constraint(&self, state: &Self::State, time: T, visit: &mut dyn FnMut(T)) {
        self.wired_at(state, time).visit_constraints(visit);
    }

    fn state_at_start(&self, given: &Self::State) -> Self::State {
        let mut root = self.at(given, T::zero());
        root.start_all();
        root.all_states()
    }

    #[inline]
    fn before_step(&self, state: &mut Self::State) {
        let mut root = self.at(state, T::zero());
        root.run_before_step();
        *state = root.all_states();
    }

    #[inline]
    fn after_step(&self, state: &mut Self::State) {
        let mut root = self.at(state, T::zero());
        root.run_after_step();
        *state = root.all_states();
    }
}

variables_of_plant!(Flattened);

impl<P> From<P> for Flattened<P> {
    #[inline]
    fn from(plant: P) -> Self {
        Self { plant }
    }
}
