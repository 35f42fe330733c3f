//! Plants that hold other plants.
//!
//! An author's struct holds each [`Part`]. The derive macro lists them in [`Assembly`], and
//! [`Flattened`] turns all of it into one ordinary plant, so that no floor above knows of parts.

mod assembly;
mod flattened;
mod joined;
mod part;
mod wiring;

pub use assembly::{AnyPart, Assembly, FlattenedOf};
pub use flattened::Flattened;
pub use part::{Part, WithParts};
pub use wiring::driven_settings;
