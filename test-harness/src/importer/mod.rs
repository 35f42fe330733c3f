//! One interface over FMI 2 and 3, Co-Simulation, Model Exchange and systems.

pub mod api;
pub mod archive;
pub mod assignment;
mod calls;
pub mod catalog;
mod co_simulation;
#[cfg(feature = "full")]
mod compilation;
#[cfg(feature = "full")]
mod derivatives;
pub mod engine;
mod engines;
pub mod fmu;
pub mod instance;
mod libraries;
pub mod link;
pub mod log;
#[cfg(feature = "full")]
mod model_exchange;
mod names;
mod platform;
mod printf;
#[cfg(feature = "full")]
#[cfg_attr(not(target_os = "linux"), path = "pristine_elsewhere.rs")]
pub mod pristine;
pub mod reporter;
pub mod selection;
pub mod state;
mod stepping;
mod values;
pub mod whereabouts;
