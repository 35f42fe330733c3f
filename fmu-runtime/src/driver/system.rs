//! A plant as the numerics see it.

use super::events::Events;
use super::model::{Model, State};
use super::warning::{Warning, out_of_range};
use crate::error::Error;
use crate::field::{any_bounded, name_at};
use crate::numerics::{Notes, Pattern, System, with_wide_registers};
use crate::plant::Plant;
use crate::real::Watch;
use crate::variables::{UNDECLARED_NOMINAL, Variables, from_numbers, write_numbers};

pub struct PlantSystem<'a, M: Model> {
    pub plant: &'a mut M::Plant,
    pub events: &'a mut Events,
    pub tolerance: f64,
    pub warning: Option<Warning>,
}

impl<M: Model> PlantSystem<'_, M> {
    /// Adds the name of a rate that is not finite, which the numerics can't know.
    #[cold]
    pub fn explain(&mut self, error: Error, time: f64, state: &[f64]) -> Error {
        let mut rates = vec![0.0; state.len()];
        self.rates(time, state, &mut rates, &mut Notes::new());
        let Some(index) = rates.iter().position(|rate| !rate.is_finite()) else { return error };
        let name = name_at(State::<M>::FIELDS, index);
        Error::new(format_args!("{error}; der({name}) is {}", rates[index]))
    }
}

impl<M: Model> System for PlantSystem<'_, M> {
    fn len() -> usize {
        State::<M>::LEN
    }

    fn rates(&mut self, time: f64, state: &[f64], rates: &mut [f64], notes: &mut Notes) {
        evaluate::<M>(self.plant, self.events, time, state, rates, notes);
    }

    #[inline]
    fn nominal(&self, nominal: &mut [f64]) {
        write_numbers(&State::<M>::nominal_or(UNDECLARED_NOMINAL), nominal);
    }

    fn jacobian(&mut self, time: f64, state: &[f64], columns: &mut [f64]) -> bool {
        if const { M::IS_SPARSE } { false } else { M::jacobian(self.plant, time, state, columns) }
    }

    fn is_sparse() -> bool {
        M::IS_SPARSE
    }

    fn pattern(&mut self, time: f64, state: &[f64]) -> Option<Pattern> {
        if const { M::IS_SPARSE } { M::pattern(self.plant, time, state) } else { None }
    }

    fn slopes(&mut self, time: f64, state: &[f64], direction: &[f64], slopes: &mut [f64]) {
        if const { M::IS_SPARSE } {
            M::slopes(self.plant, time, state, direction, slopes);
        }
    }

    #[inline]
    fn pass(&mut self, time: f64, state: &[f64]) {
        if const { any_bounded(State::<M>::FIELDS) } && self.warning.is_none() {
            self.warning = out_of_range(State::<M>::FIELDS, &|at| state[at], time, self.tolerance);
        }
    }
}

with_wide_registers! {
    /// This one copy of the equations serves every stage of every method.
    fn evaluate<M: Model>(
        plant: &M::Plant,
        events: &Events,
        time: f64,
        state: &[f64],
        rates: &mut [f64],
        notes: &mut Notes,
    ) {
        let (watch, state) = (Watch::start(), from_numbers(state));
        events.watch(plant, &state, time.into());
        write_numbers(&plant.rates(&state, time.into()), rates);
        watch.finish(notes);
    }
}
