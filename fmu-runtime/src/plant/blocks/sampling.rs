//! Signals in steps of time, and of value.

use fmu_runtime_derive::Variables;

use crate::plant::equations::Plant;
use crate::plant::real::Real;
use crate::plant::when::When;

/// Samples its input at the start and once a period, and holds it.
#[derive(Debug, Variables)]
#[non_exhaustive]
pub struct SampleHold<T = f64> {
    /// Signal to sample.
    #[input]
    pub input: T,
    /// Time between samples.
    #[parameter(unit = "s", start = 0.01, above = 0.0)]
    pub period: T,
    /// Latest sample.
    #[local(discrete)]
    pub output: T,
}

impl<T: Real> Plant<T> for SampleHold<T> {
    type State = ();
    type Outputs = ();

    #[inline]
    fn events(&mut self, _: &mut (), when: &mut When<T>) {
        if when.starts() | when.every(self.period) {
            self.output = self.input;
        }
    }
}

/// The nearest whole multiple of `step`, as a converter or an encoder gives it.
#[inline]
pub fn quantized<T: Real>(value: T, step: T) -> T {
    (value / step).round() * step
}
