//! Switching surfaces: the states at which a switching function is 0, and their gradients.

use std::ops::Range;

use super::linear::Solver;
use super::switch::{Switch, SwitchKind, Switches, USUAL_COUNT};
use super::system::System;
use super::vector::row;

/// Room for so many surfaces is allocated in advance.
pub const USUAL_SURFACES: usize = 8;
/// A side is evaluated this far from the surface, relative to the states' sizes: just above rounding.
const OFFSET: f64 = 1e-14;

/// One surface. Its near side is the one that the state came from.
#[derive(Clone, Copy, Debug)]
pub struct Surface {
    /// Its position among the `Sign` switches, on the near side of every surface.
    pub switch: usize,
    /// The sign of the switching function on the near side. The function times this is the clearance.
    pub side: f64,
    /// The clearance at which a side is evaluated.
    pub offset: f64,
}

/// Where a state is, when the solver looks for surfaces that it touches.
pub struct Contact<'a> {
    pub time: f64,
    pub sizes: &'a [f64],
    /// How far from a surface the state may be, relative to those sizes.
    pub reach: f64,
}

/// A system, and a count of its evaluations.
pub struct Counted<'a>(pub &'a mut dyn System, pub &'a mut u32);

impl Counted<'_> {
    pub fn rates(&mut self, time: f64, state: &[f64], rates: &mut [f64], switches: &mut Switches) {
        *self.1 += 1;
        self.0.rates(time, state, rates, switches);
    }
}

#[derive(Clone, Debug, Default)]
pub struct Surfaces {
    pub list: Vec<Surface>,
    /// A row for each surface: the gradient of its clearance by the states.
    gradients: Vec<f64>,
    gram: Vec<f64>,
    solver: Solver,
    /// One number for each surface.
    per_surface: Vec<f64>,
    /// A change of each state, then of time.
    direction: Vec<f64>,
    unused_slopes: Vec<f64>,
    /// The slopes of the `Sign` switches in that direction.
    slopes: Switches,
}

/// The value of each `Sign` switch.
pub fn signs(switches: &[Switch]) -> impl Iterator<Item = f64> + Clone {
    switches.iter().filter(|switch| switch.kind == SwitchKind::Sign).map(|switch| switch.value)
}

/// A number between 0.5 and 1.5 that follows no pattern, so that no two terms cancel by symmetry.
fn irregular(index: usize) -> f64 {
    0.5 + (index as u32 + 1).wrapping_mul(0x9e37_79b9).rotate_left(7).wrapping_mul(0x85eb_ca6b)
        as f64
        / u32::MAX as f64
}

impl Surfaces {
    pub fn new(states: usize) -> Self {
        let usual = USUAL_SURFACES.min(states);
        Self {
            list: Vec::with_capacity(USUAL_COUNT),
            gradients: Vec::with_capacity(usual * states),
            gram: Vec::with_capacity(usual * usual),
            solver: Solver::with_capacity(usual),
            per_surface: Vec::with_capacity(usual),
            direction: vec![0.0; states + 1],
            unused_slopes: vec![0.0; states],
            slopes: Switches::with_capacity(USUAL_COUNT),
        }
    }

    /// How fast each clearance changes at these rates of the states.
    pub fn clearance_rates(
        &mut self,
        system: &mut Counted,
        time: f64,
        state: &[f64],
        rates: &[f64],
    ) -> impl Iterator<Item = f64> {
        self.direction[..rates.len()].copy_from_slice(rates);
        self.direction[rates.len()] = 1.0;
        self.differentiate(system, time, state);
        self.list.iter().map(|surface| self.slope_of(surface))
    }

    fn differentiate(&mut self, system: &mut Counted, time: f64, state: &[f64]) {
        *system.1 += 1;
        system.0.slopes(time, state, &self.direction, &mut self.unused_slopes, &mut self.slopes);
    }

    fn slope_of(&self, surface: &Surface) -> f64 {
        self.slopes.get(surface.switch).map_or(f64::NAN, |slope| surface.side * slope.value)
    }

