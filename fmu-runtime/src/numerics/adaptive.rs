//! Inner steps under error control, up to the next stop or the next switch.
//!
//! A step with a sample past a switch is dropped. The next one stops just short of the switch, and
//! its path is followed to just past it. A switch that is too near for that is slid along if both
//! its sides push back, and otherwise crossed by a short *blind* step.

use super::choice::{self, Trial};
use super::crossing::{self, MOST_PROBES};
use super::jacobian::Jacobian;
use super::pace::step_factor;
use super::sampler::{Flip, Sampler};
use super::sliding::sliding_reserve;
use super::stretch::Stretch;
use super::switches::{END, OTHER, PROBE, START};
use super::vector::{combine, row, squared_norm, widely};
use super::workspace::{END_RATES, START_RATES, Vectors};
use super::{explicit, implicit};
use crate::ensure;
use crate::error::Result;

/// A step that is forced by the work limit fails if its relative error is above this.
const WORST_FORCED_ERROR: f64 = 0.1;
/// Ends a communication step that is within every other limit but would look like a hang.
const MOST_ATTEMPTS: u32 = 50_000_000;
/// A step that approaches a switch covers this share of the way.
const APPROACH: f64 = 0.95;
/// How far a step's path is followed in search of the switch, as a fraction of the step.
const REACH: f64 = 1.2;
/// An error estimate assumes smooth rates. Across a jump, the error can be this much larger.
const JUMP_FACTOR: f64 = 100.0;

/// Why integration stopped.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Arrival {
    End,
    /// It is just past a switch.
    Switch,
    /// It has crossed switches that were too near to be located.
    Chatter,
}

/// The square of a step's relative error, or the switch that cut it off.
type Outcome = std::result::Result<f64, Flip>;

/// The two methods, as compiled for one system.
#[derive(Clone, Copy)]
pub struct Methods {
    pub explicit: fn(&mut Sampler, &mut Vectors) -> Outcome,
    pub implicit: fn(&mut Sampler, &mut Vectors, &mut Jacobian) -> Outcome,
    pub sparse: bool,
}

pub struct Adaptive<'a> {
    stretch: Stretch<'a>,
    jacobian: &'a mut Jacobian,
    methods: Methods,
    lessons: Lessons,
}

/// What earlier attempts at the present inner step have shown.
struct Lessons {
    /// The first switch, and the seconds until it flips.
    ahead: Option<(usize, f64)>,
    growth_limit: f64,
    has_jacobian: bool,
}

impl Lessons {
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
    Blind,
    /// It is taken whatever it crosses and whatever its error, to keep to the work limit.
    Forced,
}

impl Plan {
    fn may_cross(self) -> bool {
        matches!(self.purpose, Purpose::Blind | Purpose::Forced)
    }

    /// Puts the state at a fraction of the step into `vectors.trial`.
    fn interpolate(self, vectors: &mut Vectors, fraction: f64) {
        if self.implicit {
            implicit::interpolate(vectors, fraction);
        } else {
            explicit::interpolate(vectors, self.step, fraction);
        }
    }

    fn path(self, vectors: &mut Vectors) -> impl FnMut(&mut Sampler, f64) {
        move |sampler, fraction| {
            self.interpolate(vectors, fraction);
            sampler.take(PROBE, fraction, vectors.trial, vectors.spare);
        }
    }
}

impl<'a> Adaptive<'a> {
    /// The stretch has its start sampled, and its scales set.
    #[inline]
    pub fn new(stretch: Stretch<'a>, jacobian: &'a mut Jacobian, methods: Methods) -> Self {
        Self { stretch, jacobian, methods, lessons: Lessons::NONE }
    }

