//! Motion along switches that both of their sides push towards, as when dry friction holds a block.
//!
//! Followed literally, such a switch would flip without end. Filippov's rule gives the limit. The
//! rates are those on the near side of every surface, plus a share of each surface's jump. The shares
//! are those that keep the state on all the surfaces, and each must lie between 0 and 1.

use super::controller::WorkLimit;
use super::linear::Solver;
pub use super::surfaces::Contact;
use super::surfaces::{Counted, Surfaces, USUAL_SURFACES, signs};
use super::switch::{Switch, Switches, USUAL_COUNT};
use super::system::System;
use super::vector::{row, row_mut};

/// Newton's method gets so many rounds to put a state on one side of the surfaces.
const MOST_PUSHES: usize = 6;

/// The evaluations that must be in reserve for a step on so many surfaces, at its worst.
pub fn sliding_reserve(surfaces: usize) -> f64 {
    100.0 * (MOST_PUSHES + 1) as f64 * (surfaces + 1) as f64
}

#[derive(Clone, Debug, Default)]
pub struct Sliding {
    surfaces: Surfaces,
    /// A row for each surface: the change of state that adds 1 to its clearance alone.
    directions: Vec<f64>,
    /// A row for each surface: the rates on its far side less those on the near side.
    jumps: Vec<f64>,
    /// How each jump changes the rate of each clearance, and then its LU factors.
    effects: Vec<f64>,
    solver: Solver,
    shares: Vec<f64>,
    /// The state on the near side of every surface, and on the far side of one.
    near: Vec<f64>,
    far: Vec<f64>,
    spare_rates: Vec<f64>,
    spare_switches: Switches,
    far_switches: Switches,
    evaluations: u32,
}

impl Sliding {
    /// It has no memory if the work limit could never afford to slide.
    pub fn new(states: usize, limit: WorkLimit) -> Self {
        if sliding_reserve(1) >= limit.reserve {
            return Self::default();
        }
        let (usual, vector) = (USUAL_SURFACES.min(states), || vec![0.0; states]);
        Self {
            surfaces: Surfaces::new(states),
            directions: Vec::with_capacity(usual * states),
            jumps: Vec::with_capacity(usual * states),
            effects: Vec::with_capacity(usual * usual),
            solver: Solver::with_capacity(usual),
            shares: Vec::with_capacity(usual),
            near: vector(),
            far: vector(),
            spare_rates: vector(),
            spare_switches: Switches::with_capacity(USUAL_COUNT),
            far_switches: Switches::with_capacity(USUAL_COUNT),
            evaluations: 0,
        }
    }

    /// How many surfaces the state slides on.
    #[inline]
    pub fn count(&self) -> usize {
        self.surfaces.list.len()
    }

    #[inline]
    pub fn release(&mut self) {
        self.surfaces.list.clear();
    }

    pub fn take_evaluations(&mut self) -> u32 {
        std::mem::take(&mut self.evaluations)
    }

    /// Finds the surfaces that hold the state, and moves it onto them. Says whether they are more than
    /// before, or the state had to pass through one.
    pub fn find(&mut self, system: &mut dyn System, contact: &Contact, state: &mut [f64]) -> bool {
        let (before, n, mut has_passed) = (self.count(), state.len(), false);
        if self.near.len() != n {
            return false;
        }
        let (mut rates, mut switches) =
            (std::mem::take(&mut self.spare_rates), std::mem::take(&mut self.spare_switches));
        let mut counted = Counted(system, &mut self.evaluations);
        counted.rates(contact.time, state, &mut rates, &mut switches);
        self.surfaces.find(&mut counted, contact, state, &switches);
        let mut passes_left = self.count();
        while self.count() > 0 {
            self.surfaces.directions(contact.sizes, &mut self.directions);
            if self.evaluate_sides(system, contact.time, state, &mut rates, &mut switches).is_none()
            {
                self.release();
                break;
            }
            // A jump that doesn't push back can't hold the state.
            let count = self.count();
            let pushes_back =
                |index: usize| self.effects[index * (count + 1)] > 1e-12 * self.shares[index].abs();
            if let Some(index) = (0..count).find(|&index| !pushes_back(index)) {
                self.surfaces.remove(index, n);
                continue;
            }
            self.solve_for_shares();
            let excess = |index: usize| {
                if self.shares[index].is_nan() {
                    f64::MAX
                } else {
                    (self.shares[index] - 0.5).abs()
                }
            };
            let worst = (0..count).max_by(|&a, &b| excess(a).total_cmp(&excess(b))).unwrap_or(0);
            // A side that only stands still is one to rest on, as at a stop, and may have an event.
            if excess(worst) < 0.5 - 1e-9 {
                state.copy_from_slice(&self.near);
                break;
            }
            if self.shares[worst] > 0.5 && count > 1 && passes_left > 0 {
                // The state goes through this surface, and its far side is what acts on the others.
                (passes_left, has_passed) = (passes_left - 1, true);
                let change = -2.0 * self.surfaces.list[worst].offset;
                state.copy_from_slice(&self.near);
                push(state, row(n, &self.directions, worst), change);
                let mut counted = Counted(system, &mut self.evaluations);
                counted.rates(contact.time, state, &mut rates, &mut switches);
                self.surfaces.find(&mut counted, contact, state, &switches);
            } else {
                self.surfaces.remove(worst, n);
            }
        }
        (self.spare_rates, self.spare_switches) = (rates, switches);
        self.count() > before || has_passed && self.count() > 0
    }

