//! One plant inside another.

use std::ops::{Deref, DerefMut};

use super::assembly::{AnyPart, Component};
use super::joined::{Joined, variables_of_plant};
use crate::error::{Error, Result};
use crate::field::CRC;
use crate::real::Real;
use crate::rules::{check_ranges, initial_state};
use crate::variables::{Variables, separately};
use crate::when::When;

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
        separately(
            #[inline(always)]
            || self.wired().outputs(&self.state, self.time),
        )
    }

    /// The present rate of change of its state.
    #[inline]
    pub fn rates(&self) -> P::State {
        separately(
            #[inline(always)]
            || self.wired().rates(&self.state, self.time),
        )
    }

    #[inline(always)]
    fn wired(&self) -> P {
        let mut copy = *self;
        copy.wire_all();
        copy.plant
    }

    /// Lets each part in turn see what the work on those before it has changed.
    #[inline(always)]
    fn wire_around_each(&mut self, mut work: impl FnMut(&mut dyn AnyPart<P::Number>)) {
        for index in 0..P::PART_COUNT {
            self.plant.wire(&self.state, self.time);
            work(self.plant.part(index).1);
        }
        self.plant.wire(&self.state, self.time);
    }

    pub(super) fn check_parts(&mut self) -> Result {
        (0..P::PART_COUNT).try_for_each(|index| {
            let (name, part) = self.plant.part(index);
            part.check_all()
                .map_err(|error| Error::new(format_args!("in the part {name}, {error}")))
        })
    }
}

impl<P: Component> AnyPart<P::Number> for Part<P> {
    /// A holder may set a part's parameters from its own, and from what earlier parts calculated.
    fn calculate_all(&mut self, place: u32) {
        self.plant.take_place(place);
        for index in 0..P::PART_COUNT {
            self.plant.calculate();
            let (name, part) = self.plant.part(index);
            let mut hash = CRC.digest_with_initial(place);
            hash.update(name.as_bytes());
            part.calculate_all(hash.finalize());
        }
        self.plant.calculate();
    }

    fn check_all(&mut self) -> Result {
        check_ranges(&self.plant)?;
        self.check_parts()?;
        self.plant.check()
    }

    fn start_all(&mut self) {
        self.wire_around_each(|part| part.start_all());
        self.state = initial_state(&self.plant, &self.state);
    }

    #[inline(always)]
    fn wire_all(&mut self) {
        self.plant.wire(&self.state, self.time);
        for index in 0..P::PART_COUNT {
            self.plant.part(index).1.wire_all();
        }
    }

    #[inline(always)]
    fn run_events(&mut self, when: &mut When<P::Number>) {
        self.wire_around_each(
            #[inline(always)]
            |part| part.run_events(when),
        );
        self.plant.events(&mut self.state, when);
    }

    #[inline(always)]
    fn run_before_step(&mut self) {
        (0..P::PART_COUNT).for_each(|index| self.plant.part(index).1.run_before_step());
        self.plant.before_step(&mut self.state);
    }

    #[inline(always)]
    fn run_after_step(&mut self) {
        (0..P::PART_COUNT).for_each(|index| self.plant.part(index).1.run_after_step());
        self.plant.after_step(&mut self.state);
    }
}

/// A part's variables together with those of its own parts, for the derive macro.
#[allow(missing_docs)]
#[diagnostic::on_unimplemented(message = "a #[part] has a type like `Part<Motor<T>>`")]
pub trait Held {
    type Number;
    type State;
    type Outputs;
    const LONGEST_INNER_STEP: f64;

    fn load(&mut self, state: &Self::State, time: Self::Number);
    fn all_states(&self) -> Self::State;
    /// These two need everything wired.
    fn all_rates(&self) -> Self::State;
    fn all_outputs(&self) -> Self::Outputs;
}

impl<P: Component> Held for Part<P> {
    type Number = P::Number;
    type State = Joined<P::State, P::PartStates>;
    type Outputs = Joined<P::Outputs, P::PartOutputs>;
    const LONGEST_INNER_STEP: f64 = P::LONGEST_INNER_STEP.min(P::INNER_STEP_OF_PARTS);

    #[inline(always)]
    fn load(&mut self, Joined(own, of_parts): &Self::State, time: P::Number) {
        (self.state, self.time) = (*own, time);
        self.plant.load_parts(of_parts, time);
    }

    #[inline(always)]
    fn all_states(&self) -> Self::State {
        Joined(self.state, self.plant.part_states())
    }

    #[inline(always)]
    fn all_rates(&self) -> Self::State {
        Joined(
            separately(
                #[inline(always)]
                || self.plant.rates(&self.state, self.time),
            ),
            self.plant.part_rates(),
        )
    }

    #[inline(always)]
    fn all_outputs(&self) -> Self::Outputs {
        Joined(
            separately(
                #[inline(always)]
                || self.plant.outputs(&self.state, self.time),
            ),
            self.plant.part_outputs(),
        )
    }
}

variables_of_plant!(Part);

impl<P: Component> From<P> for Part<P> {
    #[inline(always)]
    fn from(plant: P) -> Self {
        Self { plant, state: P::State::default(), time: 0.0.into() }
    }
}

impl<P: Component> Deref for Part<P> {
    type Target = P;

    #[inline(always)]
    fn deref(&self) -> &P {
        &self.plant
    }
}

impl<P: Component> DerefMut for Part<P> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut P {
        &mut self.plant
    }
}

impl<P: Component + std::fmt::Debug> std::fmt::Debug for Part<P> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.plant.fmt(formatter)
    }
}
