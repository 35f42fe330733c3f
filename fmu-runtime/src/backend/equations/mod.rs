//! The backend of a [`Plant`](crate::Plant).

mod analysis;
mod backend;
mod records;
mod values;

pub use backend::Equations;
