//! The seam between the FMI state machine and a way of writing models, and the two such ways.

pub mod equations;
#[cfg(feature = "fmi-export")]
pub mod fmi_export;
#[cfg(feature = "audit")]
pub mod scripted;
mod seam;

pub use seam::{Abilities, Backend, Host, Interface, Origin, Outcome, Records, Update};
