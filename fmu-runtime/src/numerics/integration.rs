//! One communication step: inner steps under error control, from switch to switch.

use super::crossing::{self, MOST_PROBES, Probe};
use super::pace::{Pace, THIRD_ORDER_PAUSE, step_factor};
use super::sampler::{Flip, Sampler};
use super::sliding::sliding_reserve;
use super::switches::{END, PROBE, START};
use super::system::System;
use super::vector::{row, row_mut};
use super::workspace::{END_RATES, Matrices, START_RATES, Vectors, Workspace};
use super::{explicit, implicit};
use crate::ensure;
use crate::error::Result;

/// A step that is forced by the work limit fails if its relative error is above this.
const WORST_FORCED_ERROR: f64 = 0.1;
/// Ends a communication step that is within every other limit but would look like a hang.
const MOST_ATTEMPTS: u32 = 50_000_000;
const GROWTH_LIMIT: f64 = 5.0;
/// A step that approaches a switch covers this share of the way.
const APPROACH: f64 = 0.95;
/// How far a step's path is followed in search of the switch, as a fraction of the step.
const REACH: f64 = 1.2;
/// An error estimate assumes smooth rates. Across a jump, the error can be this much larger.
const JUMP_FACTOR: f64 = 100.0;
/// States that decay below this become 0, since subnormal numbers are slow on many processors.
const NEGLIGIBLE: f64 = 1e-100;

/// Why [`Integration::run_until`] returned.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Arrival {
    End,
    /// It is just past a switch.
    Switch,
    /// It has crossed switches that were too near to be located.
    Chatter,
}

pub struct Integration<'a, S> {
    sampler: Sampler<'a, S>,
    vectors: Vectors<'a>,
    matrices: &'a mut Matrices,
    pub pace: &'a mut Pace,
    /// Time is kept as an origin and an offset, so that a late start costs no precision.
    origin: f64,
    elapsed: f64,
    attempts: u32,
}

/// An inner step that is about to be tried.
#[derive(Clone, Copy)]
struct Plan {
    step: f64,
    /// It is taken whatever its error, to keep to the work limit.
    forced: bool,
    /// It may cross switches.
    blind: bool,
    /// It was cut short to stop before a switch.
    approaching: bool,
    implicit: bool,
}

/// What earlier attempts at the present inner step have shown.
struct Lessons {
    /// Seconds to the first switch.
    to_switch: f64,
    switch: usize,
    growth_limit: f64,
    has_jacobian: bool,
}

impl Lessons {
    const NONE: Self =
        Self { to_switch: f64::INFINITY, switch: 0, growth_limit: GROWTH_LIMIT, has_jacobian: false };
}

impl<'a, S: System> Integration<'a, S> {
    /// Starts at `time`. Fill in [`Self::state`] first.
    #[inline]
    pub fn new(
        system: &'a mut S,
        pace: &'a mut Pace,
        workspace: &'a mut Workspace,
        time: f64,
    ) -> Self {
        let Workspace { numbers, matrices, switches, surfaces } = workspace;
        let vectors = Vectors::within(numbers, S::LEN);
        system.nominal(vectors.nominal);
        let sampler = Sampler::new(system, switches, surfaces);
        Self { sampler, vectors, matrices, pace, origin: time, elapsed: 0.0, attempts: 0 }
    }

    #[inline]
    pub fn state(&mut self) -> &mut [f64] {
        &mut self.vectors.state[..S::LEN]
    }

    #[inline]
    pub fn system(&mut self) -> &mut S {
        self.sampler.system
    }

    /// Seconds since the start.
    pub fn elapsed(&self) -> f64 {
        self.elapsed
    }

    /// Goes on until `end` seconds after the start, or until a switch has flipped. The state and
    /// the system may change between calls.
    #[inline]
    pub fn run_until(&mut self, end: f64) -> Result<Arrival> {
        if self.elapsed >= end {
            return Ok(Arrival::End);
        }
        self.rescale();
        self.sampler.held = 0;
        let Vectors { state, stages, .. } = &mut self.vectors;
        self.sampler.take(START, 0.0, state, row_mut::<S>(stages, START_RATES));
        if self.finish_in_third_order(end) { Ok(Arrival::End) } else { self.adapt(end) }
    }

