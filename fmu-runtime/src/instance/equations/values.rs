//! A plant's variables, addressed by slot.

use crate::error::Result;
use crate::instance::catalog::{self, Entry, Section};
use crate::numerics::with_avx2;
use crate::plant::equations::Plant;
use crate::plant::parts::{driven_settings, given_states};
use crate::plant::real::{Real, SwitchRecorder, Switching};
use crate::plant::start::initial_state;
use crate::plant::variables::{Variables, numbers, write_numbers};

#[derive(Clone, Copy)]
pub struct Values<P: Plant<Switching>> {
    pub plant: P,
    pub state: P::State,
    /// Whether initialization has ended. Until then, only states that declare `start` hold a value.
    pub started: bool,
}

impl<P: Plant<Switching>> Values<P> {
    /// The first slot of each section after the settings, which follow time.
    pub const STATE: usize = 1 + P::LEN;
    pub const RATES: usize = Self::STATE + P::State::LEN;
    pub const OUTPUTS: usize = Self::RATES + P::State::LEN;
    pub const INDICATORS: usize = Self::OUTPUTS + P::Outputs::LEN;

    /// How many values the plant, its state and its outputs have.
    pub const LEN: usize = P::LEN + P::State::LEN + P::Outputs::LEN;

    pub fn new() -> Self {
        let mut plant = P::default();
        plant.calculate();
        Self { plant, state: P::start_values(), started: false }
    }

    pub fn catalog() -> Result<Vec<Entry>> {
        let driven = driven_settings::<Switching, P>()?;
        Ok(catalog::of_plant(
            P::FIELDS,
            P::State::FIELDS,
            P::Outputs::FIELDS,
            &driven,
            &given_states::<Switching, P>()?,
        ))
    }

    /// For each value of the state, whether it is stored rather than calculated from parameters.
    pub fn stored_states(started: bool) -> Vec<bool> {
        // A plant that fails this has no catalog, and so no instance.
        let given = (!started).then(|| given_states::<Switching, P>().ok()).flatten();
        given.unwrap_or_else(|| vec![true; P::State::LEN])
    }

    /// Time, the settings and the state, by slot.
    pub fn knowns(&self, time: f64) -> Vec<f64> {
        [vec![time], numbers(&self.plant), numbers(&self.state)].concat()
    }

    /// Never inlined, so that the outputs' equations are compiled once.
    #[inline(never)]
    pub fn read(&mut self, time: f64, sections: u8, slots: &mut [f64]) {
        if !self.started || Section::Settings.is_in(sections) || Section::Rates.is_in(sections) {
            self.read_settings_and_rates(time, sections, slots);
        }
        if Section::State.is_in(sections) {
            write_numbers(&self.state, &mut slots[Self::STATE..]);
        }
        if Section::Outputs.is_in(sections) {
            with_avx2(
                P::Outputs::LEN,
                #[inline(always)]
                || {
                    SwitchRecorder::ignore();
                    let outputs = self.plant.outputs(&self.state, time.into());
                    write_numbers(&outputs, &mut slots[Self::OUTPUTS..]);
                },
            );
        }
    }

    #[inline(never)]
    fn read_settings_and_rates(&mut self, time: f64, sections: u8, slots: &mut [f64]) {
        if !self.started {
            self.state = initial_state(&self.plant, &self.state, time.into());
        }
        let mut wired = self.plant;
        wired.wire(&self.state, time.into());
        write_numbers(&wired, &mut slots[1..]);
        if Section::Rates.is_in(sections) {
            write_numbers(&self.plant.rates(&self.state, time.into()), &mut slots[Self::RATES..]);
        }
    }

    /// Sets a setting or a state, and says whether a setting changed.
    #[inline(always)]
    pub fn write(&mut self, slot: usize, value: f64) -> bool {
        if let Some(index) = slot.checked_sub(Self::STATE) {
            self.state.set(index, value.into());
            return false;
        }
        let before = self.plant.value_at(slot - 1).number();
        self.plant.set(slot - 1, value.into());
        before.to_bits() != value.to_bits()
    }
}
