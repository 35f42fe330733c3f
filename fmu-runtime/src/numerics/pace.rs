//! What an integrator remembers from one communication step to the next.

/// Tolerances outside this range are moved into it: below is rounding noise, above is no answer.
const TOLERANCES: (f64, f64) = (1e-13, 1e-3);
/// Steps grow from this, so that a long first step can't pass over what happens at the start.
const FIRST_STEP: f64 = 1e-5;
/// Communication steps to go without the third-order pair after it was not good enough.
pub const THIRD_ORDER_PAUSE: f64 = 24.0;
/// Steps that miss the tolerance are reported once their relative errors add up to this.
const ERROR_THAT_MATTERS: f64 = 1e-3;

/// A bound on work: any stretch of `t` simulated seconds in `n` communication steps takes at most
/// `reserve + per_second · t + 9 n` evaluations of the rates, whatever the tolerance. While the
/// plant is stiff, each communication step may add one for each state, and three more.
#[derive(Clone, Copy, Debug)]
pub struct WorkLimit {
    /// Evaluations earned by each simulated second.
    pub per_second: f64,
    /// Evaluations that can be saved up for a hard moment.
    pub reserve: f64,
}

/// Settings, counts, and everything else that affects later steps. Flags are 0 or 1, as in saved
/// states.
#[derive(Clone, Copy, Debug)]
pub struct Pace {
    pub limit: WorkLimit,
    pub longest_step: f64,
    pub tolerance: f64,
    pub evaluations: u64,
    pub forced_steps: u64,
    pub(super) next_step: f64,
    /// How long a step may be that crosses switches without locating them. It grows while they
    /// come too thickly to be told apart, and is 0 otherwise.
    pub(super) blind_step: f64,
    pub(super) third_order_pause: f64,
    /// Whether the last step had next to no error, and so says nothing about the next.
    quiet: f64,
    /// Whether the inputs changed before the last communication step.
    disturbed: f64,
    /// How much of the reserve is used up.
    spent: f64,
    implicit: f64,
    /// The evidence that the other method would be cheaper. At 1, it takes over.
    doubt: f64,
    /// The relative errors of forced steps that have not been reported yet.
    unreported_error: f64,
}

impl Pace {
    pub fn new(limit: WorkLimit, longest_step: f64, tolerance: f64) -> Self {
        Self {
            limit,
            longest_step,
            tolerance: tolerance.clamp(TOLERANCES.0, TOLERANCES.1),
            evaluations: 0,
            forced_steps: 0,
            next_step: FIRST_STEP,
            blind_step: 0.0,
            third_order_pause: 0.0,
            quiet: 0.0,
            disturbed: 0.0,
            spent: 0.0,
            implicit: 0.0,
            doubt: 0.0,
            unreported_error: 0.0,
        }
    }

