//! The backend of a [`Plant`](crate::Plant).

mod analysis;
mod context;
mod plant_backend;
mod records;
mod values;

pub use plant_backend::PlantBackend;
