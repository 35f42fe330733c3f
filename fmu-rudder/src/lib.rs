//! A reversible pump drives a rudder against viscous friction, between two end stops.
//!
//! The model is that of the AR-Autopilot simulator. Positive is starboard.
#![forbid(unsafe_code)]

use fmu_runtime::{Experiment, Plant, Real, Result, Scheme, Variables, When, ensure};

/// A communication step that would need more inner steps than this is refused.
const MOST_INNER_STEPS: f64 = 1e8;

/// The command and the parameters. The defaults suit a 30 m motor yacht.
#[derive(Debug, Variables)]
pub struct Rudder<T = f64> {
    /// Pump command; saturates at ±100.
    #[input(unit = "%")]
    pub pwm_pct: T,
    /// Angle of the end stop on either side.
    #[parameter(unit = "deg", start = 35.0, above = 0.0, min = 0.01)]
    pub max_angle_deg: T,
    /// Scaled inertia of rudder and drive.
    #[parameter(start = 1.0, above = 0.0, min = 1e-3)]
    pub inertia: T,
    /// Scaled viscous friction.
    #[tunable(start = 4.0, min = 0.0)]
    pub friction: T,
    /// Scaled torque per percent of command.
    #[tunable(start = 0.2)]
    pub actuator_gain: T,
    /// Commands up to this size do nothing.
    #[tunable(unit = "%", start = 7.0, min = 0.0)]
    pub deadband_pct: T,
    /// Commands past the deadband are raised to at least this size.
    #[tunable(unit = "%", start = 12.0, min = 0.0)]
    pub min_useful_pwm_pct: T,
    /// Multiplies starboard commands and divides port ones; 0 leaves port commands as they are.
    #[tunable(start = 1.0, min = 0.0)]
    pub asymmetry_stbd_over_port: T,
    /// Scaled load, such as from waves.
    #[tunable]
    pub external_torque: T,
    /// Starting angle, within the stops.
    #[parameter(unit = "deg")]
    pub initial_angle_deg: T,
    /// Starting rate.
    #[parameter(unit = "deg/s")]
    pub initial_angular_vel_dps: T,
    /// Longest inner step.
    #[parameter(unit = "s", start = 0.001, above = 0.0, min = 1e-6)]
    pub integration_step_s: T,
    /// The fewest inner steps per second that accuracy and stability allow.
    #[internal]
    pub inner_steps_per_second: T,
    /// One over the inertia.
    #[internal]
    pub per_inertia: T,
}

/// Where the rudder is, and how it moves.
#[derive(Debug, Variables)]
pub struct State<T = f64> {
    /// Rudder angle.
    #[output(unit = "deg")]
    pub angle_deg: T,
    /// Rudder rate.
    #[output(unit = "deg/s")]
    pub angular_vel_dps: T,
}

/// What follows from the command and the state.
#[derive(Debug, Variables)]
pub struct Outputs<T = f64> {
    /// Command after saturation, deadband and asymmetry.
    #[output(unit = "%")]
    pub effective_pwm_pct: T,
    /// Whether the rudder touches a stop.
    #[output]
    pub at_end_stop: bool,
}

impl<T: Real> Rudder<T> {
    /// The command that the pump acts on.
    #[inline(always)]
    pub fn effective_pwm_pct(&self) -> T {
        let size = self.pwm_pct.abs().min(100.0);
        let (useful, asymmetry) =
            (size.max(self.min_useful_pwm_pct), self.asymmetry_stbd_over_port);
        if size <= self.deadband_pct {
            T::zero()
        } else if self.pwm_pct > 0.0 {
            useful * asymmetry
        } else if asymmetry.is_zero() {
            -useful
        } else {
            -useful / asymmetry
        }
    }

    #[inline]
    fn acceleration(&self, effective_pwm_pct: T, rate: T) -> T {
        let torque = self.actuator_gain * effective_pwm_pct + self.external_torque;
        (torque - self.friction * rate) * self.per_inertia
    }

