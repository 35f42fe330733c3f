//! One FMU instance in safe Rust: everything between the C boundary and a model.

mod access;
mod batch;
mod derivatives;
mod exchange;
mod index;
#[cfg(feature = "audit")]
mod inspection;
mod lifecycle;
mod mode;
mod rollback;
mod saved_state;
mod snapshots;
mod stepping;

pub use access::deliver;
pub use lifecycle::Instance;
pub use mode::{Call, Mode};
pub use saved_state::SavedState;
#[cfg(feature = "audit")]
pub use stepping::clock_slack;
