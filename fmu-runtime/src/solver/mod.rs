//! Step-size control under a work limit.

mod methods;

use methods::{Attempt, FIFTH_ORDER_COST, THIRD_ORDER_COST};

use crate::{Real, Result, Variables, ensure};

/// Tolerances outside this range are moved into it: below is rounding noise, above is no answer.
const TOLERANCES: (f64, f64) = (1e-13, 1e-3);
/// Steps grow from this. A long first step could land on the same phase of an oscillation with
/// every sample, and see no error.
const FIRST_STEP: f64 = 1e-5;
/// A step forced by the work limit fails if its error is above this.
const WORST_FORCED_ERROR: f64 = 1e-2;
/// Ends a communication step that is within every other limit but would look like a hang.
const MOST_ATTEMPTS: u32 = 50_000_000;
/// Communication steps to go without the third-order pair after it was not good enough.
const THIRD_ORDER_PAUSE: f64 = 24.0;

/// A bound on work: any stretch of `t` simulated seconds in `n` communication steps takes at most
/// `reserve + per_second · t + 9 n` evaluations of the rates, whatever the tolerance.
#[derive(Clone, Copy, Debug)]
pub struct WorkLimit {
    /// Evaluations earned by each simulated second.
    pub per_second: f64,
    /// Evaluations that can be saved up for a hard moment.
    pub reserve: f64,
}

/// An explicit Runge-Kutta integrator with error control. It never allocates.
///
/// A jump in the rates makes error control shrink the step without end, so work is rationed: as
/// the reserve drains, a floor on the step rises, and a step on the floor is taken as it is.
#[derive(Clone, Copy, Debug)]
pub struct Solver {
    limit: WorkLimit,
    tolerance: f64,
    next_step: f64,
    /// How much of the reserve is used up.
    spent: f64,
    third_order_pause: f64,
    evaluations: u64,
    forced_steps: u64,
}

impl Solver {
    pub(crate) fn new(limit: WorkLimit, tolerance: f64) -> Self {
        Self {
            limit,
            tolerance: tolerance.clamp(TOLERANCES.0, TOLERANCES.1),
            next_step: FIRST_STEP,
            spent: 0.0,
            third_order_pause: 0.0,
            evaluations: 0,
            forced_steps: 0,
        }
    }

    /// How often the rates have been evaluated.
    pub fn evaluations(&self) -> u64 {
        self.evaluations
    }

    /// How many inner steps missed the tolerance in order to keep to the work limit.
    pub fn forced_steps(&self) -> u64 {
        self.forced_steps
    }

