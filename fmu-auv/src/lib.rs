//! A 1 m torpedo-shaped survey robot with a propeller, two fins and a ballast tank.
//!
//! The model and its constants are those of Corentin Chauvin-Hameau's marine-farm-cpp (2019).
//! World z points down; body axes are forward, right, down.
#![forbid(unsafe_code)]

mod dynamics;
mod linear;
mod planning;
mod variables;

pub use linear::LinearModel;
pub use planning::LARGEST_AID;
pub use variables::{Auv, Inputs, Limits, Outputs, State};

fmu_runtime::export!(Auv);
