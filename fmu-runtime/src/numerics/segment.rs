//! The part of a communication step up to the next timed event, and the bookkeeping of its inner
//! steps.

use super::controller::StepController;
use super::evaluator::Evaluator;
use super::sizes::Sizes;
use super::step_vectors::Vectors;

/// Makes a state that has decayed to almost nothing 0, since subnormal numbers are slow on many
/// processors.
#[inline]
pub fn flushed(value: f64) -> f64 {
    if value.abs() < 1e-100 { 0.0 } else { value }
}

/// One over a positive number, within 6%. That does for an error weight, and takes no division: negating
/// the bits of a float nearly negates its logarithm.
#[inline]
fn rough_reciprocal(value: f64) -> f64 {
    f64::from_bits(0x7fde_6238_22fc_16e6_u64.wrapping_sub(value.to_bits()))
}

/// How far a communication step has come.
#[derive(Clone, Copy)]
pub struct Progress {
    /// Time is kept as an origin and an offset, so that a late start costs no precision.
    pub origin: f64,
    pub elapsed: f64,
    pub attempts: u32,
}

pub struct Segment<'a> {
    pub evaluator: Evaluator<'a>,
    pub vectors: Vectors<'a>,
    pub controller: &'a mut StepController,
    pub sizes: &'a mut Sizes,
    pub progress: &'a mut Progress,
    /// Seconds from the origin to the next stop.
    pub end: f64,
}

impl Segment<'_> {
    #[inline]
    pub fn remaining(&self) -> f64 {
        self.end - self.progress.elapsed
    }

    #[inline]
    pub fn time(&self) -> f64 {
        self.progress.origin + self.progress.elapsed
    }

    /// Sets the error weights from the present values of the `n` states.
    #[inline(always)]
    pub fn rescale(&mut self, n: usize) {
        self.evaluator.time = self.time();
        let Vectors { state, scales, .. } = &mut self.vectors;
        let limits = state[..n].iter().zip(&self.sizes.outgrown_at[..n]);
        if !self.sizes.are_settled()
            && limits.fold(false, |any, (value, &limit)| any | (value.abs() > limit))
        {
            self.sizes.raise(|index| state[index].abs());
        }
        for (scale, (value, size)) in
            scales[..n].iter_mut().zip(state[..n].iter().zip(&self.sizes.of_each[..n]))
        {
            *scale = rough_reciprocal(value.abs() + size);
        }
    }

    /// Accepts the step that ends at `vectors.end`, for `n` states. Says whether the system has moved
    /// the state from there, which it may not do past a switch.
    #[inline(always)]
    pub fn accept_step(&mut self, n: usize, step: f64, is_past_switch: bool) -> bool {
        let Vectors { state, end: reached, .. } = &mut self.vectors;
        for (value, &reached) in state[..n].iter_mut().zip(&reached[..n]) {
            *value = flushed(reached);
        }
        let later = self.progress.elapsed + step;
        self.progress.elapsed =
            if step >= self.remaining() || later > self.end { self.end } else { later };
        if self.evaluator.is_sliding() {
            self.evaluator.project(self.time(), self.vectors.state);
        }
        self.account(step);
        self.evaluator.system.accept(self.time(), self.vectors.state, !is_past_switch)
    }

    /// Charges the evaluations so far to the work limit, and credits it with simulated seconds.
    #[inline]
    pub fn account(&mut self, seconds: f64) {
        self.controller.account(std::mem::take(&mut self.evaluator.evaluations), seconds);
    }
}
