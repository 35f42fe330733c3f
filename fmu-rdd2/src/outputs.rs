//! What the rig and the firmware read.

use fmu_runtime::Variables;
use nalgebra::{Matrix3, Vector3, Vector4};

use crate::Inertial;

/// The outputs, but for the rotor speeds, which are states.
#[derive(Debug, Variables)]
pub struct Outputs<T = f64> {
    /// The motion as it is.
    #[group]
    pub truth: Truth<T>,
    /// The motion as sensed.
    #[group]
    pub imu: Imu<T>,
    /// Mean over the last step.
    #[group(name = "imuMean", qualifies)]
    pub imu_mean: Inertial<T>,
    /// Vibration that reaches the gyroscope.
    #[output(name = "rotorVibrationAngularVelocityBodyFlu_rad_s", unit = "rad/s")]
    pub gyro_vibration: Vector3<T>,
    /// Vibration that reaches the accelerometer.
    #[output(name = "rotorVibrationSpecificForceBodyFlu_m_s2", unit = "m/s2")]
    pub accel_vibration: Vector3<T>,
}

/// The motion as it is, free of vibration and filtering.
#[derive(Debug, Variables)]
pub struct Truth<T = f64> {
    /// Always true.
    #[constant(start = true)]
    pub valid: bool,
    /// Time of this sample.
    #[output(name = "timestamp_s", unit = "s")]
    pub timestamp: T,
    /// Position.
    #[output(name = "positionWorldEnu_m", unit = "m")]
    pub position: Vector3<T>,
    /// Velocity.
    #[output(name = "velocityWorldEnu_m_s", unit = "m/s")]
    pub velocity: Vector3<T>,
    /// Acceleration; 0 at rest.
    #[output(name = "accelerationWorldEnu_m_s2", unit = "m/s2")]
    pub acceleration: Vector3<T>,
    /// Attitude, body to world, as (w, x, y, z).
    #[output(name = "quaternionWorldBody")]
    pub quaternion: Vector4<T>,
    /// Rotation from body to world.
    #[output(name = "rotationWorldBody")]
    pub rotation: Matrix3<T>,
    /// Roll, pitch and yaw.
    #[output(name = "eulerRpy_rad", unit = "rad")]
    pub euler: Vector3<T>,
    /// Angular velocity in the body frame.
    #[output(name = "angularVelocityBodyFlu_rad_s", unit = "rad/s")]
    pub body_rate: Vector3<T>,
    /// Angular velocity in the world frame.
    #[output(name = "angularVelocityWorldEnu_rad_s", unit = "rad/s")]
    pub world_rate: Vector3<T>,
}

/// A raw IMU sample, in the firmware's message that also carries preintegrated ones.
#[derive(Debug, Variables)]
pub struct Imu<T = f64> {
    /// Always true.
    #[constant(start = true)]
    pub valid: bool,
    /// Always true: each step makes a new sample.
    #[constant(start = true)]
    pub fresh: bool,
    /// Time of this sample.
    #[output(name = "timestamp_s", unit = "s")]
    pub timestamp: T,
    /// At the end of the step.
    #[group(flatten)]
    pub sensed: Inertial<T>,
    /// Preintegrated rotation; unused in a raw sample.
    #[constant(name = "deltaQuaternionBodyFlu", start = [1.0, 0.0, 0.0, 0.0])]
    pub delta_quaternion: Vector4<T>,
    /// Span of preintegration; unused in a raw sample.
    #[constant(name = "integrationTime_s", unit = "s")]
    pub integration_time: T,
    /// Preintegrated angle; unused in a raw sample.
    #[constant(name = "deltaAngleBodyFlu_rad", unit = "rad")]
    pub delta_angle: Vector3<T>,
    /// Preintegrated velocity; unused in a raw sample.
    #[constant(name = "deltaVelocityBodyFlu_m_s", unit = "m/s")]
    pub delta_velocity: Vector3<T>,
    /// Preintegrated position; unused in a raw sample.
    #[constant(name = "deltaPositionBodyFlu_m", unit = "m")]
    pub delta_position: Vector3<T>,
    /// Assumed gyroscope bias; unused in a raw sample.
    #[constant(name = "gyroscopeBiasLinearizationBodyFlu_rad_s", unit = "rad/s")]
    pub gyro_bias: Vector3<T>,
    /// Assumed accelerometer bias; unused in a raw sample.
    #[constant(name = "accelerometerBiasLinearizationBodyFlu_m_s2", unit = "m/s2")]
    pub accel_bias: Vector3<T>,
    /// Rotation per gyroscope bias; unused in a raw sample.
    #[constant(name = "deltaRotationGyroscopeBiasJacobian_s", unit = "s")]
    pub rotation_by_gyro_bias: Matrix3<T>,
    /// Velocity per gyroscope bias; unused in a raw sample.
    #[constant(name = "deltaVelocityGyroscopeBiasJacobian_m", unit = "m")]
    pub velocity_by_gyro_bias: Matrix3<T>,
    /// Velocity per accelerometer bias; unused in a raw sample.
    #[constant(name = "deltaVelocityAccelerometerBiasJacobian_s", unit = "s")]
    pub velocity_by_accel_bias: Matrix3<T>,
    /// Position per gyroscope bias; unused in a raw sample.
    #[constant(name = "deltaPositionGyroscopeBiasJacobian_m_s", unit = "m.s")]
    pub position_by_gyro_bias: Matrix3<T>,
    /// Position per accelerometer bias; unused in a raw sample.
    #[constant(name = "deltaPositionAccelerometerBiasJacobian_s2", unit = "s2")]
    pub position_by_accel_bias: Matrix3<T>,
}
