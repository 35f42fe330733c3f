//! Turns a plant written in safe Rust into a library for FMI 3.0 and 2.0, with Co-Simulation and
//! Model Exchange.
//!
//! Declare the variables with [`derive@Variables`], write the equations in [`Plant`], and name the
//! plant in [`export!`]. [`Simulation`] runs the same plant from Rust.
//!
//! ```
//! use fmu_runtime::{Plant, Real, Simulation, Variables};
//!
//! #[derive(Variables)]
//! struct Lag<T = f64> {
//!     /// Value to follow.
//!     #[input(start = 1.0)]
//!     target: T,
//! }
//!
//! #[derive(Variables)]
//! struct State<T> {
//!     /// Value reached.
//!     #[output]
//!     level: T,
//! }
//!
//! impl<T: Real> Plant<T> for Lag<T> {
//!     type State = State<T>;
//!     type Outputs = ();
//!
//!     fn rates(&self, state: &State<T>, _time: T) -> State<T> {
//!         State { level: self.target - state.level }
//!     }
//! }
//!
//! fmu_runtime::export!(Lag);
//!
//! let mut lag = Simulation::<Lag>::start(Lag::default())?;
//! lag.step(2.0)?;
//! assert!((lag.state().level - (1.0 - (-2.0_f64).exp())).abs() < 1e-6);
//! # Ok::<(), fmu_runtime::Error>(())
//! ```
#![deny(unsafe_code)]

// For the derive macro's paths, in the blocks.
extern crate self as fmu_runtime;

#[cfg_attr(not(feature = "audit"), path = "audit/absent.rs")]
mod audit;
mod backend;
pub mod blocks;
mod catalog;
mod describe;
mod driver;
mod duty;
mod error;
mod export;
#[allow(unsafe_code)]
mod faces;
mod field;
mod instance;
#[cfg(feature = "audit")]
mod journal;
mod log;
mod numerics;
mod parts;
mod plant;
mod real;
mod rules;
mod solver;
mod tables;
mod variables;
mod when;

pub use driver::{Simulation, Warning};
pub use error::{Error, Result};
#[doc(inline)]
pub use faces::rust as ffi;
/// Declares each field of a struct as a variable, and implements `Copy` and `Default` (the start
/// values) for it.
///
/// A field has a doc comment, which becomes its description, and one of these roles:
///
/// | role | in | meaning |
/// |---|---|---|
/// | `#[input]` | plant | set at any time |
/// | `#[parameter]` | plant | set until initialization ends |
/// | `#[tunable]` | plant | a parameter that may also change between steps |
/// | `#[calculated]` | plant | filled in by [`Plant::calculate`] |
/// | `#[output]` | state, outputs | for other models to read |
/// | `#[local]` | state, outputs | readable, but no part of the interface |
/// | `#[constant]` | outputs | an output that keeps its start value |
/// | `#[internal]` | any | hidden from importers |
/// | `#[group]` | any | a struct of variables, named `field.member` |
/// | `#[part]` | plant | another plant, in a [`Part`] |
///
/// Options are `name`, `unit`, `display_unit`, `define`, `start`, `min`, `above`, `max`, `whole`,
/// `nominal`, `discrete` and `salt`. An output, a local or an internal that is `discrete` goes in
/// the plant, and is changed by [`Plant::events`].
///
/// A group or a part takes `name`, `salt`, `flatten` (no prefix), `qualifies` (its description goes
/// before each member's) and `start(member = value, …)`. A group also takes `as_parameters` (every
/// member becomes a parameter).
pub use fmu_runtime_derive::Variables;
pub use nalgebra;
pub use numerics::WorkLimit;
pub use parts::Part;
pub use plant::{Experiment, Plant, linearize};
pub use real::{Algebra, Dual, Real, select};
pub use solver::Solver;
pub use tables::{Table, Table2, interpolate};
pub use variables::Variables;
pub use when::When;

/// What the macros expand to. Not an interface.
#[doc(hidden)]
pub mod __private {
    pub use inventory;

    pub use crate::backend::equations::Equations;
    #[cfg(feature = "fmi-export")]
    pub use crate::backend::fmi_export;
    pub use crate::driver::{NoPlant, Twins};
    pub use crate::error::lazily;
    pub use crate::export::Export;
    pub use crate::field::{Field, Hooks, Range, Role, if_describing};
    pub use crate::parts::{AnyPart, Assembly, Held, Whole, WholeOf};
    pub use crate::real::{Slope, Trace, Watched};
    pub use crate::tables::{Layout, Listed, Source};
}