    /// Lists the surfaces that the state touches, given its switches. Of those that depend on each
    /// other, as `v > 0` and `v < 0` do, it lists the first.
    pub fn find(
        &mut self,
        system: &mut Counted,
        contact: &Contact,
        state: &[f64],
        switches: &[Switch],
    ) {
        let (n, &Contact { sizes, reach, .. }) = (state.len(), contact);
        self.list.clear();
        if signs(switches).next().is_none() {
            return;
        }
        // One direction gives the rough size of every gradient, which rules most switches out.
        self.differentiate_along(system, contact, state, 0..n);
        for (switch, (value, slope)) in signs(switches).zip(&self.slopes).enumerate() {
            if slope.value != 0.0 && value.abs() <= 1e3 * reach * slope.value.abs() {
                self.list.push(Surface {
                    switch,
                    side: if value < 0.0 { -1.0 } else { 1.0 },
                    offset: 0.0,
                });
            }
        }
        self.gradients.clear();
        self.gradients.resize(self.list.len() * n, 0.0);
        self.find_gradients(system, contact, state, 0..n);

        let (mut kept, mut values) = (0, signs(switches).enumerate());
        for index in 0..self.list.len() {
            let surface = self.list[index];
            let value = values.find(|it| it.0 == surface.switch).map_or(f64::NAN, |it| it.1);
            let length = scaled_product(
                sizes,
                row(n, &self.gradients, index),
                row(n, &self.gradients, index),
            )
            .sqrt();
            self.gradients.copy_within(index * n..(index + 1) * n, kept * n);
            if length.is_normal()
                && value.abs() <= reach * length
                && self.is_independent(sizes, kept)
            {
                self.list[kept] = Surface { offset: OFFSET * irregular(kept) * length, ..surface };
                kept += 1;
            }
        }
        self.list.truncate(kept);
        self.gradients.truncate(kept * n);
    }

    fn differentiate_along(
        &mut self,
        system: &mut Counted,
        contact: &Contact,
        state: &[f64],
        states: Range<usize>,
    ) {
        self.direction.fill(0.0);
        states.for_each(|index| self.direction[index] = irregular(index) * contact.sizes[index]);
        self.differentiate(system, contact.time, state);
    }

    /// Finds the gradients by halving the range of states, since each has few entries. The slopes
    /// along this range are known.
    fn find_gradients(
        &mut self,
        system: &mut Counted,
        contact: &Contact,
        state: &[f64],
        states: Range<usize>,
    ) {
        if self.list.iter().all(|surface| self.slope_of(surface) == 0.0) {
            return;
        }
        if states.len() == 1 {
            for (index, surface) in self.list.iter().enumerate() {
                let slope = self.slope_of(surface) / self.direction[states.start];
                self.gradients[index * state.len() + states.start] = slope;
            }
            return;
        }
        let middle = states.start.midpoint(states.end);
        for half in [states.start..middle, middle..states.end] {
            self.differentiate_along(system, contact, state, half.clone());
            self.find_gradients(system, contact, state, half);
        }
    }

    /// Whether a gradient is no combination of those before it. This extends a Cholesky factor of
    /// their Gram matrix, whose rows lie one after another.
    fn is_independent(&mut self, sizes: &[f64], index: usize) -> bool {
        let (n, start) = (sizes.len(), |row: usize| row * (row + 1) / 2);
        self.gram.truncate(start(index));
        let gradient = row(n, &self.gradients, index);
        let squared_length = scaled_product(sizes, gradient, gradient);
        for other in 0..=index {
            let known: f64 = (0..other)
                .map(|at| self.gram[start(index) + at] * self.gram[start(other) + at])
                .sum();
            let rest = scaled_product(sizes, gradient, row(n, &self.gradients, other)) - known;
            if other == index && rest <= 1e-12 * squared_length {
                return false;
            }
            self.gram.push(if other == index {
                rest.sqrt()
            } else {
                rest / self.gram[start(other + 1) - 1]
            });
        }
        true
    }

    pub fn remove(&mut self, index: usize, n: usize) {
        self.list.remove(index);
        self.gradients.drain(index * n..(index + 1) * n);
    }

    /// Writes a row for each surface: the shortest change of state that adds 1 to its own clearance and
    /// nothing to another.
    pub fn directions(&mut self, sizes: &[f64], directions: &mut Vec<f64>) {
        let (n, count) = (sizes.len(), self.list.len());
        let gradient = |index| row(n, &self.gradients, index);
        self.gram.clear();
        self.gram.extend(
            (0..count * count)
                .map(|at| scaled_product(sizes, gradient(at / count), gradient(at % count))),
        );
        self.solver.factor(count, &mut self.gram);
        directions.clear();
        directions.resize(count * n, 0.0);
        for state in 0..n {
            self.per_surface.clear();
            self.per_surface.extend(
                (0..count).map(|index| gradient(index)[state] * sizes[state] * sizes[state]),
            );
            if self.per_surface.iter().any(|&it| it != 0.0) {
                self.solver.solve(&self.gram, &mut self.per_surface);
                self.per_surface
                    .iter()
                    .enumerate()
                    .for_each(|(index, it)| directions[index * n + state] = *it);
            }
        }
    }
}

fn scaled_product(sizes: &[f64], one: &[f64], other: &[f64]) -> f64 {
    sizes.iter().zip(one).zip(other).map(|((size, one), other)| (size * one) * (size * other)).sum()
}
