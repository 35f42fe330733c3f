//! The rudder of the AR-Autopilot simulator, written the `fmi-export` way. Only the last line
//! differs from an ordinary `fmi-export` model.

use fmi::fmi3::{Fmi3Error, Fmi3Res};
use fmi_export::FmuModel;
use fmi_export::fmi3::{CSDoStepResult, Context, DefaultLoggingCategory, UserModel};

#[derive(FmuModel, Clone, Default)]
#[model(co_simulation = true, model_exchange = false, user_model = false)]
struct Rudder {
    /// Pump command in percent
    #[variable(causality = Input, start = 0.0)]
    pwm_pct: f64,
    /// Rudder angle in degrees
    #[variable(causality = Output, start = 0.0, initial = Exact)]
    angle_deg: f64,
    /// Rudder rate in degrees per second
    #[variable(causality = Output, start = 0.0, initial = Exact)]
    angular_vel_dps: f64,
    /// Whether the rudder touches a stop
    #[variable(causality = Output, variability = Discrete, initial = Calculated)]
    at_end_stop: bool,
    /// Angle of the end stops in degrees
    #[variable(causality = Parameter, variability = Fixed, start = 35.0)]
    max_angle_deg: f64,
    /// Scaled inertia
    #[variable(causality = Parameter, variability = Fixed, start = 1.0)]
    inertia: f64,
    /// Scaled viscous friction
    #[variable(causality = Parameter, variability = Tunable, start = 4.0)]
    friction: f64,
    /// Scaled torque per percent of command
    #[variable(causality = Parameter, variability = Tunable, start = 0.2)]
    actuator_gain: f64,
    /// Commands up to this size do nothing
    #[variable(causality = Parameter, variability = Tunable, start = 7.0)]
    deadband_pct: f64,
    /// Larger commands are raised to at least this size
    #[variable(causality = Parameter, variability = Tunable, start = 12.0)]
    min_useful_pwm_pct: f64,
    /// Multiplies starboard commands and divides port ones
    #[variable(causality = Parameter, variability = Tunable, start = 1.0)]
    asymmetry_stbd_over_port: f64,
    /// Scaled load
    #[variable(causality = Parameter, variability = Tunable, start = 0.0)]
    external_torque: f64,
    /// Longest inner step in seconds
    #[variable(causality = Parameter, variability = Fixed, start = 0.001)]
    integration_step_s: f64,
}

impl Rudder {
    fn torque(&self) -> f64 {
        let (size, asymmetry) = (self.pwm_pct.abs().min(100.0), self.asymmetry_stbd_over_port);
        let effective = match size.max(self.min_useful_pwm_pct) {
            _ if size <= self.deadband_pct => 0.0,
            useful if self.pwm_pct > 0.0 => useful * asymmetry,
            useful if asymmetry == 0.0 => -useful,
            useful => -useful / asymmetry,
        };
        self.actuator_gain * effective + self.external_torque
    }
}

impl UserModel for Rudder {
    type LoggingCategory = DefaultLoggingCategory;

    fn calculate_values(&mut self, _: &dyn Context<Self>) -> Result<Fmi3Res, Fmi3Error> {
        self.at_end_stop = self.angle_deg.abs() >= self.max_angle_deg;
        Ok(Fmi3Res::OK)
    }

    fn do_step(
        &mut self,
        context: &mut dyn Context<Self>,
        time: f64,
        step: f64,
        _: bool,
    ) -> Result<CSDoStepResult, Fmi3Error> {
        assert!(self.inertia > 0.0, "inertia must be above 0");
        let needed = (step / self.integration_step_s).max(step * self.friction / self.inertia);
        let count = (needed - 1e-5) as u32 + 1;
        let (dt, torque, stop) = (step / f64::from(count), self.torque(), self.max_angle_deg);
        for _ in 0..count {
            let rate = self.angular_vel_dps;
            self.angular_vel_dps += dt * (torque - self.friction * rate) / self.inertia;
            self.angle_deg += dt * self.angular_vel_dps;
            if self.angle_deg.abs() > stop {
                self.angle_deg = stop.copysign(self.angle_deg);
                if self.angular_vel_dps * self.angle_deg > 0.0 {
                    self.angular_vel_dps = 0.0;
                }
            }
        }
        context.set_time(time + step);
        Ok(CSDoStepResult::completed(time + step))
    }
}

#[cfg(feature = "stock")]
fmi_export::export_fmu!(Rudder);
#[cfg(not(feature = "stock"))]
fmu_runtime::export_fmu!(Rudder);