    /// Everything that affects later steps, by the names that saved states use.
    pub(crate) fn memory(&mut self) -> [(&'static str, &mut f64); 4] {
        [
            ("solver tolerance", &mut self.tolerance),
            ("solver next step", &mut self.next_step),
            ("solver spent", &mut self.spent),
            ("solver third-order pause", &mut self.third_order_pause),
        ]
    }

    /// Whether restored memory is what a solver could have left.
    pub(crate) fn is_sound(&self) -> bool {
        (TOLERANCES.0..=TOLERANCES.1).contains(&self.tolerance)
            && self.next_step > 0.0
            && self.spent >= 0.0
            && (0.0..=THIRD_ORDER_PAUSE).contains(&self.third_order_pause)
    }

    /// Integrates `state` from `time` over `step` seconds.
    #[inline(always)]
    pub fn advance<T: Real, S: Variables<T>>(
        &mut self,
        state: &mut S,
        time: f64,
        step: f64,
        rates: impl Fn(&S, T) -> S,
    ) -> Result {
        self.advance_with_integrals(state, &mut (), time, step, |state, time| {
            (rates(state, time), ())
        })
    }

    /// Also adds to `integrals`, whose rates come second. They cost less than states would.
    #[inline(always)]
    pub fn advance_with_integrals<T: Real, S: Variables<T>, I: Variables<T>>(
        &mut self,
        state: &mut S,
        integrals: &mut I,
        time: f64,
        step: f64,
        rates: impl Fn(&S, T) -> (S, I),
    ) -> Result {
        if self.third_order_pause > 0.0 {
            self.third_order_pause -= 1.0;
        } else if self.next_step >= 2.0 * step {
            // The fifth-order pair found so little to do that half the work may be enough.
            let attempt = Attempt::third_order(&rates, state, integrals, time, step);
            if attempt.squared_error <= self.tolerance.squared() {
                self.account(THIRD_ORDER_COST, step);
                (*state, *integrals) = (attempt.state, attempt.integrals);
                return Ok(());
            }
            self.account(THIRD_ORDER_COST, 0.0);
            self.third_order_pause = THIRD_ORDER_PAUSE;
        }
        self.advance_in_fifth_order(state, integrals, time, step, &rates)
    }

    #[inline(never)]
    fn advance_in_fifth_order<T: Real, S: Variables<T>, I: Variables<T>>(
        &mut self,
        state: &mut S,
        integrals: &mut I,
        time: f64,
        step: f64,
        rates: &impl Fn(&S, T) -> (S, I),
    ) -> Result {
        let (mut remaining, mut growth_limit, mut planned) = (step, 5.0, None);
        for _ in 0..MOST_ATTEMPTS {
            let (h, on_floor) =
                self.limit_work(planned.take().unwrap_or_else(|| self.plan(remaining)), remaining);
            let now = time + (step - remaining);
            let attempt = Attempt::fifth_order(rates, state, integrals, now, h);
            let squared_ratio = attempt.squared_error / self.tolerance.squared();
            let within_tolerance = squared_ratio <= 1.0;
            if !within_tolerance && !on_floor {
                self.account(FIFTH_ORDER_COST, 0.0);
                (self.next_step, growth_limit) = (h * step_factor(squared_ratio, 1.0), 1.0);
                continue;
            }
            ensure!(
                within_tolerance || attempt.squared_error <= WORST_FORCED_ERROR.squared(),
                "the state diverges at t = {now}, or is too stiff for the limit of {} \
                 evaluations per simulated second",
                self.limit.per_second
            );
            self.forced_steps += u64::from(!within_tolerance);
            self.account(FIFTH_ORDER_COST, h);
            (*state, *integrals) = (attempt.state, attempt.integrals);
            let suggested = h * step_factor(squared_ratio, growth_limit);
            (self.next_step, growth_limit) = (suggested.max(f64::MIN_POSITIVE), 5.0);
            if h == remaining {
                return Ok(());
            }
            remaining -= h;
            // The last part of a plan can start without waiting for the square roots above.
            if remaining < 1.001 * h && within_tolerance {
                planned = Some(remaining);
            }
        }
        Err(crate::Error::new(format_args!(
            "a step of {step} s needs more than {MOST_ATTEMPTS} inner steps; take shorter ones"
        )))
    }

    /// The next inner step: one of equal parts, rather than full steps and a sliver.
    #[inline(always)]
    fn plan(&self, remaining: f64) -> f64 {
        if self.next_step >= remaining {
            return remaining;
        }
        remaining / ((remaining / self.next_step) as i64 as f64 + 1.0)
    }

    /// The step that the work limit allows, and whether it must be taken whatever its error.
    #[inline(always)]
    fn limit_work(&self, wanted: f64, remaining: f64) -> (f64, bool) {
        // With nothing in reserve, a step earns twice its cost, so the reserve comes back.
        let highest_floor = 2.0 * FIFTH_ORDER_COST / self.limit.per_second;
        let drained = (self.spent + FIFTH_ORDER_COST) / self.limit.reserve;
        if drained >= 1.0 {
            return (highest_floor.min(remaining), true);
        }
        let floor = highest_floor * drained.squared().squared().squared();
        if wanted > floor { (wanted, false) } else { (floor.min(remaining), true) }
    }

    #[inline(always)]
    fn account(&mut self, evaluations: f64, progress: f64) {
        self.evaluations += evaluations as u64;
        let spent = self.spent + evaluations - progress * self.limit.per_second;
        self.spent = Real::clamp(spent, 0.0, self.limit.reserve);
    }
}

/// How much to scale a step whose error over the tolerance has this square. Square roots round
/// alike everywhere, so the exponent is 3/16 rather than the textbook's 1/5.
#[inline(always)]
fn step_factor(squared_ratio: f64, growth_limit: f64) -> f64 {
    let root = squared_ratio.sqrt().sqrt().sqrt().sqrt();
    // `max` also turns a NaN into the strongest cut.
    (0.85 / (root * root.sqrt())).max(0.1).min(growth_limit)
}
