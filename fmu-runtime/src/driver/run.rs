//! One run of a plant: its start, and each communication step.

use std::any::TypeId;

use super::events::{Events, Moment};
use super::handover::{Handover, Stop};
use super::model::{Model, State};
use super::system::PlantSystem;
use super::warning::{Reason, Warning, out_of_range};
use crate::ensure;
use crate::error::Result;
use crate::field::{any_bounded, any_discrete};
use crate::numerics::{Arrival, Integration, Pace, WorkLimit, Workspace, widely};
use crate::plant::Plant;
use crate::real::{Real, Watch};
use crate::rules::initial_state;
use crate::solver::{Loan, Solver};
use crate::variables::{Variables, from_numbers, write_numbers};

/// So many events in a row, each too near the one before to be told apart, have piled up.
const MOST_CROWDED_EVENTS: u32 = 100;

/// All that a run remembers besides the plant's own variables.
#[derive(Clone, Debug)]
pub struct Run {
    pub solver: Solver,
    pub events: Events,
    /// Whether an input or a parameter has changed since the last step.
    pub disturbed: bool,
    /// Why the last step may not be trusted.
    pub warning: Option<Warning>,
    pub stop: Option<Stop>,
    /// Whether the plant's `step` has shown itself to be the default one.
    pub(super) driven: bool,
}

/// The memory that steps work in. It is no part of a snapshot.
#[derive(Debug, Default)]
pub struct Scratch(Option<Box<Workspace>>);

impl Scratch {
    /// Allocates, unless that is done.
    pub fn ready(&mut self, states: usize, limit: WorkLimit) -> &mut Self {
        self.workspace(states, limit);
        self
    }

    #[inline]
    fn workspace(&mut self, states: usize, limit: WorkLimit) -> &mut Workspace {
        self.0.get_or_insert_with(|| Workspace::new(states, limit).into())
    }
}

impl Clone for Scratch {
    fn clone(&self) -> Self {
        Self(None)
    }
}

impl Run {
    pub fn new<T: Real, P: Plant<T>>() -> Self {
        let pace = Pace::new(P::WORK_LIMIT, P::LONGEST_INNER_STEP, P::EXPERIMENT.tolerance);
        let solver = Solver { pace, offered_to: None };
        let (events, stop) = (Events::new(), None);
        Self { solver, events, disturbed: false, warning: None, stop, driven: false }
    }

    pub fn set_tolerance(&mut self, tolerance: f64) {
        let Pace { limit, longest_step, .. } = self.solver.pace;
        self.solver.pace = Pace::new(limit, longest_step, tolerance);
    }

    /// Turns the start values in `state` into the initial state, and runs the first events.
    pub fn start<M: Model>(
        &mut self,
        plant: &mut M::Plant,
        state: &mut State<M>,
        time: f64,
    ) -> Result {
        let (mut started, mut initial) = (*plant, initial_state(plant, state));
        let moment = Moment { starting: true, ..Moment::at(time, 0.0) };
        self.events.settle::<M>(&mut started, &mut initial, moment)?;
        (*plant, *state, self.disturbed) = (started, initial, false);
        Ok(())
    }

    /// Takes one communication step. After an error, the plant's variables are as they were.
    #[inline]
    pub fn step<M: Model>(
        &mut self,
        plant: &mut M::Plant,
        state: &mut State<M>,
        time: f64,
        step: f64,
        handover: Handover,
        scratch: &mut Scratch,
    ) -> Result {
        self.solver.pace.expect(step, std::mem::take(&mut self.disturbed));
        self.warning = None;
        if self.driven || !self.take_own_step::<M>(plant, state, time, step, scratch)? {
            let workspace = scratch.workspace(State::<M>::LEN, M::Plant::WORK_LIMIT);
            widely(
                State::<M>::LEN,
                #[inline(always)]
                || {
                    if const { !any_discrete(M::Plant::FIELDS) } {
                        return self.drive::<M>(plant, state, time, step, handover, workspace);
                    }
                    let mut changed = *plant;
                    self.drive::<M>(&mut changed, state, time, step, handover, workspace)
                        .map(|()| *plant = changed)
                },
            )?;
        }
        let (time, pace) =
            (time + self.stop.and_then(|it| it.after).unwrap_or(step), &mut self.solver.pace);
        if let Some(error) = pace.take_error_that_matters() {
            let limit = pace.limit.per_second;
            self.warning = Some(Warning(Reason::Inaccurate { time, error, limit }));
        }
        self.warn_of_ranges::<M>(plant, state, time);
        Ok(())
    }