    pub fn run(&mut self) -> Result<Arrival> {
        let (n, time) = (self.stretch.vectors.state.len(), self.stretch.time());
        self.stretch.sampler.switches.arm();
        loop {
            self.stretch.progress.attempts += 1;
            ensure!(
                self.stretch.progress.attempts <= MOST_ATTEMPTS,
                "the step from t = {time} needs more than {MOST_ATTEMPTS} inner steps; take \
                 shorter ones"
            );
            self.stretch.account(0.0);
            let (plan, held) = (self.plan(), self.stretch.sampler.held);
            if held > 0 && !self.stretch.pace.can_afford(sliding_reserve(held)) {
                return Ok(Arrival::Chatter);
            }
            if plan.may_cross() && self.starts_to_slide(plan) || !self.attempt(plan)? {
                continue;
            }
            if plan.purpose == Purpose::Approach && self.hop_to_switch(plan) {
                return Ok(Arrival::Switch);
            }
            if plan.purpose == Purpose::Blind {
                self.end_across(plan);
            }
            let stretch = &mut self.stretch;
            widely(
                n,
                #[inline(always)]
                || stretch.move_on(n, plan.step),
            );
            if plan.may_cross() && stretch.sampler.switches.first_flipped(END).is_some() {
                return Ok(Arrival::Chatter);
            }
            if stretch.remaining() == 0.0 {
                return Ok(Arrival::End);
            }
            // The end of this step is the start of the next.
            stretch.vectors.stages.copy_within(END_RATES * n..(END_RATES + 1) * n, START_RATES * n);
            stretch.sampler.switches.samples.swap(START, END);
            widely(
                n,
                #[inline(always)]
                || stretch.rescale(n),
            );
            self.lessons = Lessons::NONE;
        }
    }

    fn plan(&self) -> Plan {
        let (pace, remaining) = (&*self.stretch.pace, self.stretch.remaining());
        let (wanted, implicit) = (pace.plan(remaining), pace.is_implicit());
        let (step, purpose) = match self.lessons.ahead {
            None => (wanted, Purpose::Advance),
            Some((_, seconds)) => match pace.blind_step.max(self.instant(wanted)) {
                blind_step if seconds <= blind_step => (wanted.min(blind_step), Purpose::Blind),
                _ if APPROACH * seconds < wanted => (APPROACH * seconds, Purpose::Approach),
                _ => (wanted, Purpose::Advance),
            },
        };
        let states = self.stretch.vectors.state.len();
        let cost = 2.0
            + if implicit {
                Jacobian::usual_cost(states, self.methods.sparse)
            } else {
                explicit::COST
            };
        match pace.floor_over(step, cost, f64::from(MOST_PROBES) + 16.0) {
            Some(floor) => {
                Plan { step: floor.min(remaining), wanted, purpose: Purpose::Forced, implicit }
            }
            None => Plan { step, wanted, purpose, implicit },
        }
    }

    /// A time so short, beside a step, that a switch within it counts as located.
    fn instant(&self, step: f64) -> f64 {
        (1e-9 * step).max(2.0 * f64::EPSILON * self.stretch.time().abs())
    }

    fn starts_to_slide(&mut self, plan: Plan) -> bool {
        let Stretch { sampler, vectors, pace, .. } = &mut self.stretch;
        let Some((switch, _)) = self.lessons.ahead else { return false };
        let slides = pace.can_afford(sliding_reserve(sampler.held + 1))
            && sampler.slide(switch, plan.wanted, vectors);
        if slides {
            self.lessons = Lessons::NONE;
        }
        slides
    }

