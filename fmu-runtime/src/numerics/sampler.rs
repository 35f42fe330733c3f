//! Evaluates a system for the methods, and stops them at the first sample that is past a switch.

use super::switches::{END, MIDDLE, OTHER, PROBE, START, Switches};
use super::system::System;

/// A switch flips at about this fraction of the step.
pub struct Flip(pub f64);

pub struct Sampler<'a, S> {
    pub system: &'a mut S,
    pub switches: &'a mut Switches,
    pub evaluations: u32,
    /// The start of the step that is being tried.
    pub time: f64,
    pub step: f64,
    /// Whether the step may cross switches.
    pub blind: bool,
    /// The fraction of the step at which each of the kept samples was taken.
    fractions: [f64; 5],
}

impl<'a, S: System> Sampler<'a, S> {
    #[inline]
    pub fn new(system: &'a mut S, switches: &'a mut Switches) -> Self {
        let fractions = [0.0; 5];
        Self { system, switches, evaluations: 0, time: 0.0, step: 0.0, blind: false, fractions }
    }

    #[inline]
    pub fn begin(&mut self, step: f64, blind: bool) {
        (self.step, self.blind, self.fractions) = (step, blind, [0.0; 5]);
    }

    /// Evaluates the rates, and keeps the notes as the given sample.
    #[inline]
    pub fn take(&mut self, sample: usize, fraction: f64, state: &[f64], rates: &mut [f64]) {
        self.evaluations += 1;
        let time = self.time + fraction * self.step;
        self.system.rates(time, state, rates, &mut self.switches.samples[sample]);
    }

    /// [`Self::take`] for a stage of a method, which is of no use once a switch has flipped.
    #[inline]
    pub fn stage(
        &mut self,
        sample: usize,
        fraction: f64,
        state: &[f64],
        rates: &mut [f64],
    ) -> Result<(), Flip> {
        self.take(PROBE, fraction, state, rates);
        if !self.blind
            && let Some(switch) = self.switches.first_flipped(PROBE)
        {
            return Err(self.flip(switch, fraction));
        }
        self.switches.samples.swap(PROBE, sample);
        self.fractions[sample] = fraction;
        Ok(())
    }

    pub fn fraction_of(&self, sample: usize) -> f64 {
        self.fractions[sample]
    }

    /// Interpolates between the flipped probe and the latest clear sample before it.
    #[cold]
    pub fn flip(&self, switch: usize, fraction: f64) -> Flip {
        let at = |sample: usize| self.fractions[sample];
        let earlier = [MIDDLE, END, OTHER].into_iter().filter(|&sample| at(sample) < fraction);
        let clear = earlier.fold(START, |best, it| if at(it) > at(best) { it } else { best });
        let [before, after] = self.switches.distances(switch, clear, PROBE);
        Flip(at(clear) + (fraction - at(clear)) * before / (before + after))
    }
}
