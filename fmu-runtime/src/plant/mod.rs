//! What an author touches: variables, equations, numbers, events, parts, blocks and tables.

pub mod blocks;
pub mod checks;
pub mod equations;
pub mod field;
pub mod hash;
#[cfg(feature = "nalgebra")]
mod matrices;
pub mod model;
pub mod parts;
pub mod queues;
pub mod real;
pub mod tables;
pub mod variables;
pub mod when;
