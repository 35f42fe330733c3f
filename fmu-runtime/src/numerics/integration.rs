//! The solver's entry point for one communication step. It is compiled for each system, so that
//! loops over the states unroll.

use super::adaptive::{Adaptive, Methods, StopReason};
use super::controller::{StepController, THIRD_ORDER_PAUSE};
use super::evaluator::Evaluator;
use super::segment::{Progress, Segment};
use super::system::System;
use super::vector::row_mut;
use super::workspace::{START_RATES, Vectors, Workspace};
use super::zero_crossings::START;
use super::{explicit, implicit};
use crate::error::Result;

pub struct Integration<'a> {
    pub controller: &'a mut StepController,
    workspace: &'a mut Workspace,
    states: usize,
    progress: Progress,
}

impl<'a> Integration<'a> {
    /// Starts at `time`. Fill in [`Self::state`] first.
    #[inline(always)]
    pub fn new<S: System>(
        system: &S,
        controller: &'a mut StepController,
        workspace: &'a mut Workspace,
        time: f64,
    ) -> Self {
        system.nominal(Vectors::within(&mut workspace.numbers, S::len()).nominal);
        let progress = Progress { origin: time, elapsed: 0.0, attempts: 0 };
        Self { controller, workspace, states: S::len(), progress }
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
    pub fn run_until<S: System>(&mut self, system: &mut S, end: f64) -> Result<StopReason> {
        if self.elapsed() >= end {
            return Ok(StopReason::End);
        }
        let (n, Workspace { numbers, jacobian, crossings, surfaces }) =
            (S::len(), &mut *self.workspace);
        let (evaluator, vectors) =
            (Evaluator::new(system, crossings, surfaces), Vectors::within(numbers, n));
        let mut segment = Segment {
            evaluator,
            vectors,
            controller: self.controller,
            progress: &mut self.progress,
            end,
        };
        segment.rescale(n);
        let Vectors { state, stages, .. } = &mut segment.vectors;
        segment.evaluator.take(START, 0.0, state, row_mut(n, stages, START_RATES));
        if finish_in_third_order::<S>(&mut segment) {
            return Ok(StopReason::End);
        }
        let methods = Methods {
            explicit: explicit::fifth_order::<S>,
            implicit: implicit::attempt::<S>,
            sparse: S::is_sparse(),
        };
        Adaptive::new(segment, jacobian, methods).run()
    }
}

/// Tries to cover the whole segment in one third-order step, at half the work of a fifth-order one.
#[inline(always)]
fn finish_in_third_order<S: System>(segment: &mut Segment) -> bool {
    let (step, controller) = (segment.remaining(), &mut *segment.controller);
    if controller.third_order_pause >= 1.0 {
        controller.third_order_pause -= 1.0;
        return false;
    }
    if controller.next_step < 2.0 * step
        || controller.longest_step < step
        || controller.is_implicit()
    {
        return false;
    }
    segment.evaluator.begin(step, false);
    let error = explicit::third_order::<S>(&mut segment.evaluator, &mut segment.vectors);
    let allowed = controller.tolerance * controller.tolerance;
    if error <= allowed && segment.evaluator.crossings.are_far() {
        controller.record_error(error, allowed);
        controller.locate_every_switch();
        segment.accept_step(S::len(), step);
        return true;
    }
    controller.third_order_pause = THIRD_ORDER_PAUSE;
    false
}
