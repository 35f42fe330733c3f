//! Runs a plant from Rust, without an FMU.

use super::early_return::EventHandling;
use super::events::Events;
use super::run::{Run, Scratch};
use super::warning::Warning;
use crate::ensure;
use crate::error::Result;
use crate::plant::checks::{check_ranges, check_step};
use crate::plant::equations::Plant;
use crate::plant::field::{any_algebraic, any_discrete};
use crate::plant::model::{Model, State};
use crate::plant::parts::{AnyPart, Part, WithParts};
use crate::plant::variables::{Variables, convert};

/// Runs a plant from Rust, with the same checks and the same results as its FMU. A clone is a
/// snapshot.
#[derive(Clone)]
pub struct Simulation<P: Model> {
    /// The plant with its own state. Each of its parts holds theirs.
    root: Part<P>,
    time: f64,
    run: Run,
    scratch: Scratch,
    /// What to go back to if a step fails.
    events_before: Events,
}

impl<P: Model> Simulation<P> {
    /// Checks the plant's parameters, and starts it at time 0.
    pub fn start(plant: P) -> Result<Self> {
        Self::start_from(plant, P::State::default())
    }

    /// Also gives the start values of the states that declare `start`, as an importer may.
    pub fn start_from(plant: P, state: P::State) -> Result<Self> {
        check_ranges(&plant).and(check_ranges(&state))?;
        let mut root = Part::from(plant);
        root.state = state;
        let run = as_stepped(&mut root, 0.0, true, |plant, state| {
            plant.calculate();
            plant.check()?;
            let mut run = Run::new::<P>(plant);
            run.start::<P>(plant, state, 0.0).map(|()| run)
        })?;
        let events_before = run.events.clone();
        Ok(Self { root, time: 0.0, run, scratch: Scratch::default(), events_before })
    }

    /// Replaces the plant's default tolerance.
    pub fn with_tolerance(mut self, tolerance: f64) -> Result<Self> {
        ensure!(tolerance > 0.0, "the tolerance is {tolerance}, but must be above 0");
        self.run.set_tolerance(tolerance);
        Ok(self)
    }

    /// Changes inputs or parameters between steps. A refused change has no effect.
    pub fn change(&mut self, change: impl FnOnce(&mut P)) -> Result {
        let mut root = self.root;
        change(&mut root);
        check_ranges(&*root)?;
        as_stepped(&mut root, self.time, true, |plant, _| {
            plant.calculate();
            plant.check()
        })?;
        let (before, disturbed) =
            (std::mem::replace(&mut self.root, root), &mut self.run.disturbed);
        self.root.for_each(0, &mut |index, value| {
            *disturbed |= value.to_bits() != before.value_at(index).to_bits()
        });
        Ok(())
    }

    /// Moves on by `step` seconds. After an error the state is as it was.
    pub fn step(&mut self, step: f64) -> Result {
        check_step(step, P::LONGEST_STEP)?;
        let Self { root, time, run, scratch, events_before } = self;
        events_before.clone_from(&run.events);
        as_stepped(
            root,
            *time + step,
            const { any_discrete(P::FIELDS) || any_algebraic(P::FIELDS) },
            |plant, state| {
                run.step::<P>(plant, state, *time, step, EventHandling::default(), scratch)
            },
        )
        .inspect_err(|_| run.events.clone_from(events_before))?;
        *time += step;
        Ok(())
    }

    /// Why the last step may not be trusted, if the FMU would have returned Warning for it.
    pub fn warning(&self) -> Option<&Warning> {
        self.run.warning.as_ref()
    }

    /// The inputs, the parameters and the discrete variables, with the calculated ones filled in.
    /// Each part is wired, and has its present state.
    pub fn plant(&self) -> &P {
        &self.root
    }

    /// The present state.
    pub fn state(&self) -> &P::State {
        &self.root.state
    }

    /// The present outputs.
    pub fn outputs(&self) -> P::Outputs {
        self.plant().outputs(self.state(), self.time)
    }

    /// Seconds since the start.
    pub fn time(&self) -> f64 {
        self.time
    }

    /// How often the solver has evaluated the rates.
    pub fn evaluations(&self) -> u64 {
        self.run.controller.evaluations
    }

    /// How many inner steps missed the tolerance in order to keep to the work limit.
    pub fn forced_steps(&self) -> u64 {
        self.run.controller.forced_steps
    }
}

/// Does `work` on a copy of the plant in the solver's number type. If that succeeds, `root` takes
/// the state, which is that of `time`, and the plant's own variables if they may have changed.
#[inline]
fn as_stepped<P: Model, R>(
    root: &mut Part<P>,
    time: f64,
    changes_plant: bool,
    work: impl FnOnce(&mut P::Stepped, &mut State<P>) -> Result<R>,
) -> Result<R> {
    let (mut plant, mut state) = (convert(&**root), convert(&root.all_states()));
    let outcome = work(&mut plant, &mut state)?;
    if changes_plant {
        **root = convert(&plant);
    }
    root.load(&convert(&state), time);
    root.wire_all();
    Ok(outcome)
}
