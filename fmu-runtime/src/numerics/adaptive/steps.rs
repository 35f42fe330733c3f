//! Plans, tries and accepts each inner step.

use crate::ensure;
use crate::error::Result;
use crate::numerics::controller::step_factor;
use crate::numerics::enclosure::Path;
use crate::numerics::evaluator::{Crossing, Evaluator};
use crate::numerics::jacobian::Jacobian;
use crate::numerics::root_finding::MOST_PROBES;
use crate::numerics::scrutiny::Scrutiny;
use crate::numerics::segment::Segment;
use crate::numerics::sliding::sliding_reserve;
use crate::numerics::step_vectors::{END_RATES, START_RATES, Vectors};
use crate::numerics::stiffness::{self, Trial};
use crate::numerics::vector::{row, with_avx2};
use crate::numerics::zero_crossings::{END, OTHER, START, Suspicions};
use crate::numerics::{explicit, implicit, small_states};

/// A step that is forced by the work limit fails if its relative error is above this.
pub(super) const WORST_FORCED_ERROR: f64 = 0.1;
/// Ends a communication step that is within the work limit but would look like a hang.
const MOST_ATTEMPTS: u32 = 50_000_000;
/// A step that approaches a switch covers this share of the way.
const APPROACH: f64 = 0.95;
/// An error estimate assumes smooth rates. Across a jump, the error can be this much larger.
pub(super) const JUMP_FACTOR: f64 = 100.0;

/// Why integration stopped.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StopReason {
    End,
    /// It is just past a switch, or was put back on a limit.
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
    pub(super) segment: Segment<'a>,
    jacobian: &'a mut Jacobian,
    methods: Methods,
    pub(super) attempts: Attempts,
    /// How closely the last attempt had to be looked at.
    pub(super) scrutiny: Scrutiny,
}

/// What earlier attempts at the present inner step have shown.
pub(super) struct Attempts {
    /// The seconds until the first switch flips.
    pub ahead: Option<f64>,
    pub has_tried_to_slide: bool,
    pub growth_limit: f64,
    pub has_jacobian: bool,
}

impl Attempts {
    pub const NONE: Self =
        Self { ahead: None, has_tried_to_slide: false, growth_limit: 5.0, has_jacobian: false };
}

/// An inner step that is about to be tried.
#[derive(Clone, Copy)]
pub(super) struct Plan {
    pub step: f64,
    /// The step that error control alone would take.
    pub wanted: f64,
    pub purpose: Purpose,
    implicit: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Advance,
    /// It stops just short of a switch.
    Approach,
    /// It crosses switches.
    Unlocated,
    /// It is taken whatever it crosses and whatever its error, to keep to the work limit.
    Forced,
}

impl Plan {
    pub fn may_cross(self) -> bool {
        matches!(self.purpose, Purpose::Unlocated | Purpose::Forced)
    }

    pub fn path<'a, 'b>(self, segment: &'a mut Segment<'b>, error: f64) -> Path<'a, 'b> {
        let Segment { evaluator, vectors, .. } = segment;
        let dense = match self.implicit {
            true => implicit::dense_output(vectors),
            false => explicit::dense_output(vectors, self.step),
        };
        Path { evaluator, vectors, dense, error }
    }
}

impl<'a> Adaptive<'a> {
    /// The segment has its start sampled, and its scales set.
    #[inline]
    pub fn new(segment: Segment<'a>, jacobian: &'a mut Jacobian, methods: Methods) -> Self {
        Self { segment, jacobian, methods, attempts: Attempts::NONE, scrutiny: Scrutiny::default() }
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
            let (plan, sliding) = (self.plan(), self.segment.evaluator.sliding.count());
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
            let has_crossed =
                plan.may_cross() && segment.evaluator.crossings.first_crossed(END).is_some();
            let has_moved = with_avx2(
                n,
                #[inline(always)]
                || segment.accept_step(n, plan.step, has_crossed),
            );
            if has_crossed {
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
            if has_moved {
                return Ok(StopReason::Switch);
            }
            self.attempts = Attempts::NONE;
        }
    }

