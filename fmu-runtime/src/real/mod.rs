//! The number type that equations are written in.
//!
//! One generic text then serves four purposes: `f64` computes, [`Watched`] also notes each switch
//! for the solver, [`Dual`] differentiates, and [`Trace`] finds what depends on what.

mod dual;
mod number;
mod trace;
mod trigonometry;
mod watched;

pub use dual::Dual;
pub use number::Real;
pub use trace::{Trace, dependencies};
pub use watched::{Watch, Watched};
