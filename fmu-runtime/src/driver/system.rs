//! A plant as a system of differential equations, for the solver.

use super::derivatives::{self, differentiated};
use super::events::Events;
use super::warning::{Warning, out_of_range};
use crate::error::Error;
use crate::numerics::{MOST_DENSE_STATES, Pattern, Switches, System, avx2_dispatch};
use crate::plant::equations::Plant;
use crate::plant::field::{any_bounded, name_at};
use crate::plant::model::{Model, State};
use crate::plant::real::SwitchRecorder;
use crate::plant::variables::{UNDECLARED_NOMINAL, Variables, from_numbers, write_numbers};

pub struct PlantSystem<'a, M: Model> {
    pub plant: &'a mut M::Stepped,
    pub events: &'a mut Events,
    pub tolerance: f64,
    pub warning: Option<Warning>,
}

impl<M: Model> PlantSystem<'_, M> {
    /// Adds the name of a rate that is not finite, which the numerics can't know.
    #[cold]
    pub fn explain(&mut self, error: Error, time: f64, state: &[f64]) -> Error {
        let mut rates = vec![0.0; state.len()];
        self.rates(time, state, &mut rates, &mut Switches::new());
        let Some(index) = rates.iter().position(|rate| !rate.is_finite()) else { return error };
        let name = name_at(State::<M>::FIELDS, index);
        Error::new(format_args!("{error}; der({name}) is {}", rates[index]))
    }
}

impl<M: Model> System for PlantSystem<'_, M> {
    fn len() -> usize {
        State::<M>::LEN
    }

    fn rates(&mut self, time: f64, state: &[f64], rates: &mut [f64], switches: &mut Switches) {
        evaluate::<M>(self.plant, self.events, time, state, rates, switches);
    }

    #[inline]
    fn nominal(&self, nominal: &mut [f64]) {
        write_numbers(&State::<M>::nominal_or(UNDECLARED_NOMINAL), nominal);
    }

    // The constant tests keep the half that a plant doesn't use from being compiled.
    fn jacobian(&mut self, time: f64, state: &[f64], columns: &mut [f64]) {
        if const { State::<M>::LEN <= MOST_DENSE_STATES } {
            let (plant, n) = (differentiated::<M>(self.plant), Self::len());
            for column in 0..=n {
                let direction = |index| f64::from(index == column);
                derivatives::slopes(&plant, time, state, direction, &mut columns[column * n..]);
            }
        }
    }

    fn pattern(&mut self, time: f64, state: &[f64]) -> Pattern {
        if const { State::<M>::LEN <= MOST_DENSE_STATES } {
            unreachable!("a small system is dense");
        }
        derivatives::pattern::<M>(self.plant, time, state)
    }

    fn slopes(&mut self, time: f64, state: &[f64], direction: &[f64], slopes: &mut [f64]) {
        if const { State::<M>::LEN > MOST_DENSE_STATES } {
            let plant = differentiated::<M>(self.plant);
            derivatives::slopes(&plant, time, state, |index| direction[index], slopes);
        }
    }

    #[inline]
    fn accept(&mut self, time: f64, state: &[f64]) {
        if const { any_bounded(State::<M>::FIELDS) } && self.warning.is_none() {
            self.warning = out_of_range(State::<M>::FIELDS, &|at| state[at], time, self.tolerance);
        }
    }
}

avx2_dispatch! {
    /// Every stage of every method calls this, so the equations are compiled once for them all.
    fn evaluate<M: Model>(
        plant: &M::Stepped,
        events: &Events,
        time: f64,
        state: &[f64],
        rates: &mut [f64],
        switches: &mut Switches,
    ) {
        let (watch, state) = (SwitchRecorder::start(), from_numbers(state));
        events.watch(plant, &state, time.into());
        write_numbers(&plant.rates(&state, time.into()), rates);
        watch.finish(switches);
    }
}
