//! A plant in motion, from Rust.

use super::events::Events;
use super::run::{Run, Scratch};
use super::twins::{Runner, Task};
use super::warning::Warning;
use crate::ensure;
use crate::error::Result;
use crate::plant::Plant;
use crate::rules::{check_ranges, check_step};
use crate::solver::Solver;
use crate::variables::Variables;

/// Runs a plant from Rust, with the same checks and the same results as its FMU. A clone is a
/// snapshot.
#[derive(Clone)]
pub struct Simulation<P: Plant<f64>> {
    plant: P,
    state: P::State,
    time: f64,
    run: Run,
    scratch: Scratch,
    /// What to go back to if a step fails.
    events_before: Events,
}

impl<P: Plant<f64>> Simulation<P> {
    /// Checks the plant's parameters, and starts it at time 0.
    pub fn start(plant: P) -> Result<Self> {
        Self::start_from(plant, P::State::default())
    }

    /// Also gives the start values of the states that declare `start`, as an importer may.
    pub fn start_from(mut plant: P, mut state: P::State) -> Result<Self> {
        let mut run = Run::new::<f64, P>();
        check_ranges(&plant).and(check_ranges(&state))?;
        Runner::find().0(&mut run, &mut plant, &mut state, Task::Prepare { time: 0.0 })?;
        Runner::find().0(&mut run, &mut plant, &mut state, Task::Start)?;
        Ok(Self {
            plant,
            state,
            time: 0.0,
            run,
            scratch: Scratch::default(),
            events_before: Events::new(),
        })
    }

    /// Replaces the plant's default tolerance.
    pub fn with_tolerance(mut self, tolerance: f64) -> Result<Self> {
        ensure!(tolerance > 0.0, "the tolerance is {tolerance}, but must be above 0");
        self.run.set_tolerance(tolerance);
        Ok(self)
    }

    /// Changes inputs or parameters between steps. A refused change has no effect.
    pub fn change(&mut self, change: impl FnOnce(&mut P)) -> Result {
        let mut plant = self.plant;
        change(&mut plant);
        check_ranges(&plant)?;
        Runner::find().0(
            &mut self.run,
            &mut plant,
            &mut self.state,
            Task::Prepare { time: self.time },
        )?;
        let before = std::mem::replace(&mut self.plant, plant);
        let disturbed = &mut self.run.disturbed;
        self.plant.for_each(0, &mut |index, value| {
            *disturbed |= value.to_bits() != before.value_at(index).to_bits()
        });
        Ok(())
    }

    /// Moves on by `step` seconds. After an error the state is as it was.
    pub fn step(&mut self, step: f64) -> Result {
        check_step(step, P::LONGEST_STEP)?;
        let Self { plant, state, time, run, scratch, events_before } = self;
        events_before.clone_from(&run.events);
        let task =
            Task::Step { time: *time, step, scratch: scratch.ready(P::State::LEN, P::WORK_LIMIT) };
        Runner::find().0(run, plant, state, task)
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
        &self.plant
    }

    /// The present state.
    pub fn state(&self) -> &P::State {
        &self.state
    }

    /// The present outputs.
    pub fn outputs(&self) -> P::Outputs {
        self.plant.outputs(&self.state, self.time)
    }

    /// Seconds since the start.
    pub fn time(&self) -> f64 {
        self.time
    }

    /// The solver, for its counts of work.
    pub fn solver(&self) -> &Solver {
        &self.run.solver
    }
}