    /// Where the fifth-order pair found little to do, half its work may cover the whole way.
    #[inline]
    fn finish_in_third_order(&mut self, end: f64) -> bool {
        let (step, pace) = (end - self.elapsed, &mut *self.pace);
        if pace.third_order_pause > 0.0 {
            pace.third_order_pause = (pace.third_order_pause - 1.0).max(0.0);
            return false;
        }
        if pace.next_step < 2.0 * step || pace.longest_step < step || pace.is_implicit() {
            return false;
        }
        self.sampler.begin(step, false);
        let error = explicit::third_order(&mut self.sampler, &mut self.vectors);
        let allowed = pace.tolerance * pace.tolerance;
        if error <= allowed && self.sampler.switches.are_far() {
            (pace.quiet, pace.blind_step) = (is_quiet(error / allowed), 0.0);
            self.move_on(step, end);
            return true;
        }
        pace.third_order_pause = THIRD_ORDER_PAUSE;
        false
    }

    #[inline(never)]
    fn adapt(&mut self, end: f64) -> Result<Arrival> {
        let time = self.sampler.time;
        let finite = row::<S>(self.vectors.stages, START_RATES).iter().all(|it| it.is_finite());
        ensure!(finite, "the state diverges at t = {time}: its rates are not finite");
        self.sampler.switches.arm();
        let mut lessons = Lessons::NONE;
        loop {
            self.attempts += 1;
            ensure!(
                self.attempts <= MOST_ATTEMPTS,
                "the step from t = {time} needs more than {MOST_ATTEMPTS} inner steps; take \
                 shorter ones"
            );
            self.pace.account(std::mem::take(&mut self.sampler.evaluations), 0.0);
            let plan = self.plan(end - self.elapsed, lessons.to_switch);
            let affords = |held| self.pace.can_afford(sliding_reserve(held));
            if self.sampler.held > 0 && !affords(self.sampler.held) {
                return Ok(Arrival::Chatter);
            }
            if plan.blind
                && lessons.to_switch.is_finite()
                && affords(self.sampler.held + 1)
                && self.sampler.slide(lessons.switch, self.pace.plan(end - self.elapsed), &mut self.vectors)
            {
                lessons = Lessons::NONE;
                continue;
            }
            let Some(flipped) = self.attempt(plan, end, &mut lessons)? else { continue };
            if plan.approaching && self.hop_to_switch(plan, end) {
                return Ok(Arrival::Switch);
            }
            self.move_on(plan.step, end);
            if flipped {
                return Ok(Arrival::Chatter);
            }
            if self.elapsed == end {
                return Ok(Arrival::End);
            }
            // The end of this step is the start of the next.
            let ends = END_RATES * S::LEN..(END_RATES + 1) * S::LEN;
            self.vectors.stages.copy_within(ends, START_RATES * S::LEN);
            self.sampler.switches.samples.swap(START, END);
            self.rescale();
            lessons = Lessons::NONE;
        }
    }

    fn plan(&self, remaining: f64, to_switch: f64) -> Plan {
        let (pace, implicit) = (&*self.pace, self.pace.is_implicit());
        let cost = if implicit { implicit::cost(S::LEN) } else { explicit::COST } + 1.0;
        let extra = f64::from(MOST_PROBES) + 16.0;
        let (wanted, floor) = (pace.plan(remaining), pace.floor(cost, extra));
        let blind_step = pace.blind_step.max(self.instant(wanted));
        let too_near = to_switch <= blind_step;
        let step = wanted.min(if too_near { blind_step } else { APPROACH * to_switch });
        if step <= floor || pace.drained(cost, extra) >= 1.0 {
            let step = floor.min(remaining);
            return Plan { step, forced: true, blind: true, approaching: false, implicit };
        }
        let approaching = !too_near && step < wanted;
        Plan { step, forced: false, blind: too_near, approaching, implicit }
    }

    /// A time so short, beside a step, that a switch within it counts as located.
    fn instant(&self, step: f64) -> f64 {
        (1e-9 * step).max(2.0 * f64::EPSILON * self.sampler.time.abs())
    }

