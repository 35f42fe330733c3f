//! The plant of CogniPilot's RDD2 quadrotor: airframe, legs, rotor vibration and IMU.
//!
//! Flight firmware is tested against it, so names, rotor order and signs are an interface. World
//! axes are east, north, up; body axes are forward, left, up. Rotors count clockwise from the
//! front right.
#![forbid(unsafe_code)]

mod airframe;
mod attitude;
mod outputs;
mod parameters;
mod plant;
mod sensor;
mod state;

pub use outputs::{Imu, Outputs, Truth};
pub use parameters::{Airframe, Derived, Disturbance, Initial, Rdd2, RotorGeometry, Vibration};
pub use state::{Body, Inertial, Motion, Sensor, State};

fmu_runtime::export!(Rdd2);
