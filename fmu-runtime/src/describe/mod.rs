//! A model's description, made from the model itself so that the two can't disagree.

mod description;
mod mistakes;
mod model;
mod review;
mod structure;
mod tunables;

pub use description::{Layout, describe};
pub use review::review;
