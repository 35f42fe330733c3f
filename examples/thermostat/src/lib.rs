//! A room with a heater that a thermostat switches: discrete variables, which hold between events.

use fmu_runtime::{Experiment, Plant, Real, Variables, When};

/// The settings, and what the thermostat remembers.
#[derive(Variables)]
pub struct Thermostat<T = f64> {
    /// Temperature to keep.
    #[input(unit = "K", start = 293.0)]
    pub set_point: T,
    /// Temperature outside.
    #[input(unit = "K", start = 280.0)]
    pub outside: T,
    /// How far the room may stray from the set point before the heater switches.
    #[parameter(unit = "K", start = 1.0, above = 0.0)]
    pub band: T,
    /// How far above the outside the heater would hold the room.
    #[parameter(unit = "K", start = 30.0, min = 0.0)]
    pub lift: T,
    /// Time constant of the room.
    #[parameter(unit = "s", start = 600.0, above = 0.0)]
    pub time_constant: T,
    /// Whether the heater is on.
    #[output(discrete)]
    pub heating: bool,
    /// How often the heater has come on.
    #[output(discrete)]
    pub starts: T,
}

/// The room.
#[derive(Variables)]
pub struct State<T = f64> {
    /// Temperature of the room.
    #[output(unit = "K", start = 290.0, min = 0.0)]
    pub temperature: T,
}

impl<T: Real> Plant<T> for Thermostat<T> {
    type State = State<T>;
    type Outputs = ();

    const EXPERIMENT: Experiment = Experiment { stop_time: 900.0, step: 1.0, tolerance: 1e-9 };

    fn rates(&self, state: &State<T>, _time: T) -> State<T> {
        let heated_to = if self.heating { self.outside + self.lift } else { self.outside };
        State { temperature: (heated_to - state.temperature) / self.time_constant }
    }

    fn events(&mut self, state: &mut State<T>, when: &mut When<T>) {
        let excess = state.temperature - self.set_point;
        if when.starts() {
            self.heating = excess < 0.0;
        }
        if when.holds(excess < -self.band) {
            self.heating = true;
        }
        if when.holds(excess > self.band) {
            self.heating = false;
        }
        if when.becomes(self.heating) {
            self.starts += 1.0;
        }
    }
}

fmu_runtime::export!(Thermostat);