    /// The blended rates. The switches are those of every side, and two for each surface that cross 0
    /// when one of its sides stops pushing. If a surface can't be found the list is empty, which also
    /// counts as a crossing.
    pub fn rates(
        &mut self,
        system: &mut dyn System,
        time: f64,
        state: &[f64],
        rates: &mut [f64],
        switches: &mut Switches,
    ) {
        if self.evaluate_sides(system, time, state, rates, switches).is_none() {
            return switches.clear();
        }
        self.solve_for_shares();
        if !self.shares.iter().all(|share| share.is_finite()) {
            return switches.clear();
        }
        for (index, &share) in self.shares.iter().enumerate() {
            push(rates, row(state.len(), &self.jumps, index), share);
            switches.extend([share, 1.0 - share].map(Switch::sign));
        }
    }

    /// Moves a state that has drifted back onto the surfaces.
    pub fn project(&mut self, system: &mut dyn System, time: f64, state: &mut [f64]) {
        let (mut rates, mut switches) =
            (std::mem::take(&mut self.spare_rates), std::mem::take(&mut self.spare_switches));
        if self.reach_near_side(system, time, state, &mut rates, &mut switches).is_some() {
            state.copy_from_slice(&self.near);
        }
        (self.spare_rates, self.spare_switches) = (rates, switches);
    }

    /// Writes the near side's rates, and the switches of all sides. Fills in the jumps and their
    /// effects, and leaves in `shares` how fast the near side's rates close each clearance.
    fn evaluate_sides(
        &mut self,
        system: &mut dyn System,
        time: f64,
        state: &[f64],
        rates: &mut [f64],
        switches: &mut Switches,
    ) -> Option<()> {
        self.reach_near_side(system, time, state, rates, switches)?;
        let (n, count) = (state.len(), self.count());
        let Self {
            surfaces,
            directions,
            jumps,
            effects,
            shares,
            near,
            far,
            far_switches,
            evaluations,
            ..
        } = self;
        let system = &mut Counted(system, evaluations);
        shares.clear();
        shares.extend(surfaces.clearance_rates(system, time, near, rates).map(|rate| -rate));
        jumps.resize(count * n, 0.0);
        effects.clear();
        for index in 0..count {
            let (surface, jump) = (surfaces.list[index], row_mut(n, jumps, index));
            far.copy_from_slice(near);
            let mut clearance = surface.side * signs(switches).nth(surface.switch)?;
            (0..MOST_PUSHES).find(|_| {
                push(far, row(n, directions, index), -surface.offset - clearance);
                system.rates(time, far, jump, far_switches);
                clearance =
                    surface.side * signs(far_switches).nth(surface.switch).unwrap_or(f64::NAN);
                clearance < 0.0
            })?;
            switches.extend(&*far_switches);
            let closing = surfaces.clearance_rates(system, time, near, jump).zip(&*shares);
            effects.extend(closing.map(|(far_rate, closing)| far_rate + closing));
            jump.iter_mut().zip(&*rates).for_each(|(far, near)| *far -= near);
        }
        Some(())
    }

    fn solve_for_shares(&mut self) {
        let count = self.count();
        self.solver.factor(count, &mut self.effects);
        self.solver.solve(&self.effects, &mut self.shares);
    }

    /// Pushes the state to the offset of each surface, into `near`, and evaluates it there.
    fn reach_near_side(
        &mut self,
        system: &mut dyn System,
        time: f64,
        state: &[f64],
        rates: &mut [f64],
        switches: &mut Switches,
    ) -> Option<()> {
        let Self { surfaces, directions, near, evaluations, .. } = self;
        near.copy_from_slice(state);
        // A switch on its far side may shift the positions of those after it. So each round also mends
        // one more surface at least.
        let rounds = MOST_PUSHES + surfaces.list.len();
        for round in 1..=rounds {
            Counted(system, evaluations).rates(time, near, rates, switches);
            let wanted = if round < MOST_PUSHES { 0.8..1.25 } else { 1e-3..1e3 };
            let (mut values, mut has_arrived) = (signs(switches).enumerate(), true);
            for (index, surface) in surfaces.list.iter().enumerate() {
                let clearance = surface.side * values.find(|it| it.0 == surface.switch)?.1;
                if !wanted.contains(&(clearance / surface.offset)) {
                    has_arrived = false;
                    push(near, row(state.len(), directions, index), surface.offset - clearance);
                    if clearance <= 0.0 && round <= surfaces.list.len() {
                        break;
                    }
                }
            }
            if has_arrived {
                return Some(());
            }
        }
        None
    }
}

fn push(point: &mut [f64], direction: &[f64], length: f64) {
    point.iter_mut().zip(direction).for_each(|(value, direction)| *value += length * direction);
}
