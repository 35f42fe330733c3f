//! Battery cells in parallel: an array of parts, and a loop among them that an algebraic unknown closes.

use fmu_runtime::{Part, Plant, Real, Variables};

/// A source behind a resistance.
#[derive(Variables)]
pub struct Cell<T = f64> {
    /// Voltage at the terminals.
    #[input(unit = "V")]
    pub voltage: T,
    /// Charge when full.
    #[parameter(unit = "Ah", start = 50.0, above = 0.0)]
    pub capacity: T,
    /// Internal resistance.
    #[parameter(unit = "Ohm", start = 0.002, above = 0.0)]
    pub resistance: T,
}

/// A cell's state.
#[derive(Variables)]
pub struct Charge<T = f64> {
    /// State of charge.
    #[output(start = 0.8, min = 0.0, max = 1.0)]
    pub soc: T,
}

/// A cell's outputs.
#[derive(Variables)]
pub struct Flow<T = f64> {
    /// Current out of the cell.
    #[output(unit = "A")]
    pub current: T,
}

impl<T: Real> Plant<T> for Cell<T> {
    type State = Charge<T>;
    type Outputs = Flow<T>;

    fn rates(&self, state: &Charge<T>, time: T) -> Charge<T> {
        Charge { soc: -self.outputs(state, time).current / (3600.0 * self.capacity) }
    }

    fn outputs(&self, state: &Charge<T>, _time: T) -> Flow<T> {
        Flow { current: (3.0 + 1.2 * state.soc - self.voltage) / self.resistance }
    }
}

/// `N` cells on one pair of busbars.
#[derive(Variables)]
pub struct Pack<T: Real = f64, const N: usize = 12> {
    /// Current that the load draws.
    #[input(unit = "A", start = 20.0)]
    pub load: T,
    /// Voltage between the busbars.
    #[algebraic(output, unit = "V")]
    pub voltage: T,
    /// The cells.
    #[part]
    pub cell: [Part<Cell<T>>; N],
}

impl<T: Real, const N: usize> Plant<T> for Pack<T, N> {
    type State = ();
    type Outputs = ();

    fn wire(&mut self, _state: &(), _time: T) {
        self.cell.iter_mut().for_each(|cell| cell.voltage = self.voltage);
    }

    fn residuals(&self, _state: &(), _time: T) -> impl Variables<T> {
        self.cell.iter().map(|cell| cell.outputs().current).sum::<T>() - self.load
    }
}

fmu_runtime::export!(Pack<12>);
