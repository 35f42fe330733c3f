//! Evaluates a system for the methods, and stops them at the first stage that is past a switch.

use super::sliding::{Contact, Sliding};
use super::step_vectors::{START_RATES, Vectors};
use super::system::System;
use super::vector::row_mut;
use super::zero_crossings::{END, LATE, MIDDLE, OTHER, PROBE, SAMPLES, START, ZeroCrossings};

/// A switching function crosses 0 at about this fraction of the step.
pub struct Crossing {
    pub fraction: f64,
}

pub struct Evaluator<'a> {
    pub system: &'a mut dyn System,
    pub crossings: &'a mut ZeroCrossings,
    pub sliding: &'a mut Sliding,
    pub evaluations: u32,
    /// The start of the step that is being tried.
    pub time: f64,
    pub step: f64,
    /// Whether the step may cross switches.
    pub may_cross: bool,
    /// Whether any of its stages did.
    pub crossed: bool,
    /// The fraction of the step at which each of the kept samples was taken.
    pub fractions: [f64; SAMPLES],
}

impl<'a> Evaluator<'a> {
    #[inline]
    pub fn new(
        system: &'a mut dyn System,
        crossings: &'a mut ZeroCrossings,
        sliding: &'a mut Sliding,
    ) -> Self {
        sliding.release();
        let (time, step, fractions) = (0.0, 0.0, [0.0; SAMPLES]);
        Self {
            system,
            crossings,
            sliding,
            evaluations: 0,
            time,
            step,
            may_cross: false,
            crossed: false,
            fractions,
        }
    }

    #[inline]
    pub fn begin(&mut self, step: f64, may_cross: bool) {
        (self.step, self.may_cross, self.crossed, self.fractions) =
            (step, may_cross, false, [0.0; SAMPLES]);
    }

    #[inline]
    pub fn is_sliding(&self) -> bool {
        self.sliding.count() > 0
    }

    /// Evaluates the rates, and keeps the switching functions as the given sample.
    #[inline]
    pub fn take(&mut self, sample: usize, fraction: f64, state: &[f64], rates: &mut [f64]) {
        let time = self.time + fraction * self.step;
        if self.is_sliding() {
            self.take_sliding(sample, time, state, rates);
        } else {
            self.evaluations += 1;
            self.system.rates(time, state, rates, &mut self.crossings.samples[sample]);
        }
    }

    #[cold]
    fn take_sliding(&mut self, sample: usize, time: f64, state: &[f64], rates: &mut [f64]) {
        self.sliding.rates(self.system, time, state, rates, &mut self.crossings.samples[sample]);
        self.evaluations += self.sliding.take_evaluations();
    }

    /// Evaluates the rates at `vectors.state`, as the start of the next step.
    pub fn take_start(&mut self, Vectors { state, stages, .. }: &mut Vectors) {
        self.take(START, 0.0, state, row_mut(state.len(), stages, START_RATES));
        self.crossings.arm();
    }

    /// Slides on each switch that the state is at, and that both sides push towards. Says whether that
    /// changed anything. `step` is the one that error control would take.
    #[cold]
    pub fn slide(&mut self, step: f64, vectors: &mut Vectors) -> bool {
        let (n, Vectors { state, scales, stages, spare, .. }) =
            (vectors.state.len(), &mut *vectors);
        for (index, size) in spare.iter_mut().enumerate() {
            // A state that has always been 0 has next to no size, but its rate has rounding errors.
            *size = 1.0 / scales[index]
                + (1e-3 * step * stages[START_RATES * n + index]).abs().min(1e-3);
        }
        let was_sliding = self.is_sliding();
        let contact = Contact { time: self.time, sizes: spare, reach: 1e-9 };
        let has_changed = self.sliding.find(self.system, &contact, state);
        self.evaluations += self.sliding.take_evaluations();
        if has_changed || was_sliding {
            self.take_start(vectors);
        }
        has_changed
    }

    /// Puts the state back on the surfaces that it slides on.
    #[cold]
    pub fn project(&mut self, time: f64, state: &mut [f64]) {
        self.sliding.project(self.system, time, state);
        self.evaluations += self.sliding.take_evaluations();
    }

    /// [`Self::take`] for a stage of a method, which is of no use once a switch has flipped.
    #[inline(always)]
    pub fn stage(
        &mut self,
        sample: usize,
        fraction: f64,
        state: &[f64],
        rates: &mut [f64],
    ) -> Result<(), Crossing> {
        self.take(PROBE, fraction, state, rates);
        if let Some(switch) = self.crossings.first_crossed(PROBE) {
            if !self.may_cross {
                return Err(self.estimate_crossing(switch, fraction));
            }
            self.crossed = true;
        }
        self.crossings.samples.swap(PROBE, sample);
        self.fractions[sample] = fraction;
        Ok(())
    }

    /// Estimates the crossing by interpolation between the probe, which is past it, and the latest
    /// sample before it.
    #[cold]
    pub fn estimate_crossing(&self, switch: usize, fraction: f64) -> Crossing {
        let at = |sample: usize| self.fractions[sample];
        let earlier =
            [MIDDLE, END, LATE, OTHER].into_iter().filter(|&sample| at(sample) < fraction);
        let clear = earlier.fold(START, |best, it| if at(it) > at(best) { it } else { best });
        let [before, after] = self.crossings.distances(switch, clear, PROBE);
        Crossing { fraction: at(clear) + (fraction - at(clear)) * before / (before + after) }
    }
}
