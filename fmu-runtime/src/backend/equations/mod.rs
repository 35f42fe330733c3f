//! The backend of a [`Plant`](crate::Plant).

mod analysis;
mod backend;
mod groups;
mod records;
mod surroundings;
mod values;

pub use backend::Equations;
