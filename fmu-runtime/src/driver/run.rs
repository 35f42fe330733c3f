//! One run of a plant, and each of its communication steps.

use super::bounds::Bounds;
use super::constraints::{self, keep_unknowns};
use super::early_return::{EventHandling, EventStop};
use super::events::{Events, Instant};
use super::sizes;
use super::system::PlantSystem;
use super::warning::{Reason, Warning, out_of_range};
use crate::ensure;
use crate::error::Result;
use crate::numerics::{
    Integration, Sizes, StepController, StopReason, Workspace, flushed, with_avx2,
};
use crate::plant::equations::Plant;
use crate::plant::field::{any_algebraic, any_bounded, any_bounded_discrete, any_discrete};
use crate::plant::implicit::forget_failure;
use crate::plant::model::{Model, State};
use crate::plant::real::Real;
use crate::plant::variables::{Variables, convert, from_numbers, write_numbers};

/// Events that are further apart than this share of the plant's default step are always resolved.
pub(super) const CROWDED_GAP: f64 = 1e-5;
/// A run fails after so many in a row that are not.
pub(super) const MOST_CROWDED_EVENTS: u32 = 100;

/// All that a run remembers besides the plant's own variables.
#[derive(Clone, Debug)]
pub struct Run {
    pub controller: StepController,
    pub sizes: Sizes,
    pub events: Events,
    /// Whether an input or a parameter has changed since the last step.
    pub disturbed: bool,
    /// Why the last step may not be trusted.
    pub warning: Option<Warning>,
    pub stop: Option<EventStop>,
}

/// The memory that steps work in. It is no part of a snapshot.
#[derive(Debug, Default)]
pub struct Scratch(Option<Box<(Workspace, Bounds)>>);

impl Scratch {
    /// Allocates on the first call.
    #[inline]
    pub fn workspace<M: Model>(&mut self) -> &mut (Workspace, Bounds) {
        let (fields, states) = (State::<M>::FIELDS, State::<M>::LEN);
        let new = || {
            (
                Workspace::new(states, M::Stepped::WORK_LIMIT),
                Bounds::new(fields, states, constraints::projection::<M>()),
            )
                .into()
        };
        self.0.get_or_insert_with(new)
    }
}

impl Clone for Scratch {
    fn clone(&self) -> Self {
        Self(None)
    }
}

impl Run {
    pub fn new<M: Model>(plant: &M::Stepped) -> Self {
        let (limit, longest) = (M::Stepped::WORK_LIMIT, M::Stepped::LONGEST_INNER_STEP);
        let controller =
            StepController::new(limit, longest, M::EXPERIMENT.step, M::EXPERIMENT.tolerance);
        let sizes = sizes::at_start(State::<M>::FIELDS, &vec![0.0; State::<M>::LEN]);
        Self {
            controller,
            sizes,
            events: Events::new::<M>(plant),
            disturbed: false,
            warning: None,
            stop: None,
        }
    }

    pub fn set_tolerance(&mut self, tolerance: f64) {
        let StepController { limit, longest_step, usual_step, .. } = self.controller;
        self.controller = StepController::new(limit, longest_step, usual_step, tolerance);
    }

    /// Takes one communication step. After an error, the plant's variables are as they were.
    #[inline(always)]
    pub fn step<M: Model>(
        &mut self,
        plant: &mut M::Stepped,
        state: &mut State<M>,
        time: f64,
        step: f64,
        event_handling: EventHandling,
        scratch: &mut Scratch,
    ) -> Result {
        self.warning = None;
        if let Some(scheme) = M::SCHEME {
            let mut next = convert(state);
            scheme(&convert(plant), &mut next, time, step)?;
            *state =
                convert(&if is_ordinary(&next) { next } else { finite_and_flushed(next, time)? });
        } else {
            forget_failure();
            self.controller.begin_step(step, std::mem::take(&mut self.disturbed));
            let workspace = scratch.workspace::<M>();
            with_avx2(
                State::<M>::LEN,
                #[inline(always)]
                || {
                    if const { !any_discrete(M::Stepped::FIELDS) } {
                        return self.integrate::<M>(
                            plant,
                            state,
                            time,
                            step,
                            event_handling,
                            workspace,
                        );
                    }
                    let mut changed = *plant;
                    self.integrate::<M>(&mut changed, state, time, step, event_handling, workspace)
                        .map(|()| *plant = changed)
                },
            )?;
        }
        let time = time + self.stop.and_then(|it| it.after).unwrap_or(step);
        if let Some(error) = self.controller.take_significant_error() {
            let limit = self.controller.limit.per_second;
            self.warning = Some(Warning(Reason::Inaccurate { time, error, limit }));
        }
        self.warn_of_ranges::<M>(plant, state, time);
        Ok(())
    }

    /// Sets the warning, unless there is one, if a state or a discrete variable is out of range.
    #[inline]
    pub(super) fn warn_of_ranges<M: Model>(
        &mut self,
        plant: &M::Stepped,
        state: &State<M>,
        time: f64,
    ) {
        if const { any_bounded(State::<M>::FIELDS) } && self.warning.is_none() {
            let (value_at, controller) = (|index| state.value_at(index).number(), &self.controller);
            self.warning = out_of_range(State::<M>::FIELDS, &value_at, time, controller.tolerance);
        }
        if const { any_bounded_discrete(M::Stepped::FIELDS) } && self.warning.is_none() {
            let value_at = |index| plant.value_at(index).number();
            self.warning = out_of_range(M::Stepped::FIELDS, &value_at, time, 0.0);
        }
    }

