//! Inner steps under error control, up to the next stop or the next switch.
//!
//! A step with a stage past a switch is rejected. The next one stops just short of the switch, and
//! its dense output is followed to just past it. If a switch is too near for that, the state slides
//! along it when both sides push back. Otherwise a short *unlocated* step crosses it.

use super::controller::step_factor;
use super::evaluator::{Crossing, Evaluator};
use super::jacobian::Jacobian;
use super::root_finding::{self, MOST_PROBES};
use super::segment::Segment;
use super::sliding::sliding_reserve;
use super::stiffness::{self, Trial};
use super::vector::{combine, row, squared_norm, with_avx2};
use super::workspace::{END_RATES, START_RATES, Vectors};
use super::zero_crossings::{END, OTHER, PROBE, START};
use super::{explicit, implicit};
use crate::ensure;
use crate::error::Result;

/// A step that is forced by the work limit fails if its relative error is above this.
const WORST_FORCED_ERROR: f64 = 0.1;
/// Ends a communication step that is within the work limit but would look like a hang.
const MOST_ATTEMPTS: u32 = 50_000_000;
/// A step that approaches a switch covers this share of the way.
const APPROACH: f64 = 0.95;
/// How far a step's dense output is extrapolated in search of the switch, as a fraction of the
/// step.
const REACH: f64 = 1.2;
/// An error estimate assumes smooth rates. Across a jump, the error can be this much larger.
const JUMP_FACTOR: f64 = 100.0;

/// Why integration stopped.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StopReason {
    End,
    /// It is just past a switch.
    Switch,
    /// It has crossed switches that were too near to be located.
    Chatter,
}

/// The square of a step's relative error, or the zero crossing that ended the attempt.
type StepError = std::result::Result<f64, Crossing>;

/// The two methods, as compiled for one system.
#[derive(Clone, Copy)]
pub struct Methods {
    pub explicit: fn(&mut Evaluator, &mut Vectors) -> StepError,
    pub implicit: fn(&mut Evaluator, &mut Vectors, &mut Jacobian) -> StepError,
    pub sparse: bool,
}

pub struct Adaptive<'a> {
    segment: Segment<'a>,
    jacobian: &'a mut Jacobian,
    methods: Methods,
    attempts: Attempts,
}

/// What earlier attempts at the present inner step have shown.
struct Attempts {
    /// The first switch, and the seconds until it flips.
    ahead: Option<(usize, f64)>,
    growth_limit: f64,
    has_jacobian: bool,
}

impl Attempts {
    const NONE: Self = Self { ahead: None, growth_limit: 5.0, has_jacobian: false };
}

/// An inner step that is about to be tried.
#[derive(Clone, Copy)]
struct Plan {
    step: f64,
    /// The step that error control alone would take.
    wanted: f64,
    purpose: Purpose,
    implicit: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    Advance,
    /// It stops just short of a switch.
    Approach,
    /// It crosses switches.
    Unlocated,
    /// It is taken whatever it crosses and whatever its error, to keep to the work limit.
    Forced,
}

impl Plan {
    fn may_cross(self) -> bool {
        matches!(self.purpose, Purpose::Unlocated | Purpose::Forced)
    }

    /// Puts the state at a fraction of the step into `vectors.trial`.
    fn interpolate(self, vectors: &mut Vectors, fraction: f64) {
        if self.implicit {
            implicit::interpolate(vectors, fraction);
        } else {
            explicit::interpolate(vectors, self.step, fraction);
        }
    }

    fn path(self, vectors: &mut Vectors) -> impl FnMut(&mut Evaluator, f64) {
        move |evaluator, fraction| {
            self.interpolate(vectors, fraction);
            evaluator.take(PROBE, fraction, vectors.trial, vectors.spare);
        }
    }
}

impl<'a> Adaptive<'a> {
    /// The stretch has its start sampled, and its scales set.
    #[inline]
    pub fn new(segment: Segment<'a>, jacobian: &'a mut Jacobian, methods: Methods) -> Self {
        Self { segment, jacobian, methods, attempts: Attempts::NONE }
    }

    pub fn run(&mut self) -> Result<StopReason> {
        let (n, time) = (self.segment.vectors.state.len(), self.segment.time());
        self.segment.evaluator.crossings.arm();
        loop {
            self.segment.progress.attempts += 1;
            ensure!(
                self.segment.progress.attempts <= MOST_ATTEMPTS,
                "the step from t = {time} needs more than {MOST_ATTEMPTS} inner steps; take \
                 shorter ones"
            );
            self.segment.account(0.0);
            let (plan, sliding) = (self.plan(), self.segment.evaluator.sliding);
            if sliding > 0 && !self.segment.controller.can_afford(sliding_reserve(sliding)) {
                return Ok(StopReason::Chatter);
            }
            if plan.may_cross() && self.starts_to_slide(plan) || !self.attempt(plan)? {
                continue;
            }
            if plan.purpose == Purpose::Approach && self.extrapolate_to_switch(plan) {
                return Ok(StopReason::Switch);
            }
            if plan.purpose == Purpose::Unlocated {
                self.end_across(plan);
            }
            let segment = &mut self.segment;
            with_avx2(
                n,
                #[inline(always)]
                || segment.accept_step(n, plan.step),
            );
            if plan.may_cross() && segment.evaluator.crossings.first_crossed(END).is_some() {
                return Ok(StopReason::Chatter);
            }
            if segment.remaining() == 0.0 {
                return Ok(StopReason::End);
            }
            // The end of this step is the start of the next.
            segment.vectors.stages.copy_within(END_RATES * n..(END_RATES + 1) * n, START_RATES * n);
            segment.evaluator.crossings.samples.swap(START, END);
            with_avx2(
                n,
                #[inline(always)]
                || segment.rescale(n),
            );
            self.attempts = Attempts::NONE;
        }
    }

