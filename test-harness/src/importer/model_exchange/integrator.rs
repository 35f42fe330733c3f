//! Runge-Kutta steps under error control: explicit, or implicit while the equations are stiff.
//!
//! No step needs anything of those before it, so events and rollbacks cost little, and none looks
//! past its own end.

use anyhow::{Result, anyhow};

use super::equations::Equations;
use super::jacobian::{Jacobian, Pattern};
use super::tableau::{EXPLICIT, IMPLICIT, Tableau};
use crate::importer::engine::SolverMemory;

/// Finer than this, the solver would drown in rounding errors.
const LEAST_TOLERANCE: f64 = 1e-13;
const MOST_ITERATIONS: usize = 8;
/// What Newton's method may leave, as a part of the tolerance.
const NEWTON_TOLERANCE: f64 = 0.01;
/// So many steps must speak for the other method before it takes over.
const STEPS_TO_SWITCH: u32 = 12;
/// A stage that moves a state by so many times its size is unstable, and is not shown to the FMU.
const WILDEST_MOVE: f64 = 10.0;

pub struct Integrator {
    pub state: Vec<f64>,
    /// The state at the end of the last try.
    pub tried: Vec<f64>,
    pub memory: SolverMemory,
    pub knows_rates: bool,
    /// The rates in each stage. The first are those at `state`.
    stages: Vec<Vec<f64>>,
    /// The part of a stage's state that follows from the earlier stages.
    known: Vec<f64>,
    change: Vec<f64>,
    nominals: Vec<f64>,
    tolerance: f64,
    pattern: Pattern,
    /// With whether it is from this step's start.
    jacobian: Option<(Jacobian, bool)>,
    votes_to_switch: u32,
}

impl Integrator {
    pub fn new(count: usize, pattern: Pattern) -> Self {
        let [state, tried, known, change, nominals] = [(); 5].map(|()| vec![0.0; count]);
        Self {
            state,
            tried,
            memory: SolverMemory::default(),
            knows_rates: false,
            stages: vec![vec![0.0; count]; EXPLICIT.embedded.len()],
            known,
            change,
            nominals,
            tolerance: 0.0,
            pattern,
            jacobian: None,
            votes_to_switch: 0,
        }
    }

    /// Takes up the state that the FMU has.
    pub fn restart(
        &mut self,
        equations: &Equations,
        tolerance: f64,
        memory: SolverMemory,
    ) -> Result<()> {
        (self.tolerance, self.memory) = (tolerance.max(LEAST_TOLERANCE), memory);
        (self.knows_rates, self.jacobian, self.votes_to_switch) = (false, None, 0);
        equations.states(&mut self.state)?;
        equations.nominals(&mut self.nominals)?;
        self.nominals.iter_mut().for_each(|it| *it = if it.is_normal() { it.abs() } else { 1.0 });
        Ok(())
    }

