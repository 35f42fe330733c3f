//! Evaluates a system for the methods, and stops them at the first stage that is past a switch.

use super::sliding::{self, Contact, Sliding, Surface};
use super::system::System;
use super::vector::row_mut;
use super::workspace::{START_RATES, Vectors};
use super::zero_crossings::{END, MIDDLE, OTHER, PROBE, START, ZeroCrossings};

/// A switching function crosses 0 at about this fraction of the step.
pub struct Crossing {
    pub switch: usize,
    pub fraction: f64,
}

pub struct Evaluator<'a> {
    pub system: &'a mut dyn System,
    pub crossings: &'a mut ZeroCrossings,
    surfaces: &'a mut [Surface],
    /// How many of the surfaces the system is sliding on.
    pub sliding: usize,
    pub evaluations: u32,
    /// The start of the step that is being tried.
    pub time: f64,
    pub step: f64,
    /// Whether the step may cross switches.
    pub may_cross: bool,
    /// Whether any of its stages did.
    pub crossed: bool,
    /// The fraction of the step at which each of the kept samples was taken.
    fractions: [f64; 5],
}

impl<'a> Evaluator<'a> {
    #[inline]
    pub fn new(
        system: &'a mut dyn System,
        crossings: &'a mut ZeroCrossings,
        surfaces: &'a mut [Surface],
    ) -> Self {
        let (time, step, fractions) = (0.0, 0.0, [0.0; 5]);
        Self {
            system,
            crossings,
            surfaces,
            sliding: 0,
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
            (step, may_cross, false, [0.0; 5]);
    }

    /// Evaluates the rates, and keeps the switching functions as the given sample.
    #[inline]
    pub fn take(&mut self, sample: usize, fraction: f64, state: &[f64], rates: &mut [f64]) {
        let time = self.time + fraction * self.step;
        if self.sliding == 0 {
            self.evaluations += 1;
            self.system.rates(time, state, rates, &mut self.crossings.samples[sample]);
        } else {
            self.take_sliding(sample, time, state, rates);
        }
    }

    #[cold]
    fn take_sliding(&mut self, sample: usize, time: f64, state: &[f64], rates: &mut [f64]) {
        let Self { system, crossings, surfaces, sliding, evaluations, .. } = self;
        let mut sliding =
            Sliding { system: *system, surfaces: &mut surfaces[..*sliding], evaluations };
        sliding.rates(time, state, rates, &mut crossings.samples[sample]);
    }

    /// Starts to slide on a switch if both its sides push towards it. The start is then sampled anew.
    #[cold]
    pub fn slide(&mut self, switch: usize, step: f64, vectors: &mut Vectors) -> bool {
        let n = vectors.state.len();
        // A switch's branch decides which switches follow it, so surfaces are added in the order of
        // evaluation.
        let earlier = self.surfaces[..self.sliding].partition_point(|it| it.switch < switch);
        if std::mem::replace(&mut self.sliding, earlier) != earlier {
            self.take(START, 0.0, vectors.state, row_mut(n, vectors.stages, START_RATES));
            self.crossings.arm();
        }
        let Self { system, crossings, surfaces, sliding, evaluations, time, .. } = self;
        let (surfaces, free) = surfaces.split_at_mut(*sliding);
        let Some(surface) = free.first_mut() else { return false };
        let Vectors { state, spare, scales, stages, .. } = vectors;
        let (rates, switches) = (row_mut(n, stages, START_RATES), &crossings.samples[START]);
        let contact = Contact { switch, time: *time, step, state, rates, switches, scales };
        if surface
            .catch(&mut Sliding { system: *system, surfaces, evaluations }, &contact)
            .is_none()
        {
            return false;
        }
        self.sliding += 1;
        self.take(PROBE, 0.0, state, spare);
        if !sliding::holds(&self.crossings.samples[PROBE]) {
            self.sliding -= 1;
            return false;
        }
        rates.copy_from_slice(spare);
        self.crossings.samples.swap(PROBE, START);
        self.crossings.arm();
        true
    }

    /// Puts the state back on the surfaces that it slides on.
    #[cold]
    pub fn project(&mut self, time: f64, Vectors { state, spare, .. }: &mut Vectors) {
        let Self { system, crossings, surfaces, sliding, evaluations, .. } = self;
        let mut sliding =
            Sliding { system: *system, surfaces: &mut surfaces[..*sliding], evaluations };
        sliding.project(time, state, spare, &mut crossings.samples[PROBE]);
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

    pub fn fraction_of(&self, sample: usize) -> f64 {
        self.fractions[sample]
    }

    /// Estimates the crossing by interpolation between the probe, which is past it, and the latest
    /// sample before it.
    #[cold]
    pub fn estimate_crossing(&self, switch: usize, fraction: f64) -> Crossing {
        let at = |sample: usize| self.fractions[sample];
        let earlier = [MIDDLE, END, OTHER].into_iter().filter(|&sample| at(sample) < fraction);
        let clear = earlier.fold(START, |best, it| if at(it) > at(best) { it } else { best });
        let [before, after] = self.crossings.distances(switch, clear, PROBE);
        Crossing {
            switch,
            fraction: at(clear) + (fraction - at(clear)) * before / (before + after),
        }
    }
}
