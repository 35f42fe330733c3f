//! Finds what a plant's results depend on, from numbers that record how they were computed.

mod dependencies;
mod graph;
mod number;

pub use dependencies::{dependencies, present_dependencies};
pub use number::{Obstacle, Trace};
