//! Plants that hold other plants.
//!
//! An author's struct holds each [`Part`]. The derive macro lists them in [`Assembly`], and
//! [`Flattened`] turns all of it into one ordinary plant, so that no floor above knows of parts.

mod algebraic;
mod arrays;
mod assembly;
mod flattened;
mod joined;
mod part;
mod wiring;

pub use algebraic::check_counts;
pub use assembly::{AnyPart, Assembly, FlattenedOf, WithParts};
pub use flattened::Flattened;
pub use part::Part;
pub use wiring::{driven_settings, given_states};