    fn plan(&self) -> Plan {
        let (controller, remaining) = (&*self.segment.controller, self.segment.remaining());
        let (wanted, implicit) = (controller.plan(remaining), controller.is_implicit());
        let (step, purpose) = match self.attempts.ahead {
            None => (wanted, Purpose::Advance),
            Some((_, seconds)) => match controller.unlocated_step.max(self.instant(wanted)) {
                unlocated_step if seconds <= unlocated_step => {
                    (wanted.min(unlocated_step), Purpose::Unlocated)
                }
                _ if APPROACH * seconds < wanted => (APPROACH * seconds, Purpose::Approach),
                _ => (wanted, Purpose::Advance),
            },
        };
        let states = self.segment.vectors.state.len();
        let cost = 2.0
            + if implicit {
                Jacobian::usual_cost(states, self.methods.sparse)
            } else {
                explicit::COST
            };
        match controller.floor_over(step, cost, f64::from(MOST_PROBES) + 16.0) {
            Some(floor) => {
                Plan { step: floor.min(remaining), wanted, purpose: Purpose::Forced, implicit }
            }
            None => Plan { step, wanted, purpose, implicit },
        }
    }

    /// The resolution of event location: a switch that is nearer than this counts as reached.
    fn instant(&self, step: f64) -> f64 {
        (1e-9 * step).max(2.0 * f64::EPSILON * self.segment.time().abs())
    }

    fn starts_to_slide(&mut self, plan: Plan) -> bool {
        let Segment { evaluator, vectors, controller, .. } = &mut self.segment;
        let Some((switch, _)) = self.attempts.ahead else { return false };
        let slides = controller.can_afford(sliding_reserve(evaluator.sliding + 1))
            && evaluator.slide(switch, plan.wanted, vectors);
        if slides {
            self.attempts = Attempts::NONE;
        }
        slides
    }

    /// Tries a step, and says whether it is to be taken.
    fn attempt(&mut self, plan: Plan) -> Result<bool> {
        let error = match self.run_method(plan) {
            Ok(error) => error,
            Err(Crossing { switch, fraction }) => {
                // The estimate is too near if the switch has only just been crossed, so it has a
                // floor.
                self.attempts.ahead = Some((switch, plan.step * fraction.max(1e-3)));
                return Ok(false);
            }
        };
        if !error.is_finite() {
            let (Vectors { state, stages, .. }, time) =
                (&self.segment.vectors, self.segment.time());
            let finite = row(state.len(), stages, START_RATES).iter().all(|rate| rate.is_finite());
            ensure!(finite, "the state diverges at t = {time}: its rates are not finite");
        }
        let ratio = error / (self.segment.controller.tolerance * self.segment.controller.tolerance);
        self.detect_stiffness(plan, ratio);
        let controller = &*self.segment.controller;
        match plan.purpose {
            Purpose::Forced
                if controller.is_implicit() && !plan.implicit && !controller.is_exhausted() =>
            {
                Ok(false)
            }
            Purpose::Forced => {
                self.force(error.sqrt())?;
                self.control(plan, ratio);
                Ok(true)
            }
            Purpose::Unlocated => Ok(self.control_unlocated(plan, ratio)),
            Purpose::Advance | Purpose::Approach => Ok(self.control(plan, ratio)),
        }
    }

    fn run_method(&mut self, plan: Plan) -> StepError {
        let Segment { evaluator, vectors, controller, .. } = &mut self.segment;
        evaluator.begin(plan.step, plan.may_cross());
        let error = if plan.implicit {
            if !std::mem::replace(&mut self.attempts.has_jacobian, true) {
                implicit::linearize(evaluator, vectors, self.jacobian, self.methods.sparse);
            }
            (self.methods.implicit)(evaluator, vectors, self.jacobian)?
        } else {
            (self.methods.explicit)(evaluator, vectors)?
        };
        let accurate = error <= controller.tolerance * controller.tolerance;
        if accurate && !plan.may_cross() && !evaluator.crossings.are_far() {
            root_finding::find_dip(evaluator, &mut plan.path(vectors))?;
        }
        Ok(error)
    }

