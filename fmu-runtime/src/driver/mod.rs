//! Takes a plant from one time to another: its start, its events, and the status of each step.
//!
//! [`Simulation`] and the FMU are two fronts to one [`Run`], and so give the same bits.

mod event_mode;
mod events;
mod exchange;
mod handover;
mod memory;
mod model;
mod run;
mod simulation;
mod system;
mod twins;
mod warning;

pub use exchange::{Exchange, INDICATORS};
pub use handover::Handover;
pub use model::Twinned;
pub use run::{Run, Scratch};
pub use simulation::Simulation;
pub use twins::{NoPlant, Twins};
pub use warning::Warning;
