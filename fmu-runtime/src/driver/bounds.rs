//! Keeps a state within a declared bound that it only reaches, as the level of a draining tank does.
//!
//! The exact solution can't pass a bound at which the rate doesn't point outward. So what lies past it
//! is the step's own error, and the equations need not bear it.

use crate::numerics::{Projection, Switches, USUAL_COUNT};
use crate::plant::field::{Field, Range, walk};

/// Writes the rates and the switches at a state.
pub type Rates<'a> = &'a mut dyn FnMut(&[f64], &mut [f64], &mut Switches);

#[derive(Clone, Debug)]
pub struct Bounds {
    /// The index and the range of each state that has one.
    ranges: Vec<(usize, Range)>,
    clamped: Vec<f64>,
    rates: Vec<f64>,
    switches: Switches,
    /// For the constraints, which the state is put back on too.
    pub projection: Option<Box<Projection>>,
}

impl Bounds {
    pub fn new(
        fields: &'static [Field],
        states: usize,
        projection: Option<Box<Projection>>,
    ) -> Self {
        let mut ranges = Vec::new();
        walk(fields, |path, first| {
            let Field { range, len, .. } = *path.field;
            ranges
                .extend((first..first + len).filter(|_| range.is_bounded()).map(|at| (at, range)));
        });
        let (states, switches) = if ranges.is_empty() { (0, 0) } else { (states, USUAL_COUNT) };
        Self {
            ranges,
            projection,
            clamped: vec![0.0; states],
            rates: vec![0.0; states],
            switches: Switches::with_capacity(switches),
        }
    }

    #[inline]
    pub fn is_any_passed(&self, state: &[f64]) -> bool {
        self.ranges.iter().any(|&(at, range)| state[at] < range.min || state[at] > range.max)
    }

    /// The nearest state that is within every range.
    pub fn clamped(&mut self, state: &[f64]) -> &[f64] {
        self.clamped.copy_from_slice(state);
        for &(at, range) in &self.ranges {
            self.clamped[at] = state[at].max(range.min).min(range.max);
        }
        &self.clamped
    }

    /// Puts each state back that has passed a bound by error alone. Says whether any has.
    #[cold]
    pub fn put_back(&mut self, state: &mut [f64], rates: Rates) -> bool {
        self.clamped(state);
        rates(&self.clamped, &mut self.rates, &mut self.switches);
        let mut has_moved = false;
        for &(at, range) in &self.ranges {
            let (bound, past) = (self.clamped[at], state[at] - self.clamped[at]);
            if past != 0.0 && past.signum() * self.rates[at] <= 0.0 && range.admits(bound) {
                (state[at], has_moved) = (bound, true);
            }
        }
        has_moved
    }
}