    /// Everything that affects later steps, by the names that saved states use.
    pub fn memory(&mut self) -> [(&'static str, &mut f64); 10] {
        [
            ("solver tolerance", &mut self.tolerance),
            ("solver next step", &mut self.next_step),
            ("solver spent", &mut self.spent),
            ("solver third-order pause", &mut self.third_order_pause),
            ("solver blind step", &mut self.blind_step),
            ("solver quiet", &mut self.quiet),
            ("solver disturbed", &mut self.disturbed),
            ("solver implicit", &mut self.implicit),
            ("solver doubt", &mut self.doubt),
            ("solver unreported error", &mut self.unreported_error),
        ]
    }

    /// Whether restored memory is what an integrator could have left.
    pub fn is_sound(&self) -> bool {
        (TOLERANCES.0..=TOLERANCES.1).contains(&self.tolerance)
            && self.next_step > 0.0
            && [self.spent, self.blind_step, self.unreported_error].iter().all(|&it| it >= 0.0)
            && [self.quiet, self.disturbed, self.implicit].iter().all(|it| [0.0, 1.0].contains(it))
            && (0.0..=1.0).contains(&self.doubt)
            && (0.0..=THIRD_ORDER_PAUSE).contains(&self.third_order_pause)
    }

    /// Prepares for a communication step. Inputs that change after a quiet spell make the inner
    /// steps start small again.
    #[inline]
    pub fn expect(&mut self, step: f64, inputs_changed: bool) {
        if inputs_changed && self.disturbed == 0.0 && self.quiet == 1.0 {
            (self.next_step, self.blind_step) = (self.next_step.min(step / 64.0), 0.0);
        }
        self.disturbed = inputs_changed.into();
    }

    /// Keeps whether a step's squared error was too small to say anything about the next.
    #[inline]
    pub(super) fn note_error(&mut self, error: f64, allowed: f64) {
        self.quiet = (error < 1e-8 * allowed).into();
    }

    /// Goes back to locating every switch.
    pub fn look_closely(&mut self) {
        self.blind_step = 0.0;
    }

    /// The error that forced steps have gathered, if it matters. It then counts as reported.
    #[inline]
    pub fn take_error_that_matters(&mut self) -> Option<f64> {
        (self.unreported_error > ERROR_THAT_MATTERS)
            .then(|| std::mem::take(&mut self.unreported_error))
    }

    /// Counts a step that missed the tolerance.
    pub(super) fn count_forced(&mut self, error: f64) {
        self.forced_steps += 1;
        self.unreported_error += error;
    }

    /// Counts such a step across a chattering switch. Each flip corrects the one before, so the
    /// errors don't add up, but other states may integrate the ripple.
    pub(super) fn count_chatter(&mut self, error: f64, step: f64) {
        self.forced_steps += 1;
        self.unreported_error = self.unreported_error.max(error) + 10.0 * error * step;
    }

    #[inline]
    pub fn is_implicit(&self) -> bool {
        self.implicit == 1.0
    }

    /// Adds evidence that the other method would be cheaper, or takes some away.
    #[inline]
    pub(super) fn weigh(&mut self, evidence: f64) {
        self.doubt = (self.doubt + evidence).max(0.0);
        if self.doubt >= 1.0 {
            (self.implicit, self.doubt) = (1.0 - self.implicit, 0.0);
        }
    }

    /// The next inner step: one of equal parts, rather than full steps and a sliver.
    #[inline]
    pub(super) fn plan(&self, remaining: f64) -> f64 {
        let longest = self.next_step.min(self.longest_step);
        if longest >= remaining {
            return remaining;
        }
        if longest < 1e-3 * remaining {
            return longest;
        }
        remaining / f64::from((remaining / longest) as u32 + 1)
    }

    /// The shortest step that the work limit allows, if it won't allow this one. A step takes `cost`
    /// evaluations, and `extra` more if it meets a switch. The floor rises as the reserve drains.
    /// With nothing in reserve, a step earns twice its cost, so the reserve comes back.
    #[inline]
    pub(super) fn floor_over(&self, step: f64, cost: f64, extra: f64) -> Option<f64> {
        let WorkLimit { per_second, reserve } = self.limit;
        let drained = ((self.spent + cost + extra.min(0.25 * reserve)) / reserve).min(1.0);
        let squared = drained * drained;
        let floor = 2.0 * cost / per_second * (squared * squared) * (squared * squared);
        (step <= floor || drained == 1.0).then_some(floor)
    }

    pub(super) fn can_afford(&self, evaluations: f64) -> bool {
        self.spent + evaluations < self.limit.reserve
    }

    /// Whether nothing is left in reserve.
    pub fn is_exhausted(&self) -> bool {
        self.spent >= self.limit.reserve
    }

    #[inline]
    pub(super) fn account(&mut self, evaluations: u32, progress: f64) {
        self.evaluations += u64::from(evaluations);
        let spent = self.spent + f64::from(evaluations) - progress * self.limit.per_second;
        self.spent = if spent > 0.0 { spent.min(self.limit.reserve) } else { 0.0 };
    }
}

/// How much to scale a step whose error over the tolerance has this square. Square roots round
/// alike everywhere, so the exponent is 3/16 rather than the textbook's 1/5.
#[inline]
pub fn step_factor(squared_ratio: f64, growth_limit: f64) -> f64 {
    let root = squared_ratio.sqrt().sqrt().sqrt().sqrt();
    // `max` also turns a NaN into the strongest cut.
    (0.85 / (root * root.sqrt())).max(0.1).min(growth_limit)
}