    fn tableau(&self) -> &'static Tableau {
        if self.memory.is_stiff { &IMPLICIT } else { &EXPLICIT }
    }

    /// Finds a step within the tolerance that ends at `limit` or before, and leaves the FMU at its end.
    pub fn propose(&mut self, equations: &mut Equations, time: f64, limit: f64) -> Result<f64> {
        if self.state.is_empty() {
            return equations.place(limit, &[]).map(|()| limit);
        }
        equations.refusal = None;
        if !self.knows_rates && !equations.rates_at(time, &self.state, &mut self.stages[0])? {
            return Err(giving_up(equations, time));
        }
        self.knows_rates = true;
        if self.memory.step == 0.0 {
            self.memory.step = 1e-3 * (limit - time);
        }
        let (shortest, mut most_growth) =
            (8.0 * f64::EPSILON * time.abs().max(1e-6 * (limit - time)), 5.0);
        loop {
            let pieces = ((limit - time) / self.memory.step.max(shortest) - 0.01).ceil();
            let end = if pieces > 1.0 { time + (limit - time) / pieces } else { limit };
            let (step, error) = (end - time, self.attempt(equations, time, end)?);
            let factor = error.map_or(0.25, |it| {
                (0.9 * it.powf(-1.0 / self.tableau().order)).clamp(0.2, most_growth)
            });
            if error.is_some_and(|it| it <= 1.0) {
                // A step that was cut short says nothing against a longer one.
                self.memory.step =
                    if factor < 1.0 { step * factor } else { self.memory.step.max(step * factor) };
                return Ok(end);
            }
            if self.memory.step <= shortest || step <= shortest {
                return Err(giving_up(equations, time));
            }
            (self.memory.step, most_growth) = (step * factor, 1.0);
            // An explicit step that overshoots into what the FMU refuses is a sign of stiffness too.
            self.votes_to_switch += 2 * u32::from(error.is_none() && !self.memory.is_stiff);
        }
    }

    /// Tries one step. Gives its error over the tolerance, unless a stage has failed.
    pub fn attempt(
        &mut self,
        equations: &mut Equations,
        time: f64,
        end: f64,
    ) -> Result<Option<f64>> {
        if self.state.is_empty() {
            return equations.place(end, &[]).map(|()| Some(0.0));
        }
        let (tableau, step) = (self.tableau(), end - time);
        while !self.take_stages(equations, time, end)? {
            if self.jacobian.take_if(|(_, is_fresh)| !*is_fresh).is_none() {
                return Ok(None);
            }
        }
        self.change.fill(0.0);
        for ((weight, embedded), rates) in tableau.weights().zip(tableau.embedded).zip(&self.stages)
        {
            add(&mut self.change, step * (weight - embedded), rates);
        }
        // Without this, modes that have long died away would count as errors.
        self.jacobian.iter_mut().for_each(|(jacobian, _)| jacobian.solve(&mut self.change));
        let error = self.norm(&self.change);
        let has_rates = !self.memory.is_stiff
            || equations.rates_at(end, &self.tried, &mut self.stages[IMPLICIT.rows.len()])?;
        Ok(Some(error).filter(|_| has_rates))
    }

    fn take_stages(&mut self, equations: &mut Equations, time: f64, end: f64) -> Result<bool> {
        let (tableau, step) = (self.tableau(), end - time);
        if self.memory.is_stiff && self.jacobian.is_none() {
            let point = [&self.state[..], &self.stages[0], &self.nominals];
            self.jacobian = Some((Jacobian::new(equations, &self.pattern, time, point)?, true));
        }
        if self.jacobian.as_mut().is_some_and(|(it, _)| !it.factor(step * tableau.diagonal)) {
            return Ok(false);
        }
        self.tried.clone_from(&self.state);
        for (stage, row) in (1..).zip(tableau.rows) {
            self.known.clone_from(&self.state);
            row.iter()
                .zip(&self.stages)
                .for_each(|(weight, rates)| add(&mut self.known, step * weight, rates));
            let node = tableau.node(row);
            let moment = if node > 0.99 { end } else { time + node * step };
            let is_taken = if self.memory.is_stiff {
                self.solve_stage(equations, stage, moment, step * tableau.diagonal)?
            } else {
                std::mem::swap(&mut self.tried, &mut self.known);
                self.rates_at_tried(equations, stage, moment)?
            };
            if !is_taken {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn rates_at_tried(
        &mut self,
        equations: &mut Equations,
        stage: usize,
        moment: f64,
    ) -> Result<bool> {
        let is_tame = (0..self.state.len()).all(|at| {
            let size = self.state[at].abs() + self.nominals[at];
            (self.tried[at] - self.state[at]).abs() <= WILDEST_MOVE * size
        });
        Ok(is_tame && equations.rates_at(moment, &self.tried, &mut self.stages[stage])?)
    }

    /// Newton's method for `tried = known + weight · rates(tried)`, from the stage before.
    fn solve_stage(
        &mut self,
        equations: &mut Equations,
        stage: usize,
        moment: f64,
        weight: f64,
    ) -> Result<bool> {
        let mut last: Option<[f64; 2]> = None;
        for _ in 0..MOST_ITERATIONS {
            if !self.rates_at_tried(equations, stage, moment)? {
                return Ok(false);
            }
            self.change.clone_from(&self.known);
            add(&mut self.change, weight, &self.stages[stage]);
            add(&mut self.change, -1.0, &self.tried);
            let residual = self.norm(&self.change);
            let Some((jacobian, is_fresh)) = &mut self.jacobian else { return Ok(false) };
            let is_fresh = *is_fresh;
            jacobian.solve(&mut self.change);
            add(&mut self.tried, 1.0, &self.change);
            let correction = self.norm(&self.change);
            // An old Jacobian may be far too steep, so its small corrections count only if the residual falls too.
            let rate = last.map_or(1.0, |[corrected, left]| {
                (correction / corrected).max(if is_fresh { 0.0 } else { residual / left })
            });
            if residual <= NEWTON_TOLERANCE
                || is_fresh && correction <= 0.1 * NEWTON_TOLERANCE
                || rate < 1.0 && correction * rate <= NEWTON_TOLERANCE * (1.0 - rate)
            {
                let solved = self
                    .tried
                    .iter()
                    .zip(&self.known)
                    .map(|(tried, known)| (tried - known) / weight);
                self.stages[stage].iter_mut().zip(solved).for_each(|(rate, solved)| *rate = solved);
                return Ok(true);
            }
            if last.replace([correction, residual]).is_some() && rate >= 1.0 {
                break;
            }
        }
        Ok(false)
    }

    /// The largest part of a change, over what the tolerance allows its state.
    fn norm(&self, change: &[f64]) -> f64 {
        let size =
            |at: usize| self.state[at].abs().max(self.tried[at].abs()).max(self.nominals[at]);
        (0..change.len()).map(|at| change[at].abs() / size(at)).fold(0.0, f64::max) / self.tolerance
    }

    /// The state halfway through the last try, by the cubic through both its ends.
    pub fn middle(&mut self, step: f64) -> &[f64] {
        let last = self.tableau().rows.len();
        for (at, middle) in self.change.iter_mut().enumerate() {
            let bend = self.stages[0][at] - self.stages[last][at];
            // The rates of stiff states are too rough for that.
            let bulge = if self.memory.is_stiff { 0.0 } else { step * bend / 8.0 };
            *middle = 0.5 * (self.state[at] + self.tried[at]) + bulge;
        }
        &self.change
    }

    /// Moves on to the end of the last try.
    pub fn accept(&mut self, step: f64) {
        let last = self.tableau().rows.len();
        let favours_other = match &mut self.jacobian {
            Some((jacobian, is_fresh)) => {
                *is_fresh = false;
                self.memory.step * jacobian.fastest < 1.0
            }
            // The last two stages are at one time, so they show how steeply the rates follow the state.
            None => {
                let gap = |one: &[f64], other: &[f64]| {
                    (0..one.len())
                        .map(|at| ((one[at] - other[at]) / self.nominals[at]).powi(2))
                        .sum::<f64>()
                };
                step * step * gap(&self.stages[last], &self.stages[last - 1])
                    > 2.0 * gap(&self.tried, &self.known)
            }
        };
        self.votes_to_switch = if favours_other {
            self.votes_to_switch + 1
        } else {
            self.votes_to_switch.saturating_sub(1)
        };
        std::mem::swap(&mut self.state, &mut self.tried);
        self.stages.swap(0, last);
        if self.votes_to_switch >= STEPS_TO_SWITCH {
            (self.memory.is_stiff, self.jacobian, self.votes_to_switch) =
                (!self.memory.is_stiff, None, 0);
        }
    }
}

fn add(sum: &mut [f64], weight: f64, terms: &[f64]) {
    sum.iter_mut().zip(terms).for_each(|(sum, term)| *sum += weight * term);
}

fn giving_up(equations: &mut Equations, time: f64) -> anyhow::Error {
    let reason = equations
        .refusal
        .take()
        .unwrap_or_else(|| anyhow!("no step is short enough for the tolerance"));
    reason.context(format!("the solver gave up at t = {time}"))
}