    /// Tries a step, and says whether it is to be taken.
    fn attempt(&mut self, plan: Plan) -> Result<bool> {
        let error = match self.run_method(plan) {
            Ok(error) => error,
            Err(Flip { switch, fraction }) => {
                // A switch that has only just flipped looks nearer than it is.
                self.lessons.ahead = Some((switch, plan.step * fraction.max(1e-3)));
                return Ok(false);
            }
        };
        if !error.is_finite() {
            let (Vectors { state, stages, .. }, time) =
                (&self.stretch.vectors, self.stretch.time());
            let finite = row(state.len(), stages, START_RATES).iter().all(|rate| rate.is_finite());
            ensure!(finite, "the state diverges at t = {time}: its rates are not finite");
        }
        let ratio = error / (self.stretch.pace.tolerance * self.stretch.pace.tolerance);
        self.weigh_methods(plan, ratio);
        let pace = &*self.stretch.pace;
        match plan.purpose {
            Purpose::Forced if pace.is_implicit() && !plan.implicit && !pace.is_exhausted() => {
                Ok(false)
            }
            Purpose::Forced => {
                self.force(error.sqrt())?;
                self.control(plan, ratio);
                Ok(true)
            }
            Purpose::Blind => Ok(self.control_blind(plan, ratio)),
            Purpose::Advance | Purpose::Approach => Ok(self.control(plan, ratio)),
        }
    }

    fn run_method(&mut self, plan: Plan) -> Outcome {
        let Stretch { sampler, vectors, pace, .. } = &mut self.stretch;
        sampler.begin(plan.step, plan.may_cross());
        let error = if plan.implicit {
            if !std::mem::replace(&mut self.lessons.has_jacobian, true) {
                implicit::linearize(sampler, vectors, self.jacobian, self.methods.sparse);
            }
            (self.methods.implicit)(sampler, vectors, self.jacobian)?
        } else {
            (self.methods.explicit)(sampler, vectors)?
        };
        let accurate = error <= pace.tolerance * pace.tolerance;
        if accurate && !plan.may_cross() && !sampler.switches.are_far() {
            crossing::find_dip(sampler, &mut plan.path(vectors))?;
        }
        Ok(error)
    }

    /// Sets the next step from this one's squared error over the tolerance, and judges this one.
    fn control(&mut self, plan: Plan, ratio: f64) -> bool {
        let (Stretch { sampler, pace, .. }, step) = (&mut self.stretch, plan.step);
        let turns = sampler.switches.share_for_turns();
        let suggested = step * step_factor(ratio, self.lessons.growth_limit).min(0.9 * turns);
        let accepted = ratio <= 1.0 && turns >= 1.0;
        // A step that was cut short says nothing against the length that was planned.
        let cut_short = plan.purpose == Purpose::Approach || step < 0.2 * pace.next_step;
        let kept =
            if cut_short && suggested >= step { pace.next_step.min(step * turns) } else { 0.0 };
        pace.next_step = suggested.max(kept).max(f64::MIN_POSITIVE);
        pace.note_error(ratio, 1.0);
        if !accepted {
            self.lessons.growth_limit = 1.0;
        } else if plan.purpose == Purpose::Advance {
            pace.look_closely();
        }
        accepted
    }

    /// Lets blind steps grow for as long as what they cross makes no difference.
    fn control_blind(&mut self, plan: Plan, ratio: f64) -> bool {
        let jump_ratio = JUMP_FACTOR * ratio.sqrt();
        if plan.step <= self.instant(plan.wanted) {
            if ratio > 1.0 || ratio.is_nan() {
                return self.control(plan, ratio);
            }
        } else if jump_ratio > 1.0 || ratio.is_nan() || self.time_flips_a_switch() {
            self.stretch.pace.blind_step = 0.25 * plan.step;
            return false;
        }
        let pace = &mut *self.stretch.pace;
        pace.blind_step = pace.blind_step.max(plan.step * (0.5 / jump_ratio).clamp(1.0, 8.0));
        true
    }

