//! The number type that equations are written in.
//!
//! One generic text then runs in several types. `f64` computes. [`Switching`] also records switching
//! functions, [`Dual`] differentiates, an interval bounds, [`Tagged`] tells an event's conditions
//! apart, and [`Trace`] finds dependencies.

#[cfg(feature = "nalgebra")]
mod algebra;
mod arithmetic;
mod bounding;
mod dual;
mod number;
mod primitive;
mod recorder;
mod switching;
mod tagged;
mod trace;
mod trigonometry;

#[cfg(feature = "nalgebra")]
pub use algebra::Algebra;
pub use bounding::deepest_dip;
pub use dual::{Derivatives, Dual};
pub use number::{Extra, Real, select};
pub use recorder::SwitchRecorder;
pub use switching::Switching;
pub use tagged::Tagged;
pub use trace::{Obstacle, Trace, dependencies, present_dependencies};
