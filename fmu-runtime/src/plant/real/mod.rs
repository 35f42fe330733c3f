//! The number type that equations are written in.
//!
//! One generic text then serves four purposes: `f64` computes, [`Switching`] also records each
//! switching function for the solver, [`Dual`] differentiates, and [`Trace`] finds dependencies.

#[cfg(feature = "nalgebra")]
mod algebra;
mod arithmetic;
mod dual;
mod number;
mod primitive;
mod switching;
mod trace;
mod trigonometry;

#[cfg(feature = "nalgebra")]
pub use algebra::Algebra;
pub use dual::Dual;
pub use number::{Real, select};
pub use switching::{SwitchRecorder, Switching};
pub use trace::{Obstacle, Trace, dependencies, present_dependencies};
