//! The solver's entry point for one communication step. It is compiled for each system, so that
//! loops over the states unroll.

use super::adaptive::{Adaptive, Methods, StopReason};
use super::controller::{LowOrder, StepController};
use super::evaluator::Evaluator;
use super::segment::{Progress, Segment};
use super::sizes::Sizes;
use super::step_vectors::{START_RATES, Vectors};
use super::system::System;
use super::vector::row_mut;
use super::workspace::Workspace;
use super::zero_crossings::{END, LATE, OTHER, START, Suspicions};
use super::{explicit, implicit};
use crate::error::Result;

pub struct Integration<'a> {
    pub controller: &'a mut StepController,
    sizes: &'a mut Sizes,
    workspace: &'a mut Workspace,
    states: usize,
    progress: Progress,
}

impl<'a> Integration<'a> {
    /// Starts at `time`. Fill in [`Self::state`] first.
    #[inline(always)]
    pub fn new(
        states: usize,
        controller: &'a mut StepController,
        sizes: &'a mut Sizes,
        workspace: &'a mut Workspace,
        time: f64,
    ) -> Self {
        let progress = Progress { origin: time, elapsed: 0.0, attempts: 0 };
        Self { controller, sizes, workspace, states, progress }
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
        let (n, Workspace { numbers, jacobian, crossings, sliding }) =
            (S::len(), &mut *self.workspace);
        let (evaluator, vectors) =
            (Evaluator::new(system, crossings, sliding), Vectors::within(numbers, n));
        let mut segment = Segment {
            evaluator,
            vectors,
            controller: self.controller,
            sizes: self.sizes,
            progress: &mut self.progress,
            end,
        };
        segment.rescale(n);
        let Vectors { state, stages, .. } = &mut segment.vectors;
        segment.evaluator.take(START, 0.0, state, row_mut(n, stages, START_RATES));
        if finish_in_one_step::<S>(&mut segment) {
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

/// Tries to cover the whole segment in one step of a low order, at a half or three quarters of the work
/// of a fifth-order one.
#[inline(always)]
fn finish_in_one_step<S: System>(segment: &mut Segment) -> bool {
    let (step, Segment { evaluator, vectors, controller, .. }) =
        (segment.remaining(), &mut *segment);
    let Some(order) = controller.low_order_for(step) else { return false };
    evaluator.begin(step, false);
    let error = match order {
        LowOrder::Third => explicit::third_order::<S>(evaluator, vectors),
        LowOrder::Fourth => explicit::fourth_order::<S>(evaluator, vectors),
    };
    let (allowed, crossings) = (controller.tolerance * controller.tolerance, &evaluator.crossings);
    let is_good = error <= allowed
        && crossings.inspect() == Suspicions::default()
        && (order == LowOrder::Third || crossings.agree(LATE, END) && crossings.agree(OTHER, END));
    if !is_good {
        controller.pause(order, error / allowed);
        return false;
    }
    controller.record_error(error, allowed);
    controller.locate_every_switch();
    segment.accept_step(S::len(), step, false);
    true
}
