//! Gaussian noise that follows from a seed, a block's name and the time alone. So it is the same at
//! any communication step, on any platform and after any rollback.

use std::f64::consts::TAU;

use fmu_runtime_derive::Variables;

use crate::plant::equations::Plant;
use crate::plant::hash::scrambled;
use crate::plant::real::Real;
use crate::plant::when::When;

/// White noise: a new, independent value each period, held in between.
#[derive(Debug, Variables)]
#[non_exhaustive]
pub struct Noise<T = f64> {
    /// Standard deviation.
    #[tunable(start = 1.0, min = 0.0)]
    pub deviation: T,
    /// Time between new values.
    #[parameter(unit = "s", start = 0.01, above = 0.0)]
    pub period: T,
    /// Picks the sequence.
    #[parameter(start = 1.0, whole, min = 0.0, max = 9e15)]
    pub seed: T,
    /// Present value.
    #[local(discrete)]
    pub output: T,
    /// Hash of its full name, which keeps blocks with one seed independent.
    #[internal]
    name_hash: T,
}

impl<T: Real> Plant<T> for Noise<T> {
    type State = ();
    type Outputs = ();

    fn set_name_hash(&mut self, hash: u32) {
        self.name_hash = f64::from(hash).into();
    }

    #[inline]
    fn events(&mut self, _: &mut (), when: &mut When<T>) {
        if when.starts() | when.every(self.period) {
            self.output = self.deviation
                * draw_for_period(self.seed, self.name_hash, when.time() / self.period);
        }
    }
}

/// The sum of white noise, as a sensor's bias drifts. It moves once a period.
#[derive(Debug, Variables)]
#[non_exhaustive]
pub struct RandomWalk<T = f64> {
    /// Standard deviation after one second; it grows with the root of the time.
    #[tunable(start = 1.0, min = 0.0)]
    pub deviation: T,
    /// Time between moves.
    #[parameter(unit = "s", start = 0.01, above = 0.0)]
    pub period: T,
    /// Picks the sequence.
    #[parameter(start = 1.0, whole, min = 0.0, max = 9e15)]
    pub seed: T,
    /// Present value.
    #[local(discrete)]
    pub output: T,
    /// Hash of its full name, which keeps blocks with one seed independent.
    #[internal]
    name_hash: T,
}

impl<T: Real> Plant<T> for RandomWalk<T> {
    type State = ();
    type Outputs = ();

    fn set_name_hash(&mut self, hash: u32) {
        self.name_hash = f64::from(hash).into();
    }

    #[inline]
    fn events(&mut self, _: &mut (), when: &mut When<T>) {
        if when.every(self.period) & !when.starts() {
            let draw = draw_for_period(self.seed, self.name_hash, when.time() / self.period);
            self.output += self.deviation * self.period.sqrt() * draw;
        }
    }
}

/// The random value for the period that begins now.
fn draw_for_period<T: Real>(seed: T, name_hash: T, periods: T) -> f64 {
    // A tick may come a rounding error early.
    let tick = Real::floor(periods.number() + 1e-3) as i64 as u64;
    gaussian([seed.number() as u64, name_hash.number() as u64, tick])
}

/// A standard normal value that follows from its keys alone, such as a seed, a channel and the number
/// of a sample. Other keys give an independent one.
pub fn gaussian(keys: [u64; 3]) -> f64 {
    // The Box-Muller transform.
    let first = keys.into_iter().fold(0, |hash, key| scrambled(hash ^ key));
    let [size, turn] =
        [first, scrambled(first)].map(|bits| ((bits >> 12) as f64 + 0.5) * f64::EPSILON);
    (-2.0 * Real::ln(size)).sqrt() * Real::cos(TAU * turn)
}
