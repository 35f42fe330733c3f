//! The part of a communication step up to the next timed event, and the bookkeeping of its inner
//! steps.

use super::controller::StepController;
use super::evaluator::Evaluator;
use super::workspace::Vectors;

/// Makes a state that has decayed to almost nothing 0, since subnormal numbers are slow on many
/// processors.
#[inline]
pub fn flushed(value: f64) -> f64 {
    if value.abs() < 1e-100 { 0.0 } else { value }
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
        let Vectors { state, nominal, scales, .. } = &mut self.vectors;
        for (scale, (value, nominal)) in
            scales[..n].iter_mut().zip(state[..n].iter().zip(&nominal[..n]))
        {
            *scale = 1.0 / (value.abs() + nominal);
        }
    }

    /// Accepts the step that ends at `vectors.end`, for `n` states.
    #[inline(always)]
    pub fn accept_step(&mut self, n: usize, step: f64) {
        let Vectors { state, end: reached, .. } = &mut self.vectors;
        for (value, &reached) in state[..n].iter_mut().zip(&reached[..n]) {
            *value = flushed(reached);
        }
        let later = self.progress.elapsed + step;
        self.progress.elapsed =
            if step >= self.remaining() || later > self.end { self.end } else { later };
        if self.evaluator.sliding > 0 {
            self.evaluator.project(self.time(), &mut self.vectors);
        }
        self.account(step);
        self.evaluator.system.accept(self.time(), self.vectors.state);
    }

    /// Charges the evaluations so far to the work limit, and credits it with simulated seconds.
    #[inline]
    pub fn account(&mut self, seconds: f64) {
        self.controller.account(std::mem::take(&mut self.evaluator.evaluations), seconds);
    }
}
