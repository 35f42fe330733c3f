//! One interface over FMI 2 and 3, Co-Simulation and Model Exchange.

pub mod api;
pub mod archive;
pub mod assembly;
mod assignment;
pub mod catalog;
pub mod copies;
#[cfg(feature = "full")]
mod derivatives;
pub mod equations;
pub mod fmu;
pub mod instance;
mod integrator;
pub mod link;
pub mod log;
mod names;
mod printf;
pub mod selection;
pub mod state;
pub mod stepping;
#[cfg_attr(not(feature = "full"), path = "no_solver.rs")]
mod stiff;
mod values;

pub use assignment::Given;
