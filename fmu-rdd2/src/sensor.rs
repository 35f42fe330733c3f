//! Rotor vibration and the IMU's filter. Neither acts on the body.

use std::f64::consts::FRAC_1_SQRT_2;

use fmu_runtime::Real;
use nalgebra::{Vector3, Vector4};

use crate::airframe::{FORWARD, LEFT, signed, total};
use crate::{Inertial, Motion, Rdd2, Sensor};

impl<T: Real> Rdd2<T> {
    /// The rates of the body and the sensor, and what the IMU reports.
    #[inline(always)]
    pub(crate) fn motion_rates(&self, motion: &Motion<T>) -> (Motion<T>, Inertial<T>) {
        let (body, ideal) = self.body_rates(&motion.body);
        let raw = ideal + self.vibration(motion);
        (Motion { body, sensor: self.sensor_rates(motion, &raw) }, self.sensed(&motion.sensor, raw))
    }

    /// What the rotors add to the IMU's signals.
    #[inline(always)]
    pub(crate) fn vibration(&self, motion: &Motion<T>) -> Inertial<T> {
        if self.enable_vibration { self.rotor_tones(motion) } else { Inertial::default() }
    }

    /// Each `Vector4` has one lane for each rotor.
    #[inline(always)]
    fn rotor_tones(&self, motion: &Motion<T>) -> Inertial<T> {
        let (shape, phase) = (&self.vibration, motion.sensor.rotor_phase);
        let speed = motion.body.rotor_speed;
        let strength = self.derived.vibration_strength.component_mul(&speed.component_mul(&speed));
        let (sin_rotor, cos_rotor) = sin_cos(phase + shape.rotor_phase);
        let (sin_pass, cos_pass) = sin_cos(phase * self.blade_count);
        let [cos_shift, sin_shift] = &self.derived.blade_turn;
        let cos_blade = cos_pass.component_mul(cos_shift) - sin_pass.component_mul(sin_shift);
        let sin_blade = sin_pass.component_mul(cos_shift) + cos_pass.component_mul(sin_shift);
        let cos_tones = |blade_ratio: T| cos_rotor + cos_blade * blade_ratio;
        let sin_tones = |blade_ratio: T| sin_rotor + sin_blade * blade_ratio;

        // Each rotor shakes about the level axis across its arm, and about the vertical.
        let sum = |in_plane: Vector4<T>, axial: Vector4<T>| {
            let (in_plane, diagonal) = (in_plane.component_mul(&strength), T::from(FRAC_1_SQRT_2));
            Vector3::new(
                total(signed(LEFT, diagonal).component_mul(&in_plane)),
                total(signed(FORWARD, -diagonal).component_mul(&in_plane)),
                total(axial.component_mul(&strength)),
            )
        };
        let gyro = sum(
            cos_tones(shape.gyro_blade_ratio),
            sin_tones(shape.gyro_blade_ratio).component_mul(&shape.spin) * shape.gyro_axial_ratio,
        );
        let (ratio, [cos_lead, sin_lead]) = (shape.accel_blade_ratio, self.derived.force_turn);
        let accel = sum(
            cos_tones(ratio) * cos_lead - sin_tones(ratio) * sin_lead,
            (cos_rotor + cos_pass * ratio) * shape.accel_axial_ratio,
        );
        Inertial { gyro: gyro * self.gyro_vibration, accel: accel * self.accel_vibration }
    }

    /// What the IMU reports, given what reaches it.
    #[inline(always)]
    pub(crate) fn sensed(&self, sensor: &Sensor<T>, raw: Inertial<T>) -> Inertial<T> {
        if self.filter_active { Inertial { gyro: sensor.gyro, accel: sensor.accel } } else { raw }
    }

    #[inline(always)]
    fn sensor_rates(&self, motion: &Motion<T>, raw: &Inertial<T>) -> Sensor<T> {
        let (sensor, mut rates) = (&motion.sensor, Sensor::default());
        if self.enable_vibration {
            rates.rotor_phase = motion.body.rotor_speed;
        }
        if self.filter_active {
            let natural = self.filter_natural_frequency;
            let (stiffness, damping) = (natural.squared(), self.filter_damping * natural * 2.0);
            (rates.gyro, rates.accel) = (sensor.gyro_slope, sensor.accel_slope);
            rates.gyro_slope = (raw.gyro - sensor.gyro) * stiffness - sensor.gyro_slope * damping;
            rates.accel_slope =
                (raw.accel - sensor.accel) * stiffness - sensor.accel_slope * damping;
        }
        rates
    }
}

#[inline(always)]
pub fn sin_cos<T: Real>(angles: Vector4<T>) -> (Vector4<T>, Vector4<T>) {
    let (sines, cosines) = T::sines_and_cosines(angles.into());
    (sines.into(), cosines.into())
}