    /// The original's scheme, which is part of the model: autopilot gains were tuned on it.
    #[inline(always)]
    fn semi_implicit_euler(&self, state: &mut State<T>, time: f64, step: f64) -> Result {
        let needed = step * self.inner_steps_per_second.value();
        ensure!(
            needed <= MOST_INNER_STEPS,
            "a step of {step} s needs {needed:e} inner steps, past the limit of \
             {MOST_INNER_STEPS:e}; see integration_step_s, friction and inertia"
        );
        let (mut count, mut dt) = (1, step);
        if needed > 1.0 {
            // Rounds up, but not for the rounding error that would make 0.1 s into 101 steps. A step
            // that is the difference of two late times has more of it.
            let clock_error = 2.0 * f64::EPSILON * time.abs() * self.inner_steps_per_second.value();
            count = (needed - clock_error.clamp(1e-5, 0.5)) as u32 + 1;
            dt /= f64::from(count);
        }
        let stop = self.max_angle_deg;
        let command = self.effective_pwm_pct();
        let State { angle_deg: angle, angular_vel_dps: rate } = state;
        for _ in 0..count {
            *rate += self.acceleration(command, *rate) * dt;
            *angle += *rate * dt;
            if *angle > stop {
                (*angle, *rate) = (stop, rate.min(0.0));
            } else if *angle < -stop {
                (*angle, *rate) = (-stop, rate.max(0.0));
            }
        }
        Ok(())
    }
}

impl<T: Real> Plant<T> for Rudder<T> {
    type State = State<T>;
    type Outputs = Outputs<T>;

    const EXPERIMENT: Experiment = Experiment { stop_time: 20.0, step: 0.1, ..Experiment::DEFAULT };
    const SCHEME: Option<Scheme<Self, T>> = Some(Self::semi_implicit_euler);

    fn calculate(&mut self) {
        self.per_inertia = 1.0 / self.inertia;
        self.inner_steps_per_second =
            (1.0 / self.integration_step_s).max(self.friction / self.inertia);
    }

    fn check(&self) -> Result {
        let (angle, stop) = (self.initial_angle_deg.value(), self.max_angle_deg.value());
        ensure!(
            angle.abs() <= stop,
            "initial_angle_deg is {angle}, but must lie within the stops at ±{stop} (max_angle_deg)"
        );
        Ok(())
    }

    fn initial_state(&self) -> State<T> {
        State { angle_deg: self.initial_angle_deg, angular_vel_dps: self.initial_angular_vel_dps }
    }

    fn rates(&self, state: &State<T>, _time: T) -> State<T> {
        let State { angle_deg: angle, angular_vel_dps: rate } = *state;
        let acceleration = self.acceleration(self.effective_pwm_pct(), rate);
        let (overshoot, outward) = (angle.abs() - self.max_angle_deg, rate * angle > 0.0);
        if overshoot >= 0.0 && rate == 0.0 && acceleration * angle > 0.0 {
            return State { angle_deg: T::zero(), angular_vel_dps: T::zero() };
        }
        let angle_deg = if overshoot > 0.0 && outward { T::zero() } else { rate };
        State { angle_deg, angular_vel_dps: acceleration }
    }

    fn events(&mut self, state: &mut State<T>, when: &mut When<T>) {
        let stop = self.max_angle_deg;
        if when.rises(state.angle_deg.abs() - stop) {
            let angle_deg = state.angle_deg.clamp(-stop, stop);
            *state = State { angle_deg, angular_vel_dps: T::zero() };
        }
    }

    #[inline]
    fn outputs(&self, state: &State<T>, _time: T) -> Outputs<T> {
        let at_end_stop = state.angle_deg.abs() >= self.max_angle_deg;
        Outputs { effective_pwm_pct: self.effective_pwm_pct(), at_end_stop }
    }
}

fmu_runtime::export!(Rudder);
