//! What an author touches: variables, equations, numbers, events, parts, blocks and tables.

pub mod blocks;
pub mod checks;
pub mod equations;
pub mod field;
pub mod hash;
pub mod implicit;
#[cfg(feature = "nalgebra")]
mod matrices;
pub mod model;
pub mod parts;
pub mod queues;
mod range;
pub mod real;
mod shape;
pub mod start;
pub mod tables;
pub mod variables;
pub mod when;
