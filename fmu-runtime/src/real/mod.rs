//! The number type that equations are written in.
//!
//! One generic text then serves four purposes: `f64` computes, [`Watched`] also notes each switch
//! for the solver, [`Slope`] differentiates, and [`Trace`] finds what depends on what.

mod algebra;
mod arithmetic;
mod dual;
mod number;
mod primitive;
mod trace;
mod trigonometry;
mod watched;

pub use algebra::Algebra;
pub use dual::{Dual, Slope};
pub use number::{Real, select};
pub use trace::{Obstacle, Trace, dependencies, present_dependencies};
pub use watched::{Watch, Watched};
