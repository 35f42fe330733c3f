//! A half-wave rectifier: an equation that is solved in place.

use fmu_runtime::{Experiment, Plant, Real, Variables, solve};

/// A 50 Hz source behind a resistance and a diode, into 100 µF beside 1 kΩ.
#[derive(Variables)]
pub struct Rectifier<T = f64> {
    /// Peak voltage of the source.
    #[parameter(unit = "V", start = 10.0)]
    pub amplitude: T,
    /// Resistance before the diode.
    #[parameter(unit = "Ohm", start = 10.0, above = 0.0)]
    pub resistance: T,
}

/// The capacitor.
#[derive(Variables)]
pub struct State<T = f64> {
    /// Voltage over the capacitor.
    #[output(unit = "V", start = 0.0)]
    pub vc: T,
}

impl<T: Real> Plant<T> for Rectifier<T> {
    type State = State<T>;
    type Outputs = ();

    const EXPERIMENT: Experiment = Experiment { stop_time: 0.1, step: 2e-4, tolerance: 1e-8 };

    fn rates(&self, &State { vc }: &State<T>, time: T) -> State<T> {
        let source = self.amplitude * (std::f64::consts::TAU * 50.0 * time).sin();
        let diode = |vd: T| 1e-12 * (vd / 0.02585).exp_m1();
        let vd = solve(T::zero(), |vd| self.resistance * diode(vd) + vd + vc - source);
        State { vc: (diode(vd) - vc / 1e3) / 100e-6 }
    }
}

fmu_runtime::export!(Rectifier);
