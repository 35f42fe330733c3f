//! The ways past a switch: up to it and just beyond, along it, or across it in an unlocated step.

use super::steps::{Adaptive, Attempts, JUMP_FACTOR, Plan};
use crate::numerics::evaluator::Crossing;
use crate::numerics::scrutiny;
use crate::numerics::segment::Segment;
use crate::numerics::sliding::sliding_reserve;
use crate::numerics::step_vectors::{START_RATES, Vectors};
use crate::numerics::vector::{combine, row, squared_norm};
use crate::numerics::zero_crossings::{END, PROBE};

/// How far a step's dense output is extrapolated in search of the switch, as a fraction of the
/// step.
const REACH: f64 = 1.2;
/// Unlocated steps grow eightfold, so one of them is between one and so many ticks of the clock.
const CLOCK_TICKS: f64 = 16.0;

impl Adaptive<'_> {
    /// The resolution of event location: a switch that is nearer than this counts as reached. It is as
    /// fine after a late start, since time is kept as an origin and an offset.
    pub(super) fn resolution(&self, step: f64) -> f64 {
        (1e-12 * step).max(2.0 * f64::EPSILON * self.segment.progress.elapsed)
    }

    /// A step that is this short may cross any switch, even one that goes by the clock.
    pub(super) fn instant(&self, step: f64) -> f64 {
        self.resolution(step).max(CLOCK_TICKS * f64::EPSILON * self.segment.time().abs())
    }

    /// Rejects a step, so that the next approaches the crossing in it.
    pub(super) fn approach(&mut self, plan: Plan, Crossing { fraction }: Crossing) -> bool {
        // The estimate is too near if the switch has only just been crossed, so it has a floor.
        self.attempts.ahead = Some(plan.step * fraction.max(1e-3));
        false
    }

    pub(super) fn starts_to_slide(&mut self, plan: Plan) -> bool {
        let Segment { evaluator, vectors, controller, .. } = &mut self.segment;
        if self.attempts.ahead.is_none()
            || std::mem::replace(&mut self.attempts.has_tried_to_slide, true)
        {
            return false;
        }
        let slides = controller.can_afford(sliding_reserve(evaluator.sliding.count() + 1))
            && evaluator.slide(plan.wanted, vectors);
        if slides {
            self.attempts = Attempts { has_tried_to_slide: true, ..Attempts::NONE };
        }
        slides
    }

    /// Says whether an unlocated step is accepted. Such steps grow while their error stays small.
    pub(super) fn control_unlocated(&mut self, plan: Plan, ratio: f64) -> bool {
        let jump_ratio = JUMP_FACTOR * ratio.sqrt();
        if plan.step <= self.instant(plan.wanted) {
            if ratio > 1.0 || ratio.is_nan() {
                return self.control(plan, ratio);
            }
        } else if jump_ratio > 1.0 || ratio.is_nan() || self.time_crosses_a_switch() {
            self.segment.controller.unlocated_step = 0.25 * plan.step;
            return false;
        }
        let Segment { evaluator, controller, .. } = &mut self.segment;
        let growth = if evaluator.crossed && plan.step < 1e-4 * plan.wanted { 100.0 } else { 8.0 };
        controller.unlocated_step =
            controller.unlocated_step.max(plan.step * (0.5 / jump_ratio).clamp(1.0, growth));
        true
    }

    /// Whether a switch would flip in this step even if the state stood still.
    pub(super) fn time_crosses_a_switch(&mut self) -> bool {
        let Segment { evaluator, vectors, .. } = &mut self.segment;
        evaluator.take(PROBE, 1.0, vectors.state, vectors.spare);
        evaluator.crossings.first_crossed(PROBE).is_some()
    }

    /// Makes an unlocated step end past its switch, if an Euler step gets there and is as accurate.
    /// The method's negative weights could otherwise hold the state just short of a limit for ever.
    pub(super) fn end_across(&mut self, plan: Plan) {
        let is_instant = plan.step <= self.instant(plan.wanted);
        let Segment { evaluator, vectors, controller, .. } = &mut self.segment;
        if !evaluator.crossed || evaluator.crossings.first_crossed(END).is_some() {
            return;
        }
        let (n, Vectors { state, end, trial, spare, scales, stages, .. }) =
            (vectors.state.len(), vectors);
        combine(n, trial, state, [plan.step], row(n, stages, START_RATES));
        if is_instant
            || squared_norm(n, scales, |at| trial[at] - end[at]).sqrt() <= controller.tolerance
        {
            evaluator.take(PROBE, 1.0, trial, spare);
            if evaluator.crossings.first_crossed(PROBE).is_some() {
                end.copy_from_slice(trial);
                evaluator.crossings.samples.swap(PROBE, END);
            }
        }
    }

    /// Extrapolates the step's dense output to just past the switch, if that is within reach.
    pub(super) fn extrapolate_to_switch(&mut self, plan: Plan) -> bool {
        let (resolution, segment) = (self.resolution(plan.step), &mut self.segment);
        let reach = REACH.min(segment.remaining() / plan.step);
        let (bounded_with, tolerance) = (self.scrutiny.bounded_with, segment.controller.tolerance);
        let mut path = plan.path(segment, bounded_with.unwrap_or(tolerance));
        let found =
            scrutiny::locate_beyond_end(&mut path, reach, bounded_with.is_some(), tolerance);
        let dense = path.dense;
        let Some(fraction) = found else {
            // The switch was not there. If that keeps happening the state runs along it, and longer
            // unlocated steps are allowed.
            segment.controller.unlocated_step =
                8.0 * segment.controller.unlocated_step.max(resolution);
            return false;
        };
        let time = segment.time() + fraction * plan.step;
        dense.interpolate(&mut segment.vectors, fraction);
        segment.vectors.end.copy_from_slice(segment.vectors.trial);
        segment.accept_step(segment.vectors.state.len(), fraction * plan.step, true);
        // Rounding must not take time back to the near side of the switch.
        while segment.time() < time && segment.remaining() > 0.0 {
            let progress = &mut *segment.progress;
            progress.elapsed =
                progress.elapsed.next_up().max((time - progress.origin).min(segment.end));
        }
        segment.controller.locate_every_switch();
        true
    }
}
