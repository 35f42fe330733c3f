//! A plant as a system of differential equations, for the solver.

use super::bounds::Bounds;
use super::constraints::{keep_unknowns, project};
use super::derivatives::{self, converted};
use super::events::Events;
use super::warning::{Warning, out_of_range};
use crate::error::{Error, Result};
use crate::numerics::{Interval, MOST_DENSE_STATES, Pattern, Switches, System, avx2_dispatch};
use crate::plant::equations::Plant;
use crate::plant::field::{any_algebraic, any_bounded, name_at};
use crate::plant::implicit::{has_failed, last_failure};
use crate::plant::model::{Model, State};
use crate::plant::real::{Derivatives, SwitchRecorder, deepest_dip};
use crate::plant::variables::{Variables, from_numbers, write_numbers};

pub struct PlantSystem<'a, M: Model> {
    pub plant: &'a mut M::Stepped,
    pub events: &'a mut Events,
    pub bounds: &'a mut Bounds,
    pub tolerance: f64,
    pub warning: Option<Warning>,
    /// Why the state could not be put on its constraints.
    pub failure: Option<Error>,
}

impl<M: Model> PlantSystem<'_, M> {
    const IS_BOUNDED: bool = any_bounded(State::<M>::FIELDS);

    /// Adds the equation without a root, or the rate that is not finite, which the numerics can't know.
    #[cold]
    pub fn explain(&mut self, error: Error, time: f64, state: &[f64]) -> Error {
        if let Some(failure) = last_failure() {
            return Error::new(format_args!("{error}; {failure}"));
        }
        let mut rates = vec![0.0; state.len()];
        self.rates(time, state, &mut rates, &mut Switches::new());
        let Some(index) = rates.iter().position(|rate| !rate.is_finite()) else { return error };
        let name = name_at(State::<M>::FIELDS, index);
        Error::new(format_args!("{error}; der({name}) is {}", rates[index]))
    }

    /// Says whether the state has moved.
    #[inline]
    pub fn meet_constraints(&mut self, time: f64, state: &mut [f64]) -> Result<bool> {
        match self.bounds.projection.as_mut().filter(|_| M::Stepped::constraint_count() > 0) {
            Some(projection) => project::<M>(projection, self.plant, time, state, self.tolerance),
            None => Ok(false),
        }
    }

    #[inline]
    fn keep_within_bounds(&mut self, time: f64, state: &mut [f64], may_move: bool) -> bool {
        if !(Self::IS_BOUNDED && self.bounds.is_any_passed(state)) {
            return false;
        }
        let Self { plant, events, bounds, .. } = self;
        let has_moved = may_move
            && bounds.put_back(state, &mut |state, rates, switches| {
                evaluate::<M>(plant, events, time, state, rates, switches)
            });
        if self.warning.is_none() {
            self.warning = out_of_range(State::<M>::FIELDS, &|at| state[at], time, self.tolerance);
        }
        has_moved
    }
}

impl<M: Model> System for PlantSystem<'_, M> {
    fn len() -> usize {
        State::<M>::LEN
    }

    fn rates(&mut self, time: f64, state: &[f64], rates: &mut [f64], switches: &mut Switches) {
        evaluate::<M>(self.plant, self.events, time, state, rates, switches);
        if Self::IS_BOUNDED
            && self.bounds.is_any_passed(state)
            && !rates.iter().all(|rate| rate.is_finite())
        {
            evaluate::<M>(
                self.plant,
                self.events,
                time,
                self.bounds.clamped(state),
                rates,
                switches,
            );
        }
    }

    fn jacobian(&mut self, time: f64, state: &[f64], columns: &mut [f64]) -> bool {
        let (plant, n) = (converted::<M, _, M::Differentiated>(self.plant), Self::len());
        let mut direction = [0.0; MOST_DENSE_STATES + 1];
        let ((), derivatives) = Derivatives::of(|| {
            for column in 0..=n {
                direction[column] = 1.0;
                SwitchRecorder::ignore();
                derivatives::slopes(&plant, time, state, &direction, &mut columns[column * n..]);
                direction[column] = 0.0;
            }
        });
        derivatives == Derivatives::Exact
    }

    fn pattern(&mut self, time: f64, state: &[f64]) -> Pattern {
        // The constant test keeps the tracing from being compiled for a plant that has no use for it.
        if const { State::<M>::LEN <= MOST_DENSE_STATES } {
            unreachable!("a small system is dense");
        }
        derivatives::pattern::<M>(self.plant, time, state)
    }

    fn slopes(
        &mut self,
        time: f64,
        state: &[f64],
        direction: &[f64],
        slopes: &mut [f64],
        of_switches: &mut Switches,
    ) -> bool {
        let plant = converted::<M, _, M::Differentiated>(self.plant);
        let recorder = SwitchRecorder::start(of_switches);
        let ((), derivatives) = Derivatives::of(|| {
            let (moving, now) = derivatives::moving::<M::Differentiated>(time, state, direction);
            self.events.watch(&plant, &moving, now);
            derivatives::slopes(&plant, time, state, direction, slopes);
        });
        recorder.finish();
        derivatives == Derivatives::Exact
    }

    fn bound(
        &mut self,
        time: Interval,
        state: &dyn Fn(usize) -> Interval,
        mut rate: &mut dyn FnMut(usize, Interval),
    ) -> f64 {
        let (plant, state) =
            (converted::<M, _, M::Bounded>(self.plant), Variables::from_fn(0, &state));
        deepest_dip(|| {
            self.events.watch(&plant, &state, time);
            plant.rates(&state, time).for_each(0, &mut rate);
        })
    }

    #[inline]
    fn accept(&mut self, time: f64, state: &mut [f64], may_move: bool) -> bool {
        let mut has_moved = self.keep_within_bounds(time, state, may_move);
        if may_move {
            has_moved |= self.meet_constraints(time, state).unwrap_or_else(|error| {
                self.failure.get_or_insert(error);
                false
            });
        }
        if const { any_algebraic(M::Stepped::FIELDS) } {
            // Without a root here, the next evaluation of the rates fails.
            let _ = keep_unknowns::<M>(self.plant, time, state);
        }
        has_moved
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
        has_failed();
        let (recorder, state) = (SwitchRecorder::start(switches), from_numbers(state));
        events.watch(plant, &state, time.into());
        write_numbers(&plant.rates(&state, time.into()), rates);
        recorder.finish();
        if has_failed() {
            rates.fill(f64::NAN);
        }
    }
}
