//! The size of each state, below which its error counts as absolute rather than relative.
//!
//! That is its nominal value, if it declares one. Otherwise it is the largest size that the state has
//! had, up to a thousandth: a nanometre or a picocoulomb is then as accurate as a metre.

use std::ops::Range;

/// A state that has been larger than this keeps this size, and so stays accurate as it decays.
pub const LARGEST_UNDECLARED: f64 = 1e-3;
/// The size of a state that has always been 0.
pub const WITHOUT_HISTORY: f64 = 1e-15;

#[derive(Clone, Debug, Default)]
pub struct Sizes {
    pub of_each: Vec<f64>,
    /// The size of each state if it may still grow, and infinity if not.
    pub(super) outgrown_at: Vec<f64>,
    is_declared: Vec<bool>,
    /// The states whose size may still grow. Those of one range share their size.
    growing: Vec<Range<usize>>,
}

impl Sizes {
    /// Adds a state with a nominal value.
    pub fn push_declared(&mut self, nominal: f64) {
        self.of_each.push(nominal);
        self.outgrown_at.push(f64::INFINITY);
        self.is_declared.push(true);
    }

    /// Adds states that share a size, given the largest that they are known to have had.
    pub fn push_undeclared(&mut self, count: usize, largest: f64) {
        let size =
            if largest > 0.0 { largest.clamp(1e-80, LARGEST_UNDECLARED) } else { WITHOUT_HISTORY };
        let states = self.of_each.len()..self.of_each.len() + count;
        self.of_each.resize(states.end, size);
        self.outgrown_at.resize(states.end, outgrown_at(size));
        self.is_declared.resize(states.end, false);
        self.growing.extend((size < LARGEST_UNDECLARED).then_some(states));
    }

    pub fn is_declared(&self, state: usize) -> bool {
        self.is_declared[state]
    }

    #[inline]
    pub fn are_settled(&self) -> bool {
        self.growing.is_empty()
    }

    pub fn growing(&self) -> impl Iterator<Item = usize> + Clone {
        self.growing.iter().cloned().flatten()
    }

    /// Raises each size that may grow to at least `least` of its state.
    #[cold]
    pub fn raise(&mut self, least: impl Fn(usize) -> f64) {
        self.growing.retain(|states| {
            let size = states.clone().map(&least).fold(self.of_each[states.start], f64::max);
            self.of_each[states.clone()].fill(size.min(LARGEST_UNDECLARED));
            self.outgrown_at[states.clone()].fill(outgrown_at(size));
            size < LARGEST_UNDECLARED
        });
    }
}

fn outgrown_at(size: f64) -> f64 {
    if size < LARGEST_UNDECLARED { size } else { f64::INFINITY }
}
