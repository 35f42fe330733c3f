//! The vehicle's signals as firmware wants them: in SI units, with north-east-down world axes and
//! forward-right-down body axes.

use std::f64::consts::FRAC_1_SQRT_2;

use nalgebra::{Quaternion, UnitQuaternion, Vector3};

/// Each of these two rotations also turns back the other way.
pub fn enu_from_ned() -> UnitQuaternion<f64> {
    UnitQuaternion::new_unchecked(Quaternion::new(0.0, -FRAC_1_SQRT_2, -FRAC_1_SQRT_2, 0.0))
}

pub fn flu_from_frd() -> UnitQuaternion<f64> {
    UnitQuaternion::new_unchecked(Quaternion::new(0.0, -1.0, 0.0, 0.0))
}

#[derive(Default)]
pub struct Reading<T> {
    pub value: T,
    pub is_valid: bool,
}

#[derive(Default)]
pub struct Fix {
    /// It changes with each new fix.
    pub time: f64,
    /// Latitude, longitude and altitude.
    pub place: [f64; 3],
    pub velocity: Vector3<f64>,
}

#[derive(Default)]
pub struct Sensed {
    pub time: f64,
    /// These four are the truth, for firmware that makes its own sensors from it.
    pub position: Vector3<f64>,
    pub place: [f64; 3],
    pub velocity: Vector3<f64>,
    pub attitude: UnitQuaternion<f64>,
    pub gyro: Reading<Vector3<f64>>,
    pub accel: Reading<Vector3<f64>>,
    pub field: Reading<Vector3<f64>>,
    /// Pressure and temperature.
    pub air: Reading<[f64; 2]>,
    pub gps: Reading<Fix>,
    /// Whether the magnetometer and the barometer hold each sample until the next.
    pub are_sampled: [bool; 2],
    /// Voltage and current.
    pub battery: Option<[f64; 2]>,
}