    /// Says whether a step is accepted, and sizes the next. `ratio` is the squared error over the
    /// squared tolerance.
    fn control(&mut self, plan: Plan, ratio: f64) -> bool {
        let (Segment { evaluator, controller, .. }, step) = (&mut self.segment, plan.step);
        let turns = evaluator.crossings.share_for_turns();
        let suggested = step * step_factor(ratio, self.attempts.growth_limit).min(0.9 * turns);
        let accepted = ratio <= 1.0 && turns >= 1.0;
        // A step that was shortened for a switch or a stop is no reason to shorten the next.
        let cut_short = plan.purpose == Purpose::Approach || step < 0.2 * controller.next_step;
        let kept = if cut_short && suggested >= step {
            controller.next_step.min(step * turns)
        } else {
            0.0
        };
        controller.next_step = suggested.max(kept).max(f64::MIN_POSITIVE);
        controller.record_error(ratio, 1.0);
        if !accepted {
            self.attempts.growth_limit = 1.0;
        } else if plan.purpose == Purpose::Advance {
            controller.locate_every_switch();
        }
        accepted
    }

    /// Says whether an unlocated step is accepted. Such steps grow while their error stays small.
    fn control_unlocated(&mut self, plan: Plan, ratio: f64) -> bool {
        let jump_ratio = JUMP_FACTOR * ratio.sqrt();
        if plan.step <= self.instant(plan.wanted) {
            if ratio > 1.0 || ratio.is_nan() {
                return self.control(plan, ratio);
            }
        } else if jump_ratio > 1.0 || ratio.is_nan() || self.time_crosses_a_switch() {
            self.segment.controller.unlocated_step = 0.25 * plan.step;
            return false;
        }
        let controller = &mut *self.segment.controller;
        controller.unlocated_step =
            controller.unlocated_step.max(plan.step * (0.5 / jump_ratio).clamp(1.0, 8.0));
        true
    }

    fn detect_stiffness(&mut self, plan: Plan, ratio: f64) {
        let Segment { evaluator, vectors, controller, end, .. } = &mut self.segment;
        // A jump between the last two samples would look like stiffness.
        if !plan.implicit && evaluator.crossed && !evaluator.crossings.agree(OTHER, END) {
            return;
        }
        let missed = plan.purpose == Purpose::Forced && (ratio > 1.0 || ratio.is_nan());
        let room = end.min(controller.longest_step);
        let trial = Trial { step: plan.step, room, missed };
        controller.add_stiffness_score(if plan.implicit {
            let step = plan.step.max(controller.next_step);
            stiffness::score_implicit(&Trial { step, ..trial }, vectors, self.jacobian)
        } else {
            let effort = Jacobian::usual_effort(vectors.state.len(), self.methods.sparse);
            stiffness::score_explicit(&trial, vectors, effort)
        });
    }

    fn force(&mut self, error: f64) -> Result {
        let (time, limit) = (self.segment.time(), self.segment.controller.limit.per_second);
        let Evaluator { crossed, step, .. } = self.segment.evaluator;
        // The error of a jump in the rates is bounded, though it looks huge relative to a state
        // near 0.
        ensure!(
            error <= WORST_FORCED_ERROR || crossed && error.is_finite(),
            "the state diverges at t = {time}, or changes too fast for the limit of {limit} \
             evaluations per simulated second"
        );
        match (error > self.segment.controller.tolerance, crossed) {
            (false, _) => {}
            (true, false) => self.segment.controller.count_forced(error),
            (true, true) if self.time_crosses_a_switch() => {
                self.segment.controller.count_forced(10.0 * error)
            }
            (true, true) => self.segment.controller.count_chatter(error, step),
        }
        Ok(())
    }

    /// Whether a switch would flip in this step even if the state stood still.
    fn time_crosses_a_switch(&mut self) -> bool {
        let Segment { evaluator, vectors, .. } = &mut self.segment;
        evaluator.take(PROBE, 1.0, vectors.state, vectors.spare);
        evaluator.crossings.first_crossed(PROBE).is_some()
    }

    /// Makes an unlocated step end past its switch, if an Euler step gets there and is as accurate.
    /// The method's negative weights could otherwise hold the state just short of a limit for ever.
    fn end_across(&mut self, plan: Plan) {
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
    fn extrapolate_to_switch(&mut self, plan: Plan) -> bool {
        let (instant, segment) = (self.instant(plan.step), &mut self.segment);
        let reach = REACH.min(segment.remaining() / plan.step);
        let found = root_finding::locate(
            &mut segment.evaluator,
            &mut plan.path(&mut segment.vectors),
            reach,
        );
        let Some(fraction) = found else {
            // The switch was not there. If that keeps happening the state runs along it, and longer
            // unlocated steps are allowed.
            segment.controller.unlocated_step =
                8.0 * segment.controller.unlocated_step.max(instant);
            return false;
        };
        let time = segment.time() + fraction * plan.step;
        plan.interpolate(&mut segment.vectors, fraction);
        segment.vectors.end.copy_from_slice(segment.vectors.trial);
        segment.accept_step(segment.vectors.state.len(), fraction * plan.step);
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