    /// Sets the warning, unless there is one, if a state or a discrete variable is out of range.
    #[inline]
    pub(super) fn warn_of_ranges<M: Model>(
        &mut self,
        plant: &M::Plant,
        state: &State<M>,
        time: f64,
    ) {
        if const { any_bounded(State::<M>::FIELDS) } && self.warning.is_none() {
            let (value_at, pace) = (|index| state.value_at(index).value(), &self.solver.pace);
            self.warning = out_of_range(State::<M>::FIELDS, &value_at, time, pace.tolerance);
        }
        if const { any_discrete(M::Plant::FIELDS) } && self.warning.is_none() {
            let value_at = |index| plant.value_at(index).value();
            self.warning = out_of_range(M::Plant::FIELDS, &value_at, time, 0.0);
        }
    }

    /// Calls the plant's `step`, and says whether that did the stepping.
    #[inline]
    fn take_own_step<M: Model>(
        &mut self,
        plant: &M::Plant,
        state: &mut State<M>,
        time: f64,
        step: f64,
        scratch: &mut Scratch,
    ) -> Result<bool> {
        let mut next = *state;
        self.solver.offered_to = Some(TypeId::of::<M::Plant>());
        let loan = Loan::of(&mut scratch.0);
        Watch::ignore();
        let outcome = plant.step(&mut next, time, step, &mut self.solver);
        drop(loan);
        self.driven = self.solver.offered_to.take().is_none();
        if !self.driven {
            outcome?;
            ensure!(
                const { !any_discrete(M::Plant::FIELDS) },
                "the plant's own step stands in for its events, so its discrete variables would \
                 never change"
            );
            let flushed = |value: M::Number, _| {
                // Subnormal numbers are slow on many processors.
                if value.value().abs() < 1e-100 { 0.0.into() } else { value }
            };
            *state = finite(next.zip(&next, &flushed), time)?;
        }
        Ok(!self.driven)
    }

    /// Integrates from event to event.
    #[inline(always)]
    fn drive<M: Model>(
        &mut self,
        plant: &mut M::Plant,
        state: &mut State<M>,
        time: f64,
        step: f64,
        handover: Handover,
        workspace: &mut Workspace,
    ) -> Result {
        let (mut next, last_stop) = (*state, self.stop.take().unwrap_or_default());
        plant.before_step(&mut next);
        let end = Moment::at(time + step, step);
        let (start, slack) =
            (Moment { time, reached: last_stop.waiting.is_some(), ..end }, end.slack);
        self.events.settle::<M>(plant, &mut next, start)?;

        let (events, tolerance) = (&mut self.events, self.solver.pace.tolerance);
        let mut system = PlantSystem::<M> { plant, events, tolerance, warning: None };
        let mut integration = Integration::new(&system, &mut self.solver.pace, workspace, time);
        let (mut crowded, mut last_event) = (last_stop.crowded, 0.0);
        while integration.elapsed() < step {
            write_numbers(&next, integration.state());
            let due = system.events.next_time;
            let stop = if due - time < step - slack { due - time } else { step };
            let arrival = match integration.run_until(&mut system, stop) {
                Ok(arrival) => arrival,
                Err(error) => {
                    return Err(system.explain(
                        error,
                        time + integration.elapsed(),
                        integration.state(),
                    ));
                }
            };
            next = from_numbers(integration.state());

            let (elapsed, exhausted) = (integration.elapsed(), integration.pace.is_exhausted());
            let PlantSystem { plant, events, .. } = &mut system;
            let is_early = elapsed < step - slack;
            let defers = handover.event_mode && (handover.early_return || !is_early);
            let now = Moment { time: time + elapsed, reached: true, defers, ..start };
            if events.settle::<M>(plant, &mut next, now)? {
                let gap = elapsed - std::mem::replace(&mut last_event, elapsed);
                let unresolved = arrival == Arrival::Chatter || exhausted || gap < 1e-8 * step;
                integration.pace.look_closely();
                crowded = if unresolved { crowded + 1 } else { 0 };
                ensure!(
                    crowded < MOST_CROWDED_EVENTS,
                    "events pile up at t = {}: they come too fast to be told apart within the \
                     work limit",
                    now.time
                );
                if defers || handover.early_return {
                    let (after, waiting) = (is_early.then_some(elapsed), defers.then_some(slack));
                    self.stop =
                        Some(Stop { after, waiting, crowded: if is_early { crowded } else { 0 } });
                    break;
                }
            }
        }
        self.warning = system.warning;
        plant.after_step(&mut next);
        *state = finite(next, time)?;
        Ok(())
    }
}

#[inline(always)]
pub(super) fn finite<T: Real, S: Variables<T>>(state: S, time: f64) -> Result<S> {
    // Only a finite value times 0 is 0. A sum for each lane of a wide register.
    let mut sums = [0.0; 4];
    state.for_each(0, &mut |index, value| sums[index % 4] += value.value() * 0.0);
    ensure!(
        if S::LEN < 8 { sums } else { std::hint::black_box(sums) } == [0.0; 4],
        "the state diverges in the step from t = {time}"
    );
    Ok(state)
}
