//! Decides which of a plant's events happen, and when the next timed one is due.
//!
//! A plant's `events` runs for three purposes. With every condition answered false, it lists the
//! conditions, or records their signals as switching functions. With some answered true, it acts.

mod entry;
mod flags;
mod identity;
mod instant;
mod pass;
mod records;
mod rounds;

pub use instant::Instant;
pub use rounds::Events;
