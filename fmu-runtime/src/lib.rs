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

// The blocks use the derive macro, whose output names this crate.
extern crate self as fmu_runtime;

#[allow(unsafe_code)]
mod abi;
#[cfg_attr(not(feature = "audit"), path = "audit/disabled.rs")]
mod audit;
mod describe;
mod driver;
mod error;
mod instance;
mod numerics;
mod plant;

pub use driver::{Simulation, Warning};
pub use error::{Error, Result};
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
/// | `#[algebraic]` | plant | an unknown that [`Plant::residuals`] determine; with the option `output`, for other models to read |
/// | `#[output]` | state, outputs | for other models to read |
/// | `#[local]` | state, outputs | readable, but no part of the interface |
/// | `#[constant]` | outputs | an output that keeps its start value |
/// | `#[internal]` | any | hidden from importers |
/// | `#[group]` | any | a struct of variables, named `field.member` |
/// | `#[part]` | plant | another plant, in a [`Part`] |
///
/// Options are `name`, `unit`, `display_unit`, `define`, `start`, `min`, `above`, `max`, `whole`,
/// `nominal`, `discrete`, `steady` and `salt`. An output, a local or an internal that is `discrete` goes in
/// the plant, and is changed by [`Plant::events`].
///
/// A group or a part takes `name`, `salt`, `flatten` (no prefix), `qualifies` (its description goes
/// before each member's) and `start(member = value, …)`. A group also takes `as_parameters` (every
/// member becomes a parameter), and a part `steady`. Either may be an array.
///
/// On an enum without fields, it makes a type for variables, which the FMU shows as whole numbers from 0.
/// It then implements `PartialEq` too.
pub use fmu_runtime_derive::Variables;
#[cfg(feature = "nalgebra")]
pub use nalgebra;
pub use numerics::WorkLimit;
pub use plant::blocks;
pub use plant::equations::{Experiment, Plant, Scheme};
pub use plant::implicit::{outside, outside_with_slopes, solve, solve_between};
pub use plant::model::Model;
pub use plant::parts::Part;
#[cfg(feature = "nalgebra")]
pub use plant::real::Algebra;
pub use plant::real::{Dual, Real, select};
pub use plant::tables::{Table, Table2, interpolate};
pub use plant::variables::Variables;
pub use plant::when::When;

/// What the macros expand to. Not an interface.
#[doc(hidden)]
pub mod __private {
    pub use fmu_runtime_derive::if_describing;
    pub use inventory;

    pub use crate::abi::{DESCRIBER, Describer};
    pub use crate::error::lazily;
    pub use crate::instance::equations::PlantBackend;
    pub use crate::instance::export::Export;
    #[cfg(feature = "fmi-export")]
    pub use crate::instance::fmi_export;
    pub use crate::numerics::Interval;
    pub use crate::plant::field::{Field, Range, Role};
    pub use crate::plant::model::{IsPlant, NotPlant};
    pub use crate::plant::parts::{AnyPart, Assembly, Flattened, FlattenedOf, WithParts};
    pub use crate::plant::real::{Dual, Switching, Tagged, Trace};
    pub use crate::plant::tables::{Layout, Listed, Source};
    pub use crate::plant::variables::set_start;
}
