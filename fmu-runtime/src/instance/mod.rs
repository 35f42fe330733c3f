//! One FMU instance in safe Rust: everything between the C boundary and a model.
//!
//! An [`Instance`] holds FMI's state machine. It reaches the model through a
//! [`Backend`](backend::Backend): [`equations`] for a `Plant`, or `fmi_export` for a model of that crate.

mod access;
pub mod backend;
mod batch;
pub mod catalog;
mod derivatives;
pub mod equations;
mod exchange;
pub mod export;
#[cfg(feature = "fmi-export")]
pub mod fmi_export;
mod index;
#[cfg(feature = "audit")]
mod inspection;
mod lifecycle;
pub mod log;
mod mode;
mod rollback;
mod saved_state;
mod snapshots;
mod stepping;

pub use access::deliver;
pub use lifecycle::{Create, Instance};
pub use mode::{Call, Mode};
pub use saved_state::SavedState;
#[cfg(feature = "audit")]
pub use stepping::clock_slack;
