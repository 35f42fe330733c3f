//! The way from one stop to the next, and what every kind of inner step does along it.

use super::pace::Pace;
use super::sampler::Sampler;
use super::workspace::Vectors;

/// States that decay below this become 0, since subnormal numbers are slow on many processors.
const NEGLIGIBLE: f64 = 1e-100;

/// How far a communication step has come.
#[derive(Clone, Copy)]
pub struct Progress {
    /// Time is kept as an origin and an offset, so that a late start costs no precision.
    pub origin: f64,
    pub elapsed: f64,
    pub attempts: u32,
}

pub struct Stretch<'a> {
    pub sampler: Sampler<'a>,
    pub vectors: Vectors<'a>,
    pub pace: &'a mut Pace,
    pub progress: &'a mut Progress,
    /// Seconds from the origin to the next stop.
    pub end: f64,
}

impl Stretch<'_> {
    #[inline]
    pub fn remaining(&self) -> f64 {
        self.end - self.progress.elapsed
    }

    #[inline]
    pub fn time(&self) -> f64 {
        self.progress.origin + self.progress.elapsed
    }

    /// Prepares for steps from the present values of `n` states.
    #[inline(always)]
    pub fn rescale(&mut self, n: usize) {
        self.sampler.time = self.time();
        let Vectors { state, nominal, scales, .. } = &mut self.vectors;
        for (scale, (value, nominal)) in
            scales[..n].iter_mut().zip(state[..n].iter().zip(&nominal[..n]))
        {
            *scale = 1.0 / (value.abs() + nominal);
        }
    }

    /// Takes the step that ends at `vectors.end`, for `n` states.
    #[inline(always)]
    pub fn move_on(&mut self, n: usize, step: f64) {
        let Vectors { state, end: reached, .. } = &mut self.vectors;
        for (value, &reached) in state[..n].iter_mut().zip(&reached[..n]) {
            *value = if reached.abs() < NEGLIGIBLE { 0.0 } else { reached };
        }
        let later = self.progress.elapsed + step;
        self.progress.elapsed =
            if step >= self.remaining() || later > self.end { self.end } else { later };
        if self.sampler.held > 0 {
            self.sampler.project(self.time(), &mut self.vectors);
        }
        self.account(step);
        self.sampler.system.pass(self.time(), self.vectors.state);
    }

    /// Charges the evaluations so far to the work limit, and credits it with simulated seconds.
    #[inline]
    pub fn account(&mut self, seconds: f64) {
        self.pace.account(std::mem::take(&mut self.sampler.evaluations), seconds);
    }
}
