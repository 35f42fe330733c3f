//! One plant inside another.

use std::ops::{Deref, DerefMut};

use super::algebraic::{check_counts, solve_unknowns};
use super::assembly::{AnyPart, Component, WithParts};
use super::joined::{Joined, variables_of_plant};
use crate::error::{Error, Result};
use crate::plant::checks::check_ranges;
use crate::plant::field::count_unknowns;
use crate::plant::hash::CRC;
use crate::plant::real::Real;
use crate::plant::variables::{Variables, separately};
use crate::plant::when::When;

/// A plant that another one holds in a `#[part]` field. It dereferences to the plant, for its
/// inputs, parameters and discrete variables.
pub struct Part<P: Component> {
    pub(super) plant: P,
    /// Its present state. The holder's events may change it.
    pub state: P::State,
    pub(super) time: P::Number,
}

impl<P: Component> Part<P> {
    /// Its present outputs, for its inputs as they are wired so far.
    #[inline]
    pub fn outputs(&self) -> P::Outputs {
        separately(|| self.wired().outputs(&self.state, self.time))
    }

    /// The present rate of change of its state.
    #[inline]
    pub fn rates(&self) -> P::State {
        separately(|| self.wired().rates(&self.state, self.time))
    }

    #[inline]
    fn wired(&self) -> P {
        let mut copy = *self;
        copy.wire_all();
        copy.plant
    }

    /// Does `work` on each part in turn. It wires before each, so a part sees what earlier ones changed.
    #[inline]
    fn wire_around_each(&mut self, mut work: impl FnMut(&mut dyn AnyPart<P::Number>)) {
        for index in 0..P::PART_COUNT {
            self.wire_own();
            work(self.plant.part(index).1);
        }
        self.wire_own();
    }

    /// Finds the plant's algebraic unknowns, and sets its parts' inputs.
    #[inline]
    fn wire_own(&mut self) {
        if const { count_unknowns(P::FIELDS) > 0 } {
            solve_unknowns(&mut self.plant, &self.state, self.time);
        }
        self.plant.wire(&self.state, self.time);
    }

    /// Runs a check on each part, and names the one that fails.
    pub(super) fn check_parts(
        &mut self,
        check: fn(&mut dyn AnyPart<P::Number>) -> Result,
    ) -> Result {
        (0..P::PART_COUNT).try_for_each(|index| {
            let (name, part) = self.plant.part(index);
            check(part).map_err(|error| Error::new(format_args!("in the part {name}, {error}")))
        })
    }
}

impl<P: Component> AnyPart<P::Number> for Part<P> {
    /// A holder may set a part's parameters from its own, and from what earlier parts calculated.
    fn calculate_all(&mut self, name_hash: u32) {
        self.plant.set_name_hash(name_hash);
        for index in 0..P::PART_COUNT {
            self.plant.calculate();
            let (name, part) = self.plant.part(index);
            let mut hash = CRC.digest_with_initial(name_hash);
            hash.update(name.as_bytes());
            part.calculate_all(hash.finalize());
        }
        self.plant.calculate();
    }

    fn check_all(&mut self) -> Result {
        check_ranges(&self.plant).and(check_counts::<P>())?;
        self.check_parts(|part| part.check_all())?;
        self.plant.check()
    }

    fn check_schemes(&mut self) -> Result {
        self.check_parts(|part| part.check_schemes())?;
        self.plant.check_scheme(&self.state, self.time)
    }

    fn start_all(&mut self) {
        self.wire_around_each(|part| part.start_all());
        self.state = self.plant.state_at_start(&self.state);
        self.plant.start_parts();
    }

    #[inline]
    fn wire_all(&mut self) {
        self.wire_own();
        for index in 0..P::PART_COUNT {
            self.plant.part(index).1.wire_all();
        }
    }

    #[inline]
    fn run_events(&mut self, when: &mut When<P::Number>) {
        self.wire_around_each(|part| part.run_events(when));
        when.part += 1;
        self.plant.events(&mut self.state, when);
    }

    #[inline]
    fn run_before_step(&mut self) {
        (0..P::PART_COUNT).for_each(|index| self.plant.part(index).1.run_before_step());
        self.plant.before_step(&mut self.state);
    }

    #[inline]
    fn run_after_step(&mut self) {
        (0..P::PART_COUNT).for_each(|index| self.plant.part(index).1.run_after_step());
        self.plant.after_step(&mut self.state);
    }

    fn visit_constraints(&mut self, visit: &mut dyn FnMut(P::Number)) {
        (0..P::PART_COUNT).for_each(|index| self.plant.part(index).1.visit_constraints(visit));
        self.plant.each_constraint(&self.state, self.time, visit);
    }
}

impl<P: Component> WithParts for Part<P> {
    type Number = P::Number;
    type State = Joined<P::State, P::PartStates>;
    type Outputs = Joined<P::Outputs, P::PartOutputs>;
    const LONGEST_INNER_STEP: f64 = P::LONGEST_INNER_STEP.min(P::INNER_STEP_OF_PARTS);

    #[inline]
    fn constraint_count() -> usize {
        P::constraint_count() + P::constraints_of_parts()
    }

    #[inline]
    fn load(&mut self, Joined(own, of_parts): &Self::State, time: P::Number) {
        (self.state, self.time) = (*own, time);
        self.plant.load_parts(of_parts, time);
    }

    #[inline]
    fn all_states(&self) -> Self::State {
        Joined(self.state, self.plant.part_states())
    }

    #[inline]
    fn all_rates(&self) -> Self::State {
        Joined(separately(|| self.plant.rates(&self.state, self.time)), self.plant.part_rates())
    }

    #[inline]
    fn all_outputs(&self) -> Self::Outputs {
        Joined(separately(|| self.plant.outputs(&self.state, self.time)), self.plant.part_outputs())
    }
}

variables_of_plant!(Part);

impl<P: Component> From<P> for Part<P> {
    #[inline]
    fn from(plant: P) -> Self {
        Self { plant, state: P::State::default(), time: 0.0.into() }
    }
}

impl<P: Component> Deref for Part<P> {
    type Target = P;

    #[inline]
    fn deref(&self) -> &P {
        &self.plant
    }
}

impl<P: Component> DerefMut for Part<P> {
    #[inline]
    fn deref_mut(&mut self) -> &mut P {
        &mut self.plant
    }
}

impl<P: Component + std::fmt::Debug> std::fmt::Debug for Part<P> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.plant.fmt(formatter)
    }
}
