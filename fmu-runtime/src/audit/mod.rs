//! Records what an importer does against the standard. The guard of every call has a witness.
//!
//! An instance refuses most wrong calls itself, and names the duty that they break. What it bears
//! with is found here. Unlike in an ordinary build, the instances of a process know of each other.

mod conduct;
mod creation;
mod findings;
mod process;
mod recording;
mod variables;
mod witness;

pub use creation::CreationWitness;
pub use witness::Witness;
