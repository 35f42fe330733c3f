//! The start of a run: a consistent state, steady where the author asks for it, and the first events.

use super::constraints::{self, keep_unknowns, project};
use super::events::Instant;
use super::run::Run;
use super::sizes;
use crate::ensure;
use crate::error::{Error, Result};
use crate::plant::equations::Plant;
use crate::plant::field::{any_algebraic, any_discrete, any_steady};
use crate::plant::implicit::{forget_failure, refuse_failure};
use crate::plant::model::{Model, State};
use crate::plant::parts::check_counts;
use crate::plant::start::{
    MOST_STEADY_STATES, guessed_state, initial_state, relaxed, steadied, steady_states,
};
use crate::plant::variables::{Variables, from_numbers, numbers};

const MOST_LEAPS: usize = 20;
/// The most events and backward Euler steps on the way to a steady start.
const MOST_STOPS: usize = 200;
/// Each backward Euler step factors a dense matrix, so with more states a refusal would come late.
const MOST_RELAXED_STATES: usize = 200;
/// An event on the way to a steady start is located by so many bisections.
const BISECTIONS: usize = 40;

/// A plant's own variables, and its state.
type Values<M> = (<M as Model>::Stepped, State<M>);

impl Run {
    /// Turns the start values in `state` into the initial state, and runs the first events.
    pub fn start<M: Model>(
        &mut self,
        plant: &mut M::Stepped,
        state: &mut State<M>,
        time: f64,
    ) -> Result {
        ensure!(
            M::Stepped::SCHEME.is_none() || !any_discrete(M::Stepped::FIELDS),
            "the plant's SCHEME runs in place of its events, so its discrete variables would never change"
        );
        check_counts::<M>()?;
        let steady = steady_states::<_, M::Stepped>().len();
        ensure!(
            steady <= MOST_STEADY_STATES,
            "{steady} states are `steady`, past the limit of {MOST_STEADY_STATES}"
        );
        (*plant, *state) = if const { any_steady(State::<M>::FIELDS) } {
            let events = self.events.clone();
            self.leap_to_steady_state::<M>(*plant, state, time).or_else(|_| {
                self.events = events;
                self.walk_to_steady_state::<M>(*plant, state, time)
            })?
        } else {
            self.start_at::<M>(*plant, guessed_state(plant, state), time)?.0
        };
        self.disturbed = false;
        self.sizes = sizes::at_start(State::<M>::FIELDS, &numbers(state));
        Ok(())
    }

    /// Runs the first events, and says whether there were any.
    fn start_at<M: Model>(
        &mut self,
        mut plant: M::Stepped,
        mut state: State<M>,
        time: f64,
    ) -> Result<(Values<M>, bool)> {
        let moment = Instant { starting: true, ..Instant::at(time, 0.0) };
        let has_changed = self.settle_consistently::<M>(&mut plant, &mut state, moment)?;
        Ok(((plant, state), has_changed))
    }

    /// Goes straight to the steady state, and again if the events there choose a mode that has another.
    fn leap_to_steady_state<M: Model>(
        &mut self,
        plant: M::Stepped,
        given: &State<M>,
        time: f64,
    ) -> Result<Values<M>> {
        let first = initial_state(&plant, given, time.into());
        refuse_failure(time)?;
        let ((mut plant, mut state), mut has_changed) = self.start_at::<M>(plant, first, time)?;
        for _ in 0..MOST_LEAPS {
            if !has_changed {
                return Ok((plant, state));
            }
            state = steadied(&plant, state, time.into());
            refuse_failure(time)?;
            has_changed =
                self.settle_consistently::<M>(&mut plant, &mut state, Instant::at(time, 0.0))?;
        }
        Err(never_steady())
    }

    /// Moves from the guess towards the steady state, but only as far as the first event, and so on.
    /// A rising pressure then opens one relief valve at a time, where a leap would open them all.
    fn walk_to_steady_state<M: Model>(
        &mut self,
        plant: M::Stepped,
        given: &State<M>,
        time: f64,
    ) -> Result<Values<M>> {
        let (mut plant, mut state) =
            self.start_at::<M>(plant, guessed_state(&plant, given), time)?.0;
        let (mut step, mut problem, mut has_seen_one) = (M::EXPERIMENT.step, None, false);
        for _ in 0..MOST_STOPS {
            let mut goal = steadied(&plant, state, time.into());
            problem = refuse_failure(time).err();
            has_seen_one |= problem.is_none();
            if problem.is_some() {
                if steady_states::<_, M::Stepped>().len() > MOST_RELAXED_STATES {
                    break;
                }
                // Newton's method may point the wrong way from afar, but the rates don't.
                goal = relaxed(&plant, state, time.into(), Some(step));
                if refuse_failure(time).is_err() {
                    step /= 3.0;
                    continue;
                }
                step *= 2.0;
            }
            if self.move_until_event::<M>(&mut plant, &mut state, &goal, time)? && problem.is_none()
            {
                return Ok((plant, state));
            }
        }
        Err(problem.filter(|_| !has_seen_one).unwrap_or_else(never_steady))
    }

    /// Moves along a straight line, and runs the first event on it. Says whether it reached the goal without one.
    fn move_until_event<M: Model>(
        &mut self,
        plant: &mut M::Stepped,
        state: &mut State<M>,
        goal: &State<M>,
        time: f64,
    ) -> Result<bool> {
        let (from, goal, now) = (numbers(state), numbers(goal), Instant::at(time, 0.0));
        let short_by = |share: f64| {
            let between = from.iter().zip(&goal).map(|(from, goal)| goal + share * (from - goal));
            from_numbers::<_, State<M>>(&between.collect::<Vec<_>>())
        };
        let is_quiet = |share| {
            let outcome =
                self.clone().settle_consistently::<M>(&mut { *plant }, &mut short_by(share), now);
            forget_failure();
            matches!(outcome, Ok(false))
        };
        let (arrives, mut quiet, mut eventful) = (is_quiet(0.0), 1.0, 0.0);
        for _ in 0..if arrives { 0 } else { BISECTIONS } {
            let middle = 0.5 * (quiet + eventful);
            *(if is_quiet(middle) { &mut quiet } else { &mut eventful }) = middle;
        }
        *state = short_by(eventful);
        self.settle_consistently::<M>(plant, state, now).map(|_| arrives)
    }

    /// Runs the events that are due, and says whether there were any.
    fn settle_consistently<M: Model>(
        &mut self,
        plant: &mut M::Stepped,
        state: &mut State<M>,
        moment: Instant,
    ) -> Result<bool> {
        self.make_consistent::<M>(plant, state, moment.time)?;
        let has_changed = self.events.settle::<M>(plant, state, moment)?;
        if has_changed {
            self.make_consistent::<M>(plant, state, moment.time)?;
        }
        Ok(has_changed)
    }

    /// Puts a state on its constraints, and finds the algebraic unknowns there. It allocates.
    fn make_consistent<M: Model>(
        &self,
        plant: &mut M::Stepped,
        state: &mut State<M>,
        time: f64,
    ) -> Result {
        if let Some(mut projection) = constraints::projection::<M>() {
            let mut values = numbers(state);
            project::<M>(&mut projection, plant, time, &mut values, self.controller.tolerance)?;
            *state = from_numbers(&values);
        }
        if const { any_algebraic(M::Stepped::FIELDS) } {
            keep_unknowns::<M>(plant, time, &numbers(state))
        } else {
            Ok(())
        }
    }
}

fn never_steady() -> Error {
    Error::new(format_args!("there is no steady start: each sets off an event that unsettles it"))
}
