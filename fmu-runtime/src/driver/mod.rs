//! Takes a plant from one time to another: its start, its events, and the status of each step.
//!
//! [`Simulation`] and the FMU both step through [`Run`], and so give the same bits.

mod bounds;
mod constraints;
mod derivatives;
mod early_return;
mod event_mode;
mod events;
mod exchange;
mod records;
mod run;
mod simulation;
mod sizes;
mod start;
mod system;
mod warning;

pub use early_return::EventHandling;
pub use exchange::{Exchange, INDICATORS, Point};
pub use run::{Run, Scratch};
pub use simulation::Simulation;
pub use warning::Warning;
