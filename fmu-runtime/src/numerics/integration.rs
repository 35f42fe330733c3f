//! One communication step. This part is compiled for each system, and tries the cheapest way first.

use super::adaptive::{Adaptive, Arrival, Methods};
use super::pace::{Pace, THIRD_ORDER_PAUSE};
use super::sampler::Sampler;
use super::stretch::{Progress, Stretch};
use super::switches::START;
use super::system::System;
use super::vector::row_mut;
use super::workspace::{START_RATES, Vectors, Workspace};
use super::{explicit, implicit};
use crate::error::Result;

pub struct Integration<'a> {
    pub pace: &'a mut Pace,
    workspace: &'a mut Workspace,
    states: usize,
    progress: Progress,
}

impl<'a> Integration<'a> {
    /// Starts at `time`. Fill in [`Self::state`] first.
    #[inline(always)]
    pub fn new<S: System>(
        system: &S,
        pace: &'a mut Pace,
        workspace: &'a mut Workspace,
        time: f64,
    ) -> Self {
        system.nominal(Vectors::within(&mut workspace.numbers, S::len()).nominal);
        let progress = Progress { origin: time, elapsed: 0.0, attempts: 0 };
        Self { pace, workspace, states: S::len(), progress }
    }

    #[inline(always)]
    pub fn state(&mut self) -> &mut [f64] {
        Vectors::state_within(&mut self.workspace.numbers, self.states)
    }

    /// Seconds since the start.
    #[inline]
    pub fn elapsed(&self) -> f64 {
        self.progress.elapsed
    }

    /// Goes on until `end` seconds after the start, or until a switch has flipped. The state and
    /// the system may change between calls.
    #[inline(always)]
    pub fn run_until<S: System>(&mut self, system: &mut S, end: f64) -> Result<Arrival> {
        if self.elapsed() >= end {
            return Ok(Arrival::End);
        }
        let (n, Workspace { numbers, jacobian, switches, surfaces }) =
            (S::len(), &mut *self.workspace);
        let (sampler, vectors) =
            (Sampler::new(system, switches, surfaces), Vectors::within(numbers, n));
        let mut stretch =
            Stretch { sampler, vectors, pace: self.pace, progress: &mut self.progress, end };
        stretch.rescale(n);
        let Vectors { state, stages, .. } = &mut stretch.vectors;
        stretch.sampler.take(START, 0.0, state, row_mut(n, stages, START_RATES));
        if finish_in_third_order::<S>(&mut stretch) {
            return Ok(Arrival::End);
        }
        let methods = Methods {
            explicit: explicit::fifth_order::<S>,
            implicit: implicit::attempt::<S>,
            sparse: S::is_sparse(),
        };
        Adaptive::new(stretch, jacobian, methods).run()
    }
}

/// Where the fifth-order pair found little to do, half its work may cover the whole way.
#[inline(always)]
fn finish_in_third_order<S: System>(stretch: &mut Stretch) -> bool {
    let (step, pace) = (stretch.remaining(), &mut *stretch.pace);
    if pace.third_order_pause >= 1.0 {
        pace.third_order_pause -= 1.0;
        return false;
    }
    if pace.next_step < 2.0 * step || pace.longest_step < step || pace.is_implicit() {
        return false;
    }
    stretch.sampler.begin(step, false);
    let error = explicit::third_order::<S>(&mut stretch.sampler, &mut stretch.vectors);
    let allowed = pace.tolerance * pace.tolerance;
    if error <= allowed && stretch.sampler.switches.are_far() {
        pace.note_error(error, allowed);
        pace.look_closely();
        stretch.move_on(S::len(), step);
        return true;
    }
    pace.third_order_pause = THIRD_ORDER_PAUSE;
    false
}
