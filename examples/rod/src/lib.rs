//! Heat that spreads along a rod. It is large and stiff, and needs nothing special for either: the
//! solver finds that each slice touches only its neighbours.

use fmu_runtime::{Experiment, Plant, Real, Variables};

/// How many slices the rod is cut into.
pub const SLICES: usize = 1000;

/// The left end and the material. The right end stays at the surroundings' temperature.
#[derive(Variables)]
pub struct Rod<T = f64> {
    /// Rise in temperature at the left end.
    #[input(unit = "K", start = 100.0)]
    pub left: T,
    /// Thermal diffusivity.
    #[parameter(unit = "m2/s", display_unit = "mm2/s", start = 1e-4, above = 0.0)]
    pub diffusivity: T,
    /// Length.
    #[parameter(unit = "m", start = 1.0, above = 0.0)]
    pub length: T,
}

/// The slices, from left to right.
#[derive(Variables)]
pub struct State<T = f64> {
    /// Rise in temperature.
    #[output(unit = "K", nominal = 100.0)]
    pub rise: [T; SLICES],
}

impl<T: Real> Plant<T> for Rod<T> {
    type State = State<T>;
    type Outputs = ();

    const EXPERIMENT: Experiment = Experiment { stop_time: 3000.0, step: 10.0, tolerance: 1e-7 };

    fn rates(&self, State { rise }: &State<T>, _time: T) -> State<T> {
        let exchange = self.diffusivity / (self.length / (SLICES + 1) as f64).squared();
        let rate = |slice: usize| {
            let before = if slice == 0 { self.left } else { rise[slice - 1] };
            let after = if slice + 1 == SLICES { T::zero() } else { rise[slice + 1] };
            exchange * (before - rise[slice] * 2.0 + after)
        };
        State { rise: std::array::from_fn(rate) }
    }
}

fmu_runtime::export!(Rod);