    fn weigh_methods(&mut self, plan: Plan, ratio: f64) {
        let Stretch { sampler, vectors, pace, end, .. } = &mut self.stretch;
        // A jump between the last two samples would look like stiffness.
        if !plan.implicit && sampler.crossed && !sampler.switches.agree(OTHER, END) {
            return;
        }
        let missed = plan.purpose == Purpose::Forced && (ratio > 1.0 || ratio.is_nan());
        let room = end.min(pace.longest_step);
        let trial = Trial { step: plan.step, room, missed };
        pace.weigh(if plan.implicit {
            let step = plan.step.max(pace.next_step);
            choice::against_implicit(&Trial { step, ..trial }, vectors, self.jacobian)
        } else {
            let effort = Jacobian::usual_effort(vectors.state.len(), self.methods.sparse);
            choice::against_explicit(&trial, vectors, effort)
        });
    }

    fn force(&mut self, error: f64) -> Result {
        let (time, limit) = (self.stretch.time(), self.stretch.pace.limit.per_second);
        let Sampler { crossed, step, .. } = self.stretch.sampler;
        // A jump in the rates is bounded, however large it is beside a state near 0.
        ensure!(
            error <= WORST_FORCED_ERROR || crossed && error.is_finite(),
            "the state diverges at t = {time}, or changes too fast for the limit of {limit} \
             evaluations per simulated second"
        );
        match (error > self.stretch.pace.tolerance, crossed) {
            (false, _) => {}
            (true, false) => self.stretch.pace.count_forced(error),
            (true, true) if self.time_flips_a_switch() => {
                self.stretch.pace.count_forced(10.0 * error)
            }
            (true, true) => self.stretch.pace.count_chatter(error, step),
        }
        Ok(())
    }

    /// Whether a switch would flip in this step even if the state stood still.
    fn time_flips_a_switch(&mut self) -> bool {
        let Stretch { sampler, vectors, .. } = &mut self.stretch;
        sampler.take(PROBE, 1.0, vectors.state, vectors.spare);
        sampler.switches.first_flipped(PROBE).is_some()
    }

    /// Ends a blind step past its switch, if a straight line leads there and is as accurate. The
    /// method's negative weights could otherwise hold the state just short of a limit for ever.
    fn end_across(&mut self, plan: Plan) {
        let is_instant = plan.step <= self.instant(plan.wanted);
        let Stretch { sampler, vectors, pace, .. } = &mut self.stretch;
        if !sampler.crossed || sampler.switches.first_flipped(END).is_some() {
            return;
        }
        let (n, Vectors { state, end, trial, spare, scales, stages, .. }) =
            (vectors.state.len(), vectors);
        combine(n, trial, state, [plan.step], row(n, stages, START_RATES));
        if is_instant || squared_norm(n, scales, |at| trial[at] - end[at]).sqrt() <= pace.tolerance
        {
            sampler.take(PROBE, 1.0, trial, spare);
            if sampler.switches.first_flipped(PROBE).is_some() {
                end.copy_from_slice(trial);
                sampler.switches.samples.swap(PROBE, END);
            }
        }
    }

    /// Follows the step's path beyond its end, to just past the switch if that is within reach.
    fn hop_to_switch(&mut self, plan: Plan) -> bool {
        let (instant, stretch) = (self.instant(plan.step), &mut self.stretch);
        let reach = REACH.min(stretch.remaining() / plan.step);
        let found =
            crossing::locate(&mut stretch.sampler, &mut plan.path(&mut stretch.vectors), reach);
        let Some(fraction) = found else {
            // If false alarms keep coming, the state only hugs the switch.
            stretch.pace.blind_step = 8.0 * stretch.pace.blind_step.max(instant);
            return false;
        };
        let time = stretch.time() + fraction * plan.step;
        plan.interpolate(&mut stretch.vectors, fraction);
        stretch.vectors.end.copy_from_slice(stretch.vectors.trial);
        stretch.move_on(stretch.vectors.state.len(), fraction * plan.step);
        // Rounding must not take time back to the near side of the switch.
        while stretch.time() < time && stretch.remaining() > 0.0 {
            let progress = &mut *stretch.progress;
            progress.elapsed =
                progress.elapsed.next_up().max((time - progress.origin).min(stretch.end));
        }
        stretch.pace.look_closely();
        true
    }
}
