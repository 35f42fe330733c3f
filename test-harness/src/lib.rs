//! Loads and drives any FMI 3 co-simulation FMU. Each `fmu-harness` command is a thin layer over
//! this library.
//!
//! Close a loop by hand with an [`Instance`]:
//!
//! ```no_run
//! let fmu = test_harness::Fmu::open("dist/rudder.fmu")?;
//! let mut rudder = fmu.instantiate()?;
//! rudder.initialize()?;
//! rudder.set("pwm_pct", &[100.0])?;
//! rudder.step(4.0)?;
//! assert!((rudder.get("angular_vel_dps")?[0] - 5.0).abs() < 1e-6);
//! # Ok::<(), test_harness::Error>(())
//! ```
//!
//! Or describe a whole run with a [`Simulation`], which [`linearize`], [`Sweep`] and [`bench()`]
//! also take. [`compare`], [`plot`] and [`StepResponse`] work on its [`Series`], and [`check`]
//! tests an FMU against the standard.

mod archive;
mod bench;
pub mod check;
mod compare;
mod fmu;
mod input;
mod instance;
mod linearize;
mod plot;
mod response;
mod result_file;
mod selection;
mod series;
mod simulate;
mod sweep;
mod table;
mod value;

pub use anyhow::{Error, Result};
pub use bench::{Benchmark, Pace, bench};
pub use compare::{Comparison, Deviation, Tolerance, compare};
pub use fmu::Fmu;
pub use instance::{CallError, Experiment, Instance, Logging, Snapshot, Status};
pub use linearize::{LinearModel, linearize};
pub use model_description;
pub use plot::plot;
pub use response::StepResponse;
pub use result_file::ResultWriter;
pub use selection::{Selection, Signal, matches_pattern};
pub use series::{Column, Series};
pub use simulate::{Run, Simulation};
pub use sweep::{Outcome, Study, Sweep, Variation};
pub use table::Table;
pub use value::Value;
