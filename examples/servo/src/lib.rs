//! A speed loop as it is built: a noisy sensor, a sampled PI controller, and a delay on the way to
//! the drive. The noise and the delay are blocks.

use fmu_runtime::blocks::{Delay, Noise};
use fmu_runtime::{Experiment, Part, Plant, Real, Variables, When};

/// The controller, and what lies between it and the motor.
#[derive(Variables)]
pub struct Servo<T: Real = f64> {
    /// Speed to keep.
    #[input(unit = "rad/s", display_unit = "rpm", start = 100.0)]
    pub target: T,
    /// Time between the controller's samples.
    #[parameter(unit = "s", start = 0.01, above = 0.0)]
    pub period: T,
    /// Proportional gain.
    #[tunable(start = 2.0)]
    pub kp: T,
    /// Integral gain.
    #[tunable(unit = "1/s", start = 8.0)]
    pub ki: T,
    /// Time constant of the motor.
    #[parameter(unit = "s", start = 0.25, above = 0.0)]
    pub lag: T,
    /// Integral of the measured error.
    #[local(discrete, unit = "rad")]
    pub integral: T,
    /// Speed that the controller asks of the drive.
    #[output(discrete, unit = "rad/s")]
    pub command: T,
    /// The sensor's error.
    #[part(start(deviation = 0.5))]
    pub noise: Part<Noise<T>>,
    /// The way from the controller to the drive.
    #[part(start(time = 0.025))]
    pub link: Part<Delay<T>>,
}

/// The motor.
#[derive(Variables)]
pub struct State<T = f64> {
    /// True speed.
    #[output(unit = "rad/s", display_unit = "rpm")]
    pub speed: T,
}

impl<T: Real> Plant<T> for Servo<T> {
    type State = State<T>;
    type Outputs = ();

    const EXPERIMENT: Experiment = Experiment { stop_time: 2.0, ..Experiment::DEFAULT };

    fn calculate(&mut self) {
        self.noise.period = self.period;
    }

    fn wire(&mut self, _state: &State<T>, _time: T) {
        self.link.input = self.command;
    }

    fn rates(&self, state: &State<T>, _time: T) -> State<T> {
        State { speed: (self.link.outputs().output - state.speed) / self.lag }
    }

    fn events(&mut self, state: &mut State<T>, when: &mut When<T>) {
        if when.every(self.period) {
            let error = self.target - (state.speed + self.noise.output);
            self.integral += error * self.period;
            self.command = self.kp * error + self.ki * self.integral;
        }
    }
}

fmu_runtime::export!(Servo);