    /// Integrates from event to event.
    #[inline(always)]
    fn integrate<M: Model>(
        &mut self,
        plant: &mut M::Stepped,
        state: &mut State<M>,
        time: f64,
        step: f64,
        event_handling: EventHandling,
        (workspace, bounds): &mut (Workspace, Bounds),
    ) -> Result {
        let (mut next, last_stop) = (*state, self.stop.take().unwrap_or_default());
        plant.before_step(&mut next);
        let end = Instant::at(time + step, step);
        let (start, slack) =
            (Instant { time, reached: last_stop.waiting.is_some(), ..end }, end.slack);
        self.events.settle::<M>(plant, &mut next, start)?;

        let (events, tolerance) = (&mut self.events, self.controller.tolerance);
        let mut system =
            PlantSystem::<M> { plant, events, bounds, tolerance, warning: None, failure: None };
        let mut integration = Integration::new(
            State::<M>::LEN,
            &mut self.controller,
            &mut self.sizes,
            workspace,
            time,
        );
        write_numbers(&next, integration.state());
        system.meet_constraints(time, integration.state())?;
        let (mut crowded, mut last_event) = (last_stop.crowded, 0.0);
        let crowded_gap = (1e-8 * step).min(CROWDED_GAP * M::EXPERIMENT.step);
        while integration.elapsed() < step {
            let due = system.events.next_time;
            let stop = if due - time < step - slack { due - time } else { step };
            let reason = match integration.run_until(&mut system, stop) {
                Ok(reason) => reason,
                Err(error) => {
                    return Err(system.explain(
                        error,
                        time + integration.elapsed(),
                        integration.state(),
                    ));
                }
            };
            if M::Stepped::constraint_count() > 0 {
                system.failure.take().map_or(Ok(()), Err)?;
            }
            let mut next = from_numbers(integration.state());
            let (elapsed, exhausted) =
                (integration.elapsed(), integration.controller.is_exhausted());
            let PlantSystem { plant, events, .. } = &mut system;
            let is_early = elapsed < step - slack;
            let defers = event_handling.event_mode && (event_handling.early_return || !is_early);
            let now = Instant { time: time + elapsed, reached: true, defers, ..start };
            if events.settle::<M>(plant, &mut next, now)? {
                write_numbers(&next, integration.state());
                system.meet_constraints(now.time, integration.state())?;
                let gap = elapsed - std::mem::replace(&mut last_event, elapsed);
                let unresolved = reason == StopReason::Chatter || exhausted || gap < crowded_gap;
                integration.controller.locate_every_switch();
                crowded = if unresolved { crowded + 1 } else { 0 };
                refuse_pile_up(crowded, now.time)?;
                if defers || event_handling.early_return {
                    let (after, waiting) = (is_early.then_some(elapsed), defers.then_some(slack));
                    self.stop = Some(EventStop {
                        after,
                        waiting,
                        crowded: if is_early { crowded } else { 0 },
                    });
                    break;
                }
            }
        }
        self.warning = system.warning;
        if const { State::<M>::LEN == 0 && any_algebraic(M::Stepped::FIELDS) } {
            keep_unknowns::<M>(plant, time + integration.elapsed(), &[])?;
        }
        let mut next = from_numbers(integration.state());
        plant.after_step(&mut next);
        *state = finite(next, time)?;
        Ok(())
    }
}

/// Fails if too many events in a row were each too near the one before to be resolved.
pub(super) fn refuse_pile_up(crowded: u32, time: f64) -> Result {
    ensure!(
        crowded < MOST_CROWDED_EVENTS,
        "events pile up at t = {time}: they come too fast to be told apart"
    );
    Ok(())
}

/// Whether every value is finite, and needs no flushing.
#[inline]
fn is_ordinary<S: Variables<f64>>(state: &S) -> bool {
    let mut is_ordinary = true;
    state.for_each(0, &mut |_, value| is_ordinary &= value.is_finite() && flushed(value) == value);
    is_ordinary
}

#[cold]
#[inline(never)]
fn finite_and_flushed<S: Variables<f64>>(state: S, time: f64) -> Result<S> {
    finite(S::from_fn(0, &|index| flushed(state.value_at(index))), time)
}

/// The state, or an error if any of it is not finite.
#[inline(always)]
pub(super) fn finite<T: Real, S: Variables<T>>(state: S, time: f64) -> Result<S> {
    // Only a finite value times 0 is 0. Four sums let the compiler use one vector register.
    let mut sums = [0.0; 4];
    state.for_each(0, &mut |index, value| sums[index % 4] += value.number() * 0.0);
    ensure!(
        if S::LEN < 8 { sums } else { std::hint::black_box(sums) } == [0.0; 4],
        "the state diverges in the step from t = {time}"
    );
    Ok(state)
}