    fn plan(&self) -> Plan {
        let (controller, remaining) = (&*self.segment.controller, self.segment.remaining());
        let (wanted, implicit) = (controller.plan(remaining), controller.is_implicit());
        let (step, purpose) = match self.attempts.ahead {
            None => (wanted, Purpose::Advance),
            Some(seconds) => match controller.unlocated_step.max(self.resolution(wanted)) {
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

    /// Tries a step, and says whether it is to be taken.
    fn attempt(&mut self, plan: Plan) -> Result<bool> {
        let mut error = match self.run_method(plan) {
            Ok(error) => error,
            Err(crossing) => return Ok(self.approach(plan, crossing)),
        };
        if !error.is_finite() {
            let (Vectors { state, stages, .. }, time) =
                (&self.segment.vectors, self.segment.time());
            let finite = row(state.len(), stages, START_RATES).iter().all(|rate| rate.is_finite());
            ensure!(finite, "the state diverges at t = {time}: its rates are not finite");
        }
        let allowed = self.segment.controller.tolerance * self.segment.controller.tolerance;
        self.detect_stiffness(plan, error / allowed);
        if !self.segment.sizes.are_settled() {
            error = self.reweigh_small_states(plan, error, allowed);
        }
        let suspicions = self.segment.evaluator.crossings.inspect();
        self.scrutiny = Scrutiny::default();
        if suspicions != Suspicions::default() {
            match self.scrutinize(plan, suspicions, error / allowed) {
                Some(ratio) => error = ratio * allowed,
                None => return Ok(false),
            }
        }
        let ratio = error / allowed;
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
        let Segment { evaluator, vectors, .. } = &mut self.segment;
        evaluator.begin(plan.step, plan.may_cross());
        if !plan.implicit {
            return (self.methods.explicit)(evaluator, vectors);
        }
        if !std::mem::replace(&mut self.attempts.has_jacobian, true) {
            implicit::linearize(evaluator, vectors, self.jacobian, self.methods.sparse);
        }
        (self.methods.implicit)(evaluator, vectors, self.jacobian)
    }

    /// A step's squared error, with no weight on what is only noise in a small state.
    fn reweigh_small_states(&mut self, plan: Plan, error: f64, allowed: f64) -> f64 {
        let is_instant = plan.step <= self.instant(plan.wanted);
        let Self { segment, jacobian, .. } = self;
        // Noise that only keeps the steps short, without failing one, needs a look now and then.
        let is_due = error > allowed
            || error > 1e-3 * allowed && segment.progress.attempts.is_multiple_of(16);
        if !(is_due && error.is_finite()) {
            return error;
        }
        match plan.implicit {
            true => implicit::error_of_each(&mut segment.vectors),
            false => explicit::error_of_each(&mut segment.vectors, plan.step),
        }
        if segment.evaluator.crossed && (is_instant || plan.purpose == Purpose::Forced) {
            return small_states::error_of_jump(segment);
        }
        if plan.implicit {
            return small_states::reweigh_error(segment, &|state| jacobian.diagonal(state).abs());
        }
        let fastest_rate = explicit::fastest_rate(&segment.vectors).max(0.0);
        small_states::reweigh_error(segment, &|_| fastest_rate)
    }

    /// Says whether a step is accepted, and sizes the next. `ratio` is the squared error over the
    /// squared tolerance.
    pub(super) fn control(&mut self, plan: Plan, ratio: f64) -> bool {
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
        if self.scrutiny.is_opaque {
            controller.calm_time += if accepted { step } else { 0.0 };
            controller.next_step = controller.next_step.min(controller.longest_opaque_step());
        }
        controller.record_error(ratio, 1.0);
        if !accepted {
            self.attempts.growth_limit = 1.0;
        } else if plan.purpose == Purpose::Advance {
            controller.locate_every_switch();
        }
        accepted
    }

    fn detect_stiffness(&mut self, plan: Plan, ratio: f64) {
        let Segment { evaluator, vectors, controller, end, progress, .. } = &mut self.segment;
        // The test of an implicit step is costly, so a long run of them gets it only now and then.
        if plan.implicit && progress.attempts > 8 && !progress.attempts.is_multiple_of(4) {
            return;
        }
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
}
