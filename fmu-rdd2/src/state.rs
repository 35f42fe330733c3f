//! What is integrated.

use fmu_runtime::{Real, Variables};
use nalgebra::{Vector3, Vector4};

/// The whole state.
#[derive(Debug, Variables)]
pub struct State<T = f64> {
    /// What has equations of motion.
    #[group(flatten)]
    pub motion: Motion<T>,
    /// Integral of the sensed angular velocity over the last step.
    #[internal(nominal = 1.0)]
    pub(crate) swept_angle: Vector3<T>,
    /// Integral of the sensed specific force over the last step.
    #[internal(nominal = 1.0)]
    pub(crate) gained_velocity: Vector3<T>,
    /// Length of the last step; 0 before the first.
    #[internal(nominal = 1.0)]
    pub(crate) last_step: T,
}

/// The states that have equations of motion.
#[derive(Debug, Variables)]
pub struct Motion<T = f64> {
    /// What always moves.
    #[group(flatten)]
    pub body: Body<T>,
    /// What moves only with vibration or the filter on.
    #[group(name = "state")]
    pub sensor: Sensor<T>,
}

/// The rigid body and the rotors.
#[derive(Debug, Variables)]
pub struct Body<T = f64> {
    /// Rotor speeds.
    #[output(name = "motorOmega_rad_s", unit = "rad/s", nominal = 2000.0)]
    pub rotor_speed: Vector4<T>,
    /// Attitude, body to world, as (w, x, y, z).
    #[local(name = "state.quaternionWorldBody", nominal = 1.0)]
    pub attitude: Vector4<T>,
    /// Position in the world frame.
    #[local(name = "state.positionWorldEnu_m", unit = "m", nominal = 1.0)]
    pub position: Vector3<T>,
    /// Velocity in the body frame.
    #[local(name = "state.velocityBodyFlu_m_s", unit = "m/s", nominal = 1.0)]
    pub velocity: Vector3<T>,
    /// Body rate.
    #[local(name = "state.angularVelocityBodyFlu_rad_s", unit = "rad/s", nominal = 4.0)]
    pub body_rate: Vector3<T>,
}

/// The rotor phases and the IMU filter.
///
/// The filter forgets its errors within milliseconds, so its nominal values are those of a
/// sensor's range, and the solver spends no steps on digits that no IMU has.
#[derive(Debug, Variables)]
pub struct Sensor<T = f64> {
    /// Angle of each rotor, less whole turns.
    #[local(name = "rotorPhase_rad", unit = "rad", nominal = 1.0)]
    pub rotor_phase: Vector4<T>,
    /// Filtered angular velocity.
    #[local(name = "filteredGyro_rad_s", unit = "rad/s", nominal = 100.0)]
    pub gyro: Vector3<T>,
    /// Filtered specific force.
    #[local(name = "filteredAccel_m_s2", unit = "m/s2", nominal = 300.0)]
    pub accel: Vector3<T>,
    /// Slope of the filtered angular velocity.
    #[local(name = "filteredGyroSlope_rad_s2", unit = "rad/s2", nominal = 1.2e5)]
    pub gyro_slope: Vector3<T>,
    /// Slope of the filtered specific force.
    #[local(name = "filteredAccelSlope_m_s3", unit = "m/s3", nominal = 4e5)]
    pub accel_slope: Vector3<T>,
}

/// The two vectors that an IMU measures, in the body frame.
#[derive(Debug, Variables)]
pub struct Inertial<T = f64> {
    /// Angular velocity.
    #[output(name = "angularVelocityBodyFlu_rad_s", unit = "rad/s")]
    pub gyro: Vector3<T>,
    /// Specific force; (0, 0, g) at rest.
    #[output(name = "specificForceBodyFlu_m_s2", unit = "m/s2")]
    pub accel: Vector3<T>,
}

impl<T: Real> State<T> {
    /// The mean of what the IMU sensed over the last step, if there was one.
    #[inline(always)]
    pub(crate) fn mean(&self) -> Option<Inertial<T>> {
        if self.last_step <= 0.0 {
            return None;
        }
        let per_second = T::one() / self.last_step;
        Some(Inertial {
            gyro: self.swept_angle * per_second,
            accel: self.gained_velocity * per_second,
        })
    }
}

impl<T: Real> std::ops::Add for Inertial<T> {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self { gyro: self.gyro + other.gyro, accel: self.accel + other.accel }
    }
}
