//! A cell whose open-circuit voltage comes from a table among the FMU's resources. The table's
//! numbers are made up, in the shape of a lithium-ion cell's.

use fmu_runtime::{Experiment, Plant, Real, Table, Variables, table};

static OPEN_CIRCUIT: Table = table!("cell.csv", "charge", "voltage");

/// The load and the cell's data.
#[derive(Variables)]
pub struct Battery<T = f64> {
    /// Current drawn.
    #[input(unit = "A", start = 2.0)]
    pub current: T,
    /// Charge when full.
    #[parameter(unit = "Ah", display_unit = "mAh", start = 2.5, above = 0.0)]
    pub capacity: T,
    /// Resistance that acts at once.
    #[parameter(unit = "Ohm", display_unit = "mOhm", start = 0.03, min = 0.0)]
    pub resistance: T,
    /// Resistance that builds up under load.
    #[parameter(unit = "Ohm", display_unit = "mOhm", start = 0.02, min = 0.0)]
    pub slow_resistance: T,
    /// How long that takes.
    #[parameter(unit = "s", start = 30.0, above = 0.0)]
    pub time_constant: T,
}

/// What the cell holds.
#[derive(Variables)]
pub struct State<T = f64> {
    /// Share of the capacity that is left.
    #[output(unit = "1", display_unit = "%", start = 0.95, min = 0.0, max = 1.0)]
    pub charge: T,
    /// Voltage lost in the slow resistance.
    #[local(unit = "V")]
    pub sag: T,
}

/// What the load sees.
#[derive(Variables)]
pub struct Outputs<T = f64> {
    /// Voltage at the terminals.
    #[output(unit = "V")]
    pub voltage: T,
}

impl<T: Real> Plant<T> for Battery<T> {
    type State = State<T>;
    type Outputs = Outputs<T>;

    const EXPERIMENT: Experiment = Experiment { stop_time: 3600.0, step: 10.0, tolerance: 1e-7 };

    fn rates(&self, state: &State<T>, _time: T) -> State<T> {
        State {
            charge: -self.current / (self.capacity * 3600.0),
            sag: (self.slow_resistance * self.current - state.sag) / self.time_constant,
        }
    }

    fn outputs(&self, state: &State<T>, _time: T) -> Outputs<T> {
        let loss = self.resistance * self.current + state.sag;
        Outputs { voltage: OPEN_CIRCUIT.linear(state.charge) - loss }
    }
}

fmu_runtime::export!(Battery);
