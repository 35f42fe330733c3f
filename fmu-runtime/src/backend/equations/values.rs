//! A plant's variables, addressed by slot.

use crate::catalog::{self, Entry, Section};
use crate::error::Result;
use crate::numerics::widely;
use crate::parts::driven_settings;
use crate::plant::Plant;
use crate::real::{Real, Watch, Watched};
use crate::rules::{has_settable_start, initial_state};
use crate::variables::{Variables, numbers, write_numbers};

#[derive(Clone, Copy)]
pub struct Values<P: Plant<Watched>> {
    pub plant: P,
    pub state: P::State,
    /// Until then, only the states whose start an importer may set are meaningful.
    pub started: bool,
}

impl<P: Plant<Watched>> Values<P> {
    /// The first slot of each section after the settings, which follow time.
    pub const STATE: usize = 1 + P::LEN;
    const RATES: usize = Self::STATE + P::State::LEN;
    const OUTPUTS: usize = Self::RATES + P::State::LEN;
    pub const INDICATORS: usize = Self::OUTPUTS + P::Outputs::LEN;

    pub fn new() -> Self {
        let mut plant = P::default();
        plant.calculate();
        Self { plant, state: P::State::default(), started: false }
    }

    pub fn catalog() -> Result<Vec<Entry>> {
        let driven = driven_settings::<Watched, P>()?;
        Ok(catalog::of_plant(P::FIELDS, P::State::FIELDS, P::Outputs::FIELDS, &driven))
    }

    /// For each value of the state, whether it is stored rather than calculated from parameters.
    pub fn stored_states(started: bool) -> Vec<bool> {
        has_settable_start(P::State::FIELDS).into_iter().map(|given| given || started).collect()
    }

    /// Time, the settings and the state, by slot.
    pub fn knowns(&self, time: f64) -> Vec<f64> {
        [vec![time], numbers(&self.plant), numbers(&self.state)].concat()
    }

    #[inline]
    pub fn read(&mut self, time: f64, sections: u8, slots: &mut [f64]) {
        if !self.started || Section::Settings.is_in(sections) || Section::Rates.is_in(sections) {
            self.read_settings_and_rates(time, sections, slots);
        }
        if Section::State.is_in(sections) {
            write_numbers(&self.state, &mut slots[Self::STATE..]);
        }
        if Section::Outputs.is_in(sections) {
            widely(
                P::Outputs::LEN,
                #[inline(always)]
                || {
                    Watch::ignore();
                    let outputs = self.plant.outputs(&self.state, time.into());
                    write_numbers(&outputs, &mut slots[Self::OUTPUTS..]);
                },
            );
        }
    }

    #[inline(never)]
    fn read_settings_and_rates(&mut self, time: f64, sections: u8, slots: &mut [f64]) {
        if !self.started {
            self.state = initial_state(&self.plant, &self.state);
        }
        let mut wired = self.plant;
        wired.wire(&self.state, time.into());
        write_numbers(&wired, &mut slots[1..]);
        if Section::Rates.is_in(sections) {
            write_numbers(&self.plant.rates(&self.state, time.into()), &mut slots[Self::RATES..]);
        }
    }

    /// Sets a setting or a state, and says whether a setting changed.
    #[inline]
    pub fn write(&mut self, slot: usize, value: f64) -> bool {
        if let Some(index) = slot.checked_sub(Self::STATE) {
            self.state.set(index, value.into());
            return false;
        }
        let before = self.plant.value_at(slot - 1).value();
        self.plant.set(slot - 1, value.into());
        before.to_bits() != value.to_bits()
    }
}
