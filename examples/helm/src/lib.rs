//! A heading controller, to connect to the rudder and the underwater vehicle in a system.

use fmu_runtime::{Plant, Real, Variables};

/// Two loops: the heading's error gives a rudder angle, and that angle's error gives a command.
#[derive(Variables)]
pub struct Helm<T = f64> {
    /// Heading to steer.
    #[input(unit = "deg")]
    pub course: T,
    /// Present heading.
    #[input(unit = "deg")]
    pub heading: T,
    /// Present rudder angle.
    #[input(unit = "deg")]
    pub angle: T,
    /// Rudder angle per error of the heading.
    #[tunable(start = 0.6)]
    pub heading_gain: T,
    /// Command per error of the rudder angle.
    #[tunable(unit = "%/deg", start = 20.0)]
    pub angle_gain: T,
    /// Largest rudder angle to ask for.
    #[parameter(unit = "deg", start = 20.0, min = 0.0)]
    pub largest_angle: T,
}

/// What goes to the rudder.
#[derive(Variables)]
pub struct Outputs<T = f64> {
    /// Pump command.
    #[output(unit = "%")]
    pub command: T,
}

impl<T: Real> Plant<T> for Helm<T> {
    type State = ();
    type Outputs = Outputs<T>;

    fn outputs(&self, _state: &(), _time: T) -> Outputs<T> {
        let wanted = (self.course - self.heading) * self.heading_gain;
        let error = wanted.clamp(-self.largest_angle, self.largest_angle) - self.angle;
        Outputs { command: (error * self.angle_gain).clamp(-100.0, 100.0) }
    }
}

fmu_runtime::export!(Helm);
