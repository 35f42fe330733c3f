//! The backend of a [`Plant`](crate::Plant).

mod analysis;
mod context;
mod exchanged;
mod plant_backend;
mod records;
mod rings;
mod slopes;
#[cfg_attr(target_family = "wasm", path = "source_stack.rs")]
mod stack;
mod values;

pub use plant_backend::PlantBackend;
