//! Takes a Model Exchange instance to a time, or to the first event before it.
//!
//! The solver steps ahead as far as it likes, and the FMU follows along the solver's path.

use std::rc::Rc;

use anyhow::Result;
use model_description::Unknown;

use super::catalog::Catalog;
use super::equations::{Equations, Ramp};
use super::fmu::Fmu;
use super::instance::Experiment;
use super::link::Link;
use super::stepping::Arrival;
use super::stiff::Stiff;

const DEFAULT_TOLERANCE: f64 = 1e-6;
/// A run has at least so many steps, or a model at rest would be stepped past all that follows.
const FEWEST_STEPS: f64 = 50.0;

pub struct Integrator {
    equations: Rc<Equations>,
    experiment: Experiment,
    reports_steps: bool,
    /// Where the FMU stands.
    time: f64,
    /// `None` after an event.
    path: Option<Path>,
}

/// The solver's way since the last event.
struct Path {
    /// `None` for a model without states.
    solver: Option<Stiff>,
    /// How far ahead the solver is.
    reached: f64,
    state: Vec<f64>,
    /// The indicators at the last point that was kept, and at the one that is being tried.
    kept: Vec<f64>,
    tried: Vec<f64>,
}

impl Integrator {
    pub fn new(fmu: &Fmu, link: Rc<Link>) -> Result<Self> {
        let equations =
            Equations { link, ramp: Default::default(), inputs: Default::default() }.into();
        let reports_steps = fmu.interface()?.needs_completed_integrator_step;
        Ok(Self {
            equations,
            experiment: Experiment::default(),
            reports_steps,
            time: 0.0,
            path: None,
        })
    }

    pub fn plan(&mut self, experiment: Experiment) {
        self.experiment = experiment;
        self.rewind(experiment.start_time);
    }

    /// Follows the FMU to another time, at which it has inputs of its own.
    pub fn rewind(&mut self, time: f64) {
        (self.time, self.path) = (time, None);
        self.equations.ramp.take();
    }

    /// Forgets the solver's past, as after a jump.
    pub fn restart(&mut self) {
        self.path = None;
    }

    /// Gives the FMU another state at the same time.
    pub fn place(&mut self, state: &[f64]) -> Result<()> {
        self.path = None;
        self.equations.place(self.time, state)
    }

    pub fn follow(&mut self, ramp: Ramp) -> Result<()> {
        self.equations.ramp.replace(ramp);
        self.equations.set_inputs(self.time)
    }

    pub(super) fn advance(
        &mut self,
        catalog: &Catalog,
        end: f64,
        next_event: Option<f64>,
    ) -> Result<Arrival> {
        let due = next_event.filter(|&due| due > self.time).unwrap_or(f64::INFINITY);
        // An event that is at the end but for rounding happens there, at its own time.
        let slack = 1e-9 * (end - self.time).abs() + 4.0 * f64::EPSILON * end.abs();
        let goal = if due <= end + slack { due } else { end.max(self.time) };
        let mut path = self.path.take().map_or_else(|| self.begin(catalog), Ok)?;
        loop {
            if path.reached <= self.time {
                let horizon = self.horizon(goal).min(due);
                path.reached = path.solver.as_mut().map_or(Ok(horizon), |it| it.step(horizon))?;
            }
            let (from, until) = (self.time, path.reached.min(goal));
            let has_crossed = path.try_at(&self.equations, until)?;
            self.time =
                if has_crossed { path.locate(&self.equations, from, until)? } else { until };
            std::mem::swap(&mut path.kept, &mut path.tried);
            let (asks, terminates) =
                if self.reports_steps { self.equations.complete_step()? } else { (false, false) };
            let event_waits = has_crossed || asks || self.time >= due;
            if event_waits || terminates || self.time >= goal {
                self.path = Some(path);
                let early_at = Some(self.time).filter(|&time| time < end - slack);
                return Ok(Arrival { early_at, event_waits, terminates });
            }
        }
    }

    /// How far the solver's next step may go.
    fn horizon(&self, goal: f64) -> f64 {
        let Experiment { start_time, stop_time, .. } = self.experiment;
        let stop = stop_time.filter(|&stop| stop > start_time);
        let longest = stop.map_or(f64::INFINITY, |stop| (stop - start_time) / FEWEST_STEPS);
        let limits = [stop, self.equations.ramp.borrow().until].into_iter().flatten();
        limits
            .fold(f64::INFINITY, f64::min)
            .max(goal)
            .min((self.time + longest).max(self.time.next_up()))
    }

    fn begin(&self, catalog: &Catalog) -> Result<Path> {
        let description = catalog.fmu.description();
        let count = |list: &[Unknown]| -> usize {
            list.iter()
                .filter_map(|it| Some(catalog.len_of(catalog.fmu.variable_at(it.value_reference)?)))
                .sum()
        };
        let structure = &description.model_structure;
        let indicators =
            description.number_of_event_indicators.unwrap_or(count(&structure.event_indicators));
        catalog.check_length("the list of event indicators", indicators)?;
        let (mut state, mut kept) =
            (vec![0.0; count(&structure.continuous_state_derivatives)], vec![0.0; indicators]);
        let mut nominals = vec![1.0; state.len()];
        self.equations.states(&mut state)?;
        self.equations.nominals(&mut nominals)?;
        self.equations.indicators(&mut kept)?;
        nominals.iter_mut().for_each(|it| *it = if it.is_normal() { it.abs() } else { 1.0 });
        let tolerance =
            self.experiment.tolerance.filter(|&it| it > 0.0).unwrap_or(DEFAULT_TOLERANCE);
        let (equations, stop) = (self.equations.clone(), self.experiment.stop_time);
        let solver = (!state.is_empty())
            .then(|| Stiff::new(equations, self.time, stop, &state, nominals, tolerance));
        Ok(Path {
            solver: solver.transpose()?,
            reached: self.time,
            state,
            tried: kept.clone(),
            kept,
        })
    }
}

impl Path {
    /// Puts the FMU on the path, and says whether an indicator has changed sides there.
    fn try_at(&mut self, equations: &Equations, time: f64) -> Result<bool> {
        self.solver.iter_mut().try_for_each(|solver| solver.interpolate(time, &mut self.state))?;
        equations.place(time, &self.state)?;
        equations.indicators(&mut self.tried)?;
        Ok(self.kept.iter().zip(&self.tried).any(|(kept, tried)| (*kept > 0.0) != (*tried > 0.0)))
    }

    /// Puts the FMU just past a crossing, and returns that time.
    fn locate(&mut self, equations: &Equations, mut before: f64, mut after: f64) -> Result<f64> {
        let precision =
            1e-12 * (after - before) + 4.0 * f64::EPSILON * after.abs().max(before.abs());
        while after - before > precision.max(f64::MIN_POSITIVE) {
            let middle = 0.5 * (before + after);
            *if self.try_at(equations, middle)? { &mut after } else { &mut before } = middle;
        }
        self.try_at(equations, after).map(|_| after)
    }
}
