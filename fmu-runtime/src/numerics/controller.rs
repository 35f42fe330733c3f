//! The step-size controller and the work limit: all that the solver remembers between communication
//! steps.

/// A tolerance is clamped to this range: below it is rounding noise, and above it the result is
/// useless.
const TOLERANCES: (f64, f64) = (1e-13, 1e-3);
/// Steps grow from this, so that a long first step can't pass over what happens at the start.
const FIRST_STEP: f64 = 1e-5;
/// The most communication steps to go without a pair of low order, after it was not good enough.
const LONGEST_PAUSE: f64 = 24.0;
/// A squared error within so many tolerances says nothing about the next step, if the inputs are noisy.
const NEAR_MISS: f64 = 4.0;
/// Steps that miss the tolerance are reported once their relative errors add up to this.
const SIGNIFICANT_ERROR: f64 = 1e-3;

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

/// The pairs that take a whole communication step at once, where that is short for the plant.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum LowOrder {
    Third,
    Fourth,
}

/// Flags are numbers, 0 or 1, since saved states hold them as such.
#[derive(Clone, Copy, Debug)]
pub struct StepController {
    pub limit: WorkLimit,
    pub longest_step: f64,
    /// The time scale of the plant's inputs and outputs: its default communication step.
    pub usual_step: f64,
    pub tolerance: f64,
    pub evaluations: u64,
    pub forced_steps: u64,
    pub(super) next_step: f64,
    /// The longest step that may cross switches without locating them. It grows while they chatter,
    /// and is 0 otherwise.
    pub(super) unlocated_step: f64,
    /// For the third and the fourth order, how many more steps are to go without it.
    pauses: [f64; 2],
    /// Whether the last step had next to no error, and so says nothing about the next.
    quiet: f64,
    /// Whether the inputs changed before the last communication step.
    disturbed: f64,
    /// How much of the reserve is used up.
    spent: f64,
    implicit: f64,
    /// Rises while the other method would be cheaper. At 1, that method takes over.
    stiffness_score: f64,
    /// The relative errors of forced steps that have not been reported yet.
    unreported_error: f64,
    /// Seconds since opaque equations last made a jump, or since the start.
    pub(super) calm_time: f64,
}

impl StepController {
    pub fn new(limit: WorkLimit, longest_step: f64, usual_step: f64, tolerance: f64) -> Self {
        Self {
            limit,
            longest_step,
            usual_step,
            tolerance: tolerance.clamp(TOLERANCES.0, TOLERANCES.1),
            evaluations: 0,
            forced_steps: 0,
            next_step: FIRST_STEP,
            unlocated_step: 0.0,
            pauses: [0.0; 2],
            quiet: 0.0,
            disturbed: 0.0,
            spent: 0.0,
            implicit: 0.0,
            stiffness_score: 0.0,
            unreported_error: 0.0,
            calm_time: 0.0,
        }
    }

