//! Rejects a step whose samples may have missed a pulse or a crossing.

use super::steps::{Adaptive, JUMP_FACTOR, Plan, Purpose, WORST_FORCED_ERROR};
use crate::numerics::root_finding;
use crate::numerics::scrutiny::{self, SEARCH_RESERVE};
use crate::numerics::segment::Segment;
use crate::numerics::zero_crossings::Suspicions;

/// Opaque equations are taken to have jumped if a step's squared error is so many tolerances.
const JUMP_RATIO: f64 = 1e4;
/// How many tolerances a chattering switch may go past its bound within an unlocated step.
const CHATTER_DEPTH: f64 = 10.0;
/// The relative error that even the best step has, from rounding.
const ROUNDING: f64 = 1e-14;

impl Adaptive<'_> {
    /// Returns the step's squared error over the squared tolerance, which is `ratio` or more, or `None`
    /// if it is rejected.
    #[inline(never)]
    pub(super) fn scrutinize(
        &mut self,
        plan: Plan,
        suspicions: Suspicions,
        mut ratio: f64,
    ) -> Option<f64> {
        let (time, elapsed) = (self.segment.time(), self.segment.progress.elapsed);
        // The clock can't resolve a shorter step.
        let is_shortest = plan.step <= 16.0 * f64::EPSILON * time.abs().max(elapsed);
        if suspicions.is_opaque {
            ratio = self.distrust_opaque(plan, ratio)?;
            ratio = if is_shortest && ratio.is_finite() { ratio.min(1.0) } else { ratio };
        }
        if (ratio > 1.0 || ratio.is_nan()) && plan.purpose != Purpose::Forced || is_shortest {
            return Some(ratio);
        }
        let Segment { evaluator, controller, .. } = &self.segment;
        let can_search = controller.can_afford(SEARCH_RESERVE);
        if suspicions.is_steep
            || suspicions.is_near
                && can_search
                && !evaluator.crossings.are_straight(&evaluator.fractions)
        {
            return self.bound(plan, ratio, can_search);
        }
        if suspicions.is_near
            && !can_search
            && !plan.may_cross()
            && root_finding::suggests_dip(evaluator)
            && let Err(crossing) = scrutiny::probe_for_dips(&mut plan.path(&mut self.segment, 0.0))
        {
            self.approach(plan, crossing);
            return None;
        }
        Some(ratio)
    }

    /// What can't be bounded is sampled closely, and may jump anywhere.
    fn distrust_opaque(&mut self, plan: Plan, ratio: f64) -> Option<f64> {
        let controller = &mut *self.segment.controller;
        let longest = controller.longest_opaque_step();
        if plan.step > 1.01 * longest && plan.purpose != Purpose::Forced {
            (controller.next_step, controller.unlocated_step) = (longest, 0.0);
            return None;
        }
        let ratio = ratio * JUMP_FACTOR * JUMP_FACTOR;
        if ratio > JUMP_RATIO {
            controller.calm_time = 0.0;
        }
        self.scrutiny.is_opaque = true;
        Some(ratio)
    }

    fn bound(&mut self, plan: Plan, ratio: f64, can_search: bool) -> Option<f64> {
        let tolerance = self.segment.controller.tolerance;
        let error = if plan.may_cross() { tolerance } else { tolerance * ratio.sqrt() + ROUNDING };
        self.scrutiny.bounded_with = Some(error);
        let enclosure = plan.path(&mut self.segment, error).enclose([0.0, 1.0]);
        if plan.purpose == Purpose::Forced {
            let hidden = enclosure.hidden_error.min(0.5 * WORST_FORCED_ERROR) / tolerance;
            return Some(if hidden * hidden > ratio { hidden * hidden } else { ratio });
        }
        // The switch that chatters stays within the tolerance of its bound. Another must be located.
        let hides_a_dip = plan.may_cross()
            && enclosure.possible_dip > CHATTER_DEPTH
            && plan.step > self.instant(plan.wanted);
        if enclosure.hidden_error > tolerance || hides_a_dip {
            let controller = &mut *self.segment.controller;
            if !hides_a_dip {
                controller.next_step = 0.4 * plan.step;
            }
            controller.unlocated_step = controller.unlocated_step.min(0.25 * plan.step);
            self.attempts.growth_limit = 1.5;
            return None;
        }
        if !plan.may_cross()
            && enclosure.may_dip()
            && let Some(crossing) =
                scrutiny::search(&mut plan.path(&mut self.segment, error), can_search)
        {
            self.approach(plan, crossing);
            return None;
        }
        Some(ratio)
    }
}
