//! A DC motor whose current settles in a microsecond, and whose speed takes half a second. Such a
//! plant is stiff. It needs nothing special, as the solver turns implicit by itself.

use fmu_runtime::{Experiment, Plant, Real, Variables};

/// The supply, the load and the motor's data.
#[derive(Variables)]
pub struct Motor<T = f64> {
    /// Voltage at the terminals.
    #[input(unit = "V", start = 12.0)]
    pub voltage: T,
    /// Torque of the load.
    #[input(unit = "N.m")]
    pub load: T,
    /// Resistance of the winding.
    #[parameter(unit = "Ohm", start = 1.0, above = 0.0)]
    pub resistance: T,
    /// Inductance of the winding.
    #[parameter(unit = "H", start = 1e-6, above = 0.0)]
    pub inductance: T,
    /// Torque per current, which is also induced voltage per speed.
    #[parameter(unit = "N.m/A", start = 0.05)]
    pub motor_constant: T,
    /// Moment of inertia of the rotor.
    #[parameter(unit = "kg.m2", start = 1e-3, above = 0.0)]
    pub inertia: T,
    /// Friction torque per speed.
    #[parameter(unit = "N.m.s/rad", start = 1e-4, min = 0.0)]
    pub friction: T,
}

/// The winding and the rotor.
#[derive(Variables)]
pub struct State<T = f64> {
    /// Current in the winding.
    #[output(unit = "A")]
    pub current: T,
    /// Speed of the rotor.
    #[output(unit = "rad/s")]
    pub speed: T,
}

impl<T: Real> Plant<T> for Motor<T> {
    type State = State<T>;
    type Outputs = ();

    const EXPERIMENT: Experiment = Experiment { stop_time: 2.0, ..Experiment::DEFAULT };

    fn rates(&self, &State { current, speed }: &State<T>, _time: T) -> State<T> {
        let drop = self.resistance * current + self.motor_constant * speed;
        let torque = self.motor_constant * current - self.friction * speed - self.load;
        State { current: (self.voltage - drop) / self.inductance, speed: torque / self.inertia }
    }
}

fmu_runtime::export!(Motor);