    /// Tries a step. If it is to be taken, says whether it ends past a switch.
    fn attempt(&mut self, plan: Plan, end: f64, lessons: &mut Lessons) -> Result<Option<bool>> {
        let (step, tolerance) = (plan.step, self.pace.tolerance);
        let error = match self.run_method(plan, lessons) {
            Ok(error) => error,
            Err(Flip { switch, fraction }) => {
                // A switch that has only just flipped looks nearer than it is.
                (lessons.switch, lessons.to_switch) = (switch, step * fraction.max(1e-3));
                return Ok(None);
            }
        };
        let flipped = plan.blind && self.sampler.switches.first_flipped(END).is_some();
        let ratio = error / (tolerance * tolerance);
        let blind_ratio = if plan.blind { ratio * (JUMP_FACTOR * JUMP_FACTOR) } else { ratio };
        let changes_method = self.weigh_methods(plan, ratio, end);

        if plan.forced {
            if changes_method && !plan.implicit && !self.pace.is_exhausted() {
                return Ok(None);
            }
            self.force(error.sqrt())?;
        } else if plan.blind {
            let shortest = step <= self.instant(self.pace.plan(end - self.elapsed));
            if !shortest && (blind_ratio > 1.0 || ratio.is_nan() || self.time_flips_a_switch()) {
                self.pace.blind_step = 0.25 * step;
                return Ok(None);
            }
            if !shortest || ratio <= 1.0 {
                let growth = (0.5 / blind_ratio.sqrt()).clamp(1.0, 8.0);
                self.pace.blind_step = self.pace.blind_step.max(step * growth);
                return Ok(Some(flipped));
            }
        }
        let turns =
            if plan.blind { f64::INFINITY } else { self.sampler.switches.share_for_turns() };
        let suggested = step * step_factor(ratio, lessons.growth_limit).min(0.9 * turns);
        if !plan.forced && (ratio > 1.0 || ratio.is_nan() || turns < 1.0) {
            (self.pace.next_step, lessons.growth_limit) = (suggested.max(f64::MIN_POSITIVE), 1.0);
            return Ok(None);
        }
        // A step that was cut short says nothing against the length that was planned.
        let cut_short = suggested >= step && (plan.approaching || step < 0.2 * self.pace.next_step);
        let kept = if cut_short { self.pace.next_step.min(step * turns) } else { 0.0 };
        self.pace.next_step = suggested.max(kept).max(f64::MIN_POSITIVE);
        self.pace.quiet = is_quiet(ratio);
        if !plan.approaching && !plan.blind {
            self.pace.blind_step = 0.0;
        }
        Ok(Some(flipped))
    }

    /// Returns the square of the step's relative error.
    fn run_method(&mut self, plan: Plan, lessons: &mut Lessons) -> std::result::Result<f64, Flip> {
        let Self { sampler, vectors, matrices, pace, .. } = self;
        sampler.begin(plan.step, plan.blind);
        let error = if plan.implicit {
            if !std::mem::replace(&mut lessons.has_jacobian, true) {
                implicit::linearize(sampler, vectors, matrices);
            }
            implicit::attempt(sampler, vectors, matrices)?
        } else {
            explicit::fifth_order(sampler, vectors)?
        };
        if !plan.blind && error <= pace.tolerance * pace.tolerance && !sampler.switches.are_far() {
            crossing::find_dip(sampler, path(vectors, plan))?;
        }
        Ok(error)
    }

    /// Gathers evidence on which method is cheaper, and says whether the other takes over.
    fn weigh_methods(&mut self, plan: Plan, squared_ratio: f64, span: f64) -> bool {
        let (effort, longest) = (implicit::effort(S::LEN), span.min(self.pace.longest_step));
        // One implicit step takes as long as explicit steps over this many time constants.
        let break_even = effort / explicit::COST * explicit::STABLE_REACH;
        let evidence = if plan.implicit {
            let rate = 0.5 * break_even / longest.min(plan.step.max(self.pace.next_step));
            let pays = implicit::is_faster_than::<S>(rate, &mut self.vectors, self.matrices);
            if pays { -0.5 } else { 0.2 }
        } else if plan.step * break_even < longest * explicit::STABLE_REACH || plan.forced {
            let reach = plan.step * explicit::fastest_rate::<S>(&self.vectors);
            let weight = explicit::COST / effort;
            if plan.forced && squared_ratio > 1.0 && reach > 2.0 * explicit::STABLE_REACH {
                1.0
            } else if reach > 0.5 * explicit::STABLE_REACH && !plan.blind {
                weight
            } else {
                -0.25 * weight
            }
        } else {
            0.0
        };
        self.pace.weigh(evidence);
        self.pace.is_implicit() != plan.implicit
    }

