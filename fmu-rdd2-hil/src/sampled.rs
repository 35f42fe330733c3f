//! The barometer and the magnetometer, which hold each sample until the next.

use fmu_runtime::{Real, Variables};
use nalgebra::Vector3;

use crate::Faults;

/// The troposphere of the International Standard Atmosphere.
const SEA_LEVEL_PRESSURE: f64 = 101_325.0;
const SEA_LEVEL_TEMPERATURE: f64 = 288.15;
const LAPSE_RATE: f64 = 0.0065;
const PRESSURE_EXPONENT: f64 = 5.255_88;
const COLDEST: f64 = 1.0;

#[derive(Variables)]
pub struct Barometer<T = f64> {
    /// Standard deviation of a sample.
    #[tunable(name = "noise_Pa", unit = "Pa", start = 1.0, min = 0.0)]
    noise: T,
    /// How it goes wrong.
    #[group(flatten)]
    pub faults: Faults<T>,
    /// Sensed pressure of the standard atmosphere.
    #[output(discrete, name = "pressure_Pa", unit = "Pa")]
    pressure: T,
    /// Temperature of the air.
    #[output(discrete, name = "temperature_K", unit = "K")]
    temperature: T,
    /// 1 if the barometer works, and else 0.
    #[output(discrete)]
    valid: T,
}

impl<T: Real> Barometer<T> {
    pub fn sample(&mut self, altitude: T, seed: T, sample: T) {
        if self.faults.fails() {
            (self.pressure, self.temperature) = (T::zero(), T::zero());
        } else if !(self.faults.sticks() && self.valid > 0.5) {
            self.temperature = (SEA_LEVEL_TEMPERATURE - altitude * LAPSE_RATE).max(COLDEST);
            let fraction =
                ((self.temperature / SEA_LEVEL_TEMPERATURE).ln() * PRESSURE_EXPONENT).exp();
            self.pressure =
                fraction * SEA_LEVEL_PRESSURE + self.faults.noise(seed, 0, sample).x * self.noise;
        }
        self.valid = self.faults.validity();
    }
}

#[derive(Variables)]
pub struct Magnetometer<T = f64> {
    /// Standard deviation of a sample on each axis.
    #[tunable(name = "noise_uT", unit = "uT", start = 0.04, min = 0.0)]
    noise: T,
    /// How it goes wrong.
    #[group(flatten)]
    pub faults: Faults<T>,
    /// Sensed field.
    #[output(discrete, name = "fieldBodyFlu_uT", unit = "uT")]
    field: Vector3<T>,
    /// 1 if the magnetometer works, and else 0.
    #[output(discrete)]
    valid: T,
}

impl<T: Real> Magnetometer<T> {
    pub fn sample(&mut self, field: Vector3<T>, seed: T, sample: T) {
        if self.faults.fails() {
            self.field = Vector3::zeros();
        } else if !(self.faults.sticks() && self.valid > 0.5) {
            self.field = field + self.faults.noise(seed, 0, sample) * self.noise;
        }
        self.valid = self.faults.validity();
    }
}