    /// Everything that affects later steps, by the names that saved states use.
    pub fn memory(&mut self) -> [(&'static str, &mut f64); 12] {
        let [third_order_pause, fourth_order_pause] = &mut self.pauses;
        [
            ("solver tolerance", &mut self.tolerance),
            ("solver next step", &mut self.next_step),
            ("solver spent", &mut self.spent),
            ("solver third-order pause", third_order_pause),
            ("solver fourth-order pause", fourth_order_pause),
            ("solver blind step", &mut self.unlocated_step),
            ("solver quiet", &mut self.quiet),
            ("solver disturbed", &mut self.disturbed),
            ("solver implicit", &mut self.implicit),
            ("solver doubt", &mut self.stiffness_score),
            ("solver unreported error", &mut self.unreported_error),
            ("solver calm time", &mut self.calm_time),
        ]
    }

    /// Whether the values from a saved state are ones that a run could have produced.
    pub fn is_sound(&self) -> bool {
        (TOLERANCES.0..=TOLERANCES.1).contains(&self.tolerance)
            && self.next_step > 0.0
            && [self.spent, self.unlocated_step, self.unreported_error, self.calm_time]
                .iter()
                .all(|&it| it >= 0.0)
            && [self.quiet, self.disturbed, self.implicit].iter().all(|it| [0.0, 1.0].contains(it))
            && (0.0..=1.0).contains(&self.stiffness_score)
            && self.pauses.iter().all(|pause| (0.0..=LONGEST_PAUSE).contains(pause))
    }

    /// Prepares for a communication step. If the inputs change after the plant was at rest, the
    /// inner steps start small again.
    #[inline]
    pub fn begin_step(&mut self, step: f64, inputs_changed: bool) {
        if inputs_changed && self.disturbed == 0.0 && self.quiet == 1.0 {
            (self.next_step, self.unlocated_step) = (self.next_step.min(step / 64.0), 0.0);
        }
        self.disturbed = inputs_changed.into();
    }

    /// The lowest order that is worth a try for a segment of this length.
    #[inline]
    pub(super) fn low_order_for(&mut self, step: f64) -> Option<LowOrder> {
        let [is_third_due, is_fourth_due] = self.pauses.map(|pause| pause < 1.0);
        self.pauses = self.pauses.map(|pause| if pause < 1.0 { 0.0 } else { pause - 1.0 });
        if self.longest_step < step || self.is_implicit() {
            None
        } else if is_third_due && self.next_step >= 2.0 * step {
            Some(LowOrder::Third)
        } else {
            (is_fourth_due && self.next_step >= step && self.can_afford(16.0))
                .then_some(LowOrder::Fourth)
        }
    }

    /// Does without an order for a while, given its squared error over the squared tolerance.
    #[inline]
    pub(super) fn pause(&mut self, order: LowOrder, ratio: f64) {
        let is_near_miss = order == LowOrder::Fourth && (1.0..NEAR_MISS).contains(&ratio);
        self.pauses[order as usize] = if is_near_miss { 0.0 } else { LONGEST_PAUSE };
    }

    /// Records whether a step's squared error was too small to say anything about the next.
    #[inline]
    pub(super) fn record_error(&mut self, error: f64, allowed: f64) {
        self.quiet = (error < 1e-8 * allowed).into();
    }

    /// The longest step for equations that can't be bounded. It grows while they stay calm, so that a
    /// run of days need not take steps of milliseconds.
    pub(super) fn longest_opaque_step(&self) -> f64 {
        (0.1 * self.usual_step).max(1e-4 * self.calm_time)
    }

    /// Goes back to locating every switch.
    pub fn locate_every_switch(&mut self) {
        self.unlocated_step = 0.0;
    }

    /// The error that forced steps have gathered, if it is significant. It then counts as reported.
    #[inline]
    pub fn take_significant_error(&mut self) -> Option<f64> {
        (self.unreported_error > SIGNIFICANT_ERROR)
            .then(|| std::mem::take(&mut self.unreported_error))
    }

    /// Counts a step that missed the tolerance.
    pub(super) fn count_forced(&mut self, error: f64) {
        self.forced_steps += 1;
        self.unreported_error += error;
    }

    /// Counts a forced step across a chattering switch. Each crossing corrects the one before, so
    /// their errors don't add up, but other states may integrate the ripple.
    pub(super) fn count_chatter(&mut self, error: f64, step: f64) {
        self.forced_steps += 1;
        self.unreported_error = self.unreported_error.max(error) + 10.0 * error * step;
    }

    #[inline]
    pub fn is_implicit(&self) -> bool {
        self.implicit == 1.0
    }

    /// Adds to the stiffness score, and changes the method when it reaches 1.
    #[inline]
    pub(super) fn add_stiffness_score(&mut self, score: f64) {
        self.stiffness_score = (self.stiffness_score + score).max(0.0);
        if self.stiffness_score >= 1.0 {
            (self.implicit, self.stiffness_score) = (1.0 - self.implicit, 0.0);
        }
    }

    /// The next inner step. It divides what remains into equal parts, so that no tiny step is left
    /// over.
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

/// The factor for the next step, from the squared error over the squared tolerance. The exponent is
/// 3/16 rather than the textbook's 1/5, since square roots round alike on every platform.
#[inline]
pub fn step_factor(squared_ratio: f64, growth_limit: f64) -> f64 {
    let root = squared_ratio.sqrt().sqrt().sqrt().sqrt();
    // `max` also turns a NaN into the strongest cut.
    (0.85 / (root * root.sqrt())).max(0.1).min(growth_limit)
}
