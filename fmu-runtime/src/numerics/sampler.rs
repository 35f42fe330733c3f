//! Evaluates a system for the methods, and stops them at the first sample that is past a switch.

use super::sliding::{self, Contact, Held, Surface};
use super::switches::{END, MIDDLE, OTHER, PROBE, START, Switches};
use super::system::System;
use super::vector::row_mut;
use super::workspace::{START_RATES, Vectors};

/// A switch flips at about this fraction of the step.
pub struct Flip {
    pub switch: usize,
    pub fraction: f64,
}

pub struct Sampler<'a> {
    pub system: &'a mut dyn System,
    pub switches: &'a mut Switches,
    surfaces: &'a mut [Surface],
    /// How many of the surfaces the system is sliding on.
    pub held: usize,
    pub evaluations: u32,
    /// The start of the step that is being tried.
    pub time: f64,
    pub step: f64,
    /// Whether the step may cross switches.
    pub blind: bool,
    /// Whether any of its stages did.
    pub crossed: bool,
    /// The fraction of the step at which each of the kept samples was taken.
    fractions: [f64; 5],
}

impl<'a> Sampler<'a> {
    #[inline]
    pub fn new(
        system: &'a mut dyn System,
        switches: &'a mut Switches,
        surfaces: &'a mut [Surface],
    ) -> Self {
        let (time, step, fractions) = (0.0, 0.0, [0.0; 5]);
        Self {
            system,
            switches,
            surfaces,
            held: 0,
            evaluations: 0,
            time,
            step,
            blind: false,
            crossed: false,
            fractions,
        }
    }

    #[inline]
    pub fn begin(&mut self, step: f64, blind: bool) {
        (self.step, self.blind, self.crossed, self.fractions) = (step, blind, false, [0.0; 5]);
    }

    /// Evaluates the rates, and keeps the notes as the given sample.
    #[inline]
    pub fn take(&mut self, sample: usize, fraction: f64, state: &[f64], rates: &mut [f64]) {
        let time = self.time + fraction * self.step;
        if self.held == 0 {
            self.evaluations += 1;
            self.system.rates(time, state, rates, &mut self.switches.samples[sample]);
        } else {
            self.take_sliding(sample, time, state, rates);
        }
    }

    #[cold]
    fn take_sliding(&mut self, sample: usize, time: f64, state: &[f64], rates: &mut [f64]) {
        let Self { system, switches, surfaces, held, evaluations, .. } = self;
        let mut held = Held { system: *system, surfaces: &mut surfaces[..*held], evaluations };
        held.rates(time, state, rates, &mut switches.samples[sample]);
    }

    /// Starts to slide on a switch if both its sides push towards it. The start is then sampled anew.
    #[cold]
    pub fn slide(&mut self, switch: usize, step: f64, vectors: &mut Vectors) -> bool {
        let n = vectors.state.len();
        // A switch's side moves the notes after it, so surfaces must be caught in their order.
        let earlier = self.surfaces[..self.held].partition_point(|it| it.switch < switch);
        if std::mem::replace(&mut self.held, earlier) != earlier {
            self.take(START, 0.0, vectors.state, row_mut(n, vectors.stages, START_RATES));
            self.switches.arm();
        }
        let Self { system, switches, surfaces, held, evaluations, time, .. } = self;
        let (surfaces, free) = surfaces.split_at_mut(*held);
        let Some(surface) = free.first_mut() else { return false };
        let Vectors { state, spare, scales, stages, .. } = vectors;
        let (rates, notes) = (row_mut(n, stages, START_RATES), &switches.samples[START]);
        let contact = Contact { switch, time: *time, step, state, rates, notes, scales };
        if surface.catch(&mut Held { system: *system, surfaces, evaluations }, &contact).is_none() {
            return false;
        }
        self.held += 1;
        self.take(PROBE, 0.0, state, spare);
        if !sliding::holds(&self.switches.samples[PROBE]) {
            self.held -= 1;
            return false;
        }
        rates.copy_from_slice(spare);
        self.switches.samples.swap(PROBE, START);
        self.switches.arm();
        true
    }

    /// Puts the state back on the surfaces that it slides on.
    #[cold]
    pub fn project(&mut self, time: f64, Vectors { state, spare, .. }: &mut Vectors) {
        let Self { system, switches, surfaces, held, evaluations, .. } = self;
        let mut held = Held { system: *system, surfaces: &mut surfaces[..*held], evaluations };
        held.project(time, state, spare, &mut switches.samples[PROBE]);
    }

    /// [`Self::take`] for a stage of a method, which is of no use once a switch has flipped.
    #[inline(always)]
    pub fn stage(
        &mut self,
        sample: usize,
        fraction: f64,
        state: &[f64],
        rates: &mut [f64],
    ) -> Result<(), Flip> {
        self.take(PROBE, fraction, state, rates);
        if let Some(switch) = self.switches.first_flipped(PROBE) {
            if !self.blind {
                return Err(self.flip(switch, fraction));
            }
            self.crossed = true;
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
        Flip { switch, fraction: at(clear) + (fraction - at(clear)) * before / (before + after) }
    }
}
