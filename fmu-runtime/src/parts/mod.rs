//! Plants that hold other plants.
//!
//! An author's struct holds each [`Part`]. The derive macro lists them in [`Assembly`], and
//! [`Whole`] turns all of it into one ordinary plant, so that no floor above knows of parts.

mod assembly;
mod joined;
mod part;
mod whole;
mod wiring;

pub use assembly::{AnyPart, Assembly, Component, WholeOf};
pub use part::{Held, Part};
pub use whole::Whole;
pub use wiring::driven_settings;
