//! A pendulum in x and y: constraints, which the state keeps however long the run.

use fmu_runtime::{Plant, Real, Variables};

/// A mass on a rod, let go from level.
#[derive(Variables)]
pub struct Pendulum<T = f64> {
    /// Length of the rod.
    #[parameter(unit = "m", start = 1.0, above = 0.0)]
    pub length: T,
}

/// The mass.
#[derive(Variables)]
pub struct State<T = f64> {
    /// Distance to the right of the pivot.
    #[output(unit = "m")]
    pub x: T,
    /// Height above the pivot.
    #[output(unit = "m")]
    pub y: T,
    /// Velocity, along x and y.
    #[output(unit = "m/s")]
    pub v: [T; 2],
}

impl<T: Real> Plant<T> for Pendulum<T> {
    type State = State<T>;
    type Outputs = ();

    fn initial_state(&self) -> State<T> {
        State { x: self.length, ..State::default() }
    }

    fn rates(&self, &State { x, y, v: [vx, vy] }: &State<T>, _time: T) -> State<T> {
        // The rod pulls with what turns the mass, and with the share of its weight along the rod.
        let pull = (vx * vx + vy * vy - 9.81 * y) / (x * x + y * y);
        State { x: vx, y: vy, v: [-pull * x, -pull * y - 9.81] }
    }

    /// The rod keeps its length, the mass moves across it, and no energy is lost.
    fn constraints(&self, &State { x, y, v: [vx, vy] }: &State<T>, _: T) -> impl Variables<T> {
        [x.hypot(y) - self.length, x * vx + y * vy, 0.5 * (vx * vx + vy * vy) + 9.81 * y]
    }
}

fmu_runtime::export!(Pendulum);