    #[cold]
    fn force(&mut self, error: f64) -> Result {
        let (time, limit) = (self.sampler.time, self.pace.limit.per_second);
        ensure!(
            error <= WORST_FORCED_ERROR,
            "the state diverges at t = {time}, or changes too fast for the limit of {limit} \
             evaluations per simulated second"
        );
        if error <= self.pace.tolerance {
            return Ok(());
        }
        if self.time_flips_a_switch() {
            self.pace.count_forced(10.0 * error);
        } else if self.sampler.crossed {
            self.pace.count_chatter(error, self.sampler.step);
        } else {
            self.pace.count_forced(error);
        }
        Ok(())
    }

    /// Whether a switch would flip in this step even if the state stood still.
    fn time_flips_a_switch(&mut self) -> bool {
        self.sampler.take(PROBE, 1.0, self.vectors.state, self.vectors.spare);
        self.sampler.switches.first_flipped(PROBE).is_some()
    }

    /// Follows the step's path beyond its end, to just past the switch if that is within reach.
    fn hop_to_switch(&mut self, plan: Plan, end: f64) -> bool {
        let reach = REACH.min((end - self.elapsed) / plan.step);
        let found = crossing::locate(&mut self.sampler, path(&mut self.vectors, plan), reach);
        let Some(fraction) = found else {
            // If false alarms keep coming, the state only hugs the switch.
            self.pace.blind_step = 8.0 * self.pace.blind_step.max(self.instant(plan.step));
            return false;
        };
        interpolate::<S>(&mut self.vectors, plan, fraction);
        std::mem::swap(&mut self.vectors.trial, &mut self.vectors.end);
        let time = self.sampler.time + fraction * plan.step;
        self.move_on(fraction * plan.step, end);
        // Rounding must not take time back to the near side of the switch.
        while self.origin + self.elapsed < time && self.elapsed < end {
            self.elapsed = self.elapsed.next_up().max((time - self.origin).min(end));
        }
        self.pace.blind_step = 0.0;
        true
    }

    /// Takes the step that ends at `vectors.end`.
    #[inline]
    fn move_on(&mut self, step: f64, end: f64) {
        let Vectors { state, end: reached, .. } = &mut self.vectors;
        for (value, &reached) in state[..S::LEN].iter_mut().zip(&reached[..S::LEN]) {
            *value = if reached.abs() < NEGLIGIBLE { 0.0 } else { reached };
        }
        self.elapsed = if step >= end - self.elapsed { end } else { end.min(self.elapsed + step) };
        if self.sampler.held > 0 {
            self.sampler.project(self.origin + self.elapsed, &mut self.vectors);
        }
        self.pace.account(std::mem::take(&mut self.sampler.evaluations), step);
        self.sampler.system.pass(self.origin + self.elapsed, self.vectors.state);
    }

    /// Prepares for steps from the present state.
    #[inline]
    fn rescale(&mut self) {
        self.sampler.time = self.origin + self.elapsed;
        let Vectors { state, nominal, scales, .. } = &mut self.vectors;
        let sizes = state[..S::LEN].iter().zip(&nominal[..S::LEN]);
        for (scale, (value, nominal)) in scales[..S::LEN].iter_mut().zip(sizes) {
            *scale = 1.0 / (value.abs() + nominal);
        }
    }
}

fn is_quiet(squared_ratio: f64) -> f64 {
    (squared_ratio < 1e-8).into()
}

fn interpolate<S: System>(vectors: &mut Vectors, plan: Plan, fraction: f64) {
    if plan.implicit {
        implicit::interpolate::<S>(vectors, fraction);
    } else {
        explicit::interpolate::<S>(vectors, plan.step, fraction);
    }
}

fn path<S: System>(vectors: &mut Vectors, plan: Plan) -> impl Probe<S> {
    move |sampler: &mut Sampler<S>, fraction| {
        interpolate::<S>(vectors, plan, fraction);
        sampler.take(PROBE, fraction, vectors.trial, vectors.spare);
    }
}
