//! Steps of the integrator that end where an event indicator changes sides.

use anyhow::Result;
use model_description::Unknown;

use super::equations::Equations;
use super::integrator::Integrator;
use super::jacobian::Pattern;
use crate::importer::catalog::Catalog;
use crate::importer::engine::SolverMemory;

pub struct Path {
    integrator: Integrator,
    /// The indicators at the step's start, and at the point that was tried last.
    kept: Vec<f64>,
    tried: Vec<f64>,
}

impl Path {
    pub fn new(catalog: &Catalog) -> Result<Self> {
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
        let states = count(&structure.continuous_state_derivatives);
        let integrator = Integrator::new(states, Pattern::declared(catalog, states));
        Ok(Self { integrator, kept: vec![0.0; indicators], tried: vec![0.0; indicators] })
    }

    pub fn restart(
        &mut self,
        equations: &mut Equations,
        tolerance: f64,
        memory: SolverMemory,
    ) -> Result<()> {
        self.integrator.restart(equations, tolerance, memory)?;
        equations.indicators(&mut self.kept)
    }

    pub fn memory(&self) -> SolverMemory {
        self.integrator.memory
    }

    /// Follows a change of the inputs.
    pub fn forget_rates(&mut self) {
        self.integrator.knows_rates = false;
    }

    /// Takes one step towards `limit`. Gives the time reached, and whether an indicator has just
    /// changed sides there.
    pub fn step(
        &mut self,
        equations: &mut Equations,
        time: f64,
        mut limit: f64,
    ) -> Result<(f64, bool)> {
        loop {
            let end = self.integrator.propose(equations, time, limit)?;
            let middle = 0.5 * (time + end);
            let found = match self.has_crossed(equations)? {
                Some(true) => self.locate(equations, time, end)?.map(|it| (it, true)),
                Some(false)
                    if self.kept.is_empty()
                        || middle <= time
                        || self.is_calm_halfway(equations, time, end)? =>
                {
                    Some((end, false))
                }
                _ => None,
            };
            if let Some((end, _)) = found {
                std::mem::swap(&mut self.kept, &mut self.tried);
                self.integrator.accept(end - time);
            } else if middle <= time || middle >= end {
                return Err(equations.refusal.take().unwrap_or_else(|| {
                    anyhow::anyhow!("the event at t = {time} can't be located")
                }));
            }
            match found {
                Some(found) => return Ok(found),
                None => limit = middle,
            }
        }
    }

    /// For the point at which the FMU is. `None` if it has no indicators there.
    fn has_crossed(&mut self, equations: &mut Equations) -> Result<Option<bool>> {
        let asked = equations.indicators(&mut self.tried);
        let has_crossed =
            self.kept.iter().zip(&self.tried).any(|(&kept, &tried)| differ(kept, tried));
        Ok(equations.unless_discarded(asked)?.then_some(has_crossed))
    }

    /// Looks for an indicator that goes and comes back within the step, and returns the FMU to its end.
    fn is_calm_halfway(&mut self, equations: &mut Equations, time: f64, end: f64) -> Result<bool> {
        let placed = equations.place(0.5 * (time + end), self.integrator.middle(end - time));
        if equations.unless_discarded(placed)? && self.has_crossed(equations)? == Some(true) {
            return Ok(false);
        }
        equations.place(end, &self.integrator.tried)?;
        equations.indicators(&mut self.tried).map(|()| true)
    }

    /// Puts the FMU just past the first crossing, by shorter steps from the same start. It is the
    /// Illinois method, with every third try in the middle in case an indicator jumps.
    fn locate(&mut self, equations: &mut Equations, time: f64, end: f64) -> Result<Option<f64>> {
        let precision = (1e-12 * (end - time) + 4.0 * f64::EPSILON * time.abs().max(end.abs()))
            .max(f64::MIN_POSITIVE);
        let (mut times, mut values) = ([time, end], [self.kept.clone(), self.tried.clone()]);
        let (mut state, mut last_side) = (self.integrator.tried.clone(), 1);
        for round in 1.. {
            let width = times[1] - times[0];
            if width <= precision {
                break;
            }
            let crossing = values[0].iter().zip(&values[1]).filter(|(a, b)| differ(**a, **b));
            let fraction = if round % 3 == 0 {
                0.5
            } else {
                crossing.map(|(a, b)| a / (a - b)).fold(1.0, f64::min)
            };
            let moment = (times[0] + fraction * width)
                .max(times[0] + 0.4 * precision)
                .min(times[1] - 0.4 * precision);
            if self.integrator.attempt(equations, time, moment)?.is_none() {
                return Ok(None);
            }
            let Some(side) = self.has_crossed(equations)?.map(usize::from) else { return Ok(None) };
            if side == last_side {
                values[1 - side].iter_mut().for_each(|it| *it *= 0.5);
            }
            (times[side], last_side) = (moment, side);
            values[side].clone_from(&self.tried);
            if side == 1 {
                state.clone_from(&self.integrator.tried);
            }
        }
        equations.place(times[1], &state)?;
        self.integrator.tried = state;
        equations.indicators(&mut self.tried).map(|()| Some(times[1]))
    }
}

fn differ(one: f64, other: f64) -> bool {
    (one > 0.0) != (other > 0.0)
}
