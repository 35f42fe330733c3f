//! Loads and drives FMUs of FMI 2 and 3, for Co-Simulation or Model Exchange. Each `fmu-harness`
//! command is a thin layer over this library.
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
//! Or describe a whole run with a [`Simulation`], which [`linearize`], [`Trim`], [`Fit`], [`Sweep`]
//! and [`bench()`] also take. A system of FMUs, which a [`Blueprint`] writes, opens as one [`Fmu`].
//! [`compare`], [`plot`] and [`StepResponse`] work on its [`Series`], and [`check`]
//! tests an FMU against the standard.
// The rest of the crate uses more of the importer.
#![cfg_attr(not(feature = "full"), allow(dead_code, unused_imports))]

// The command uses only what the library exports, under the name that its users know.
#[cfg(feature = "full")]
extern crate self as test_harness;

#[cfg(feature = "full")]
#[doc(hidden)]
pub mod command;
mod files;
mod importer;
#[cfg(feature = "full")]
#[doc(hidden)]
pub mod process;
mod studies;
#[cfg(feature = "full")]
mod system;

pub use anyhow::{Error, Result};
pub use files::glibc::Glibc;
#[cfg(feature = "packets")]
#[doc(hidden)]
pub use files::packets;
pub use files::plot::plot;
pub use files::result_file::ResultWriter;
pub use files::series::{Column, Series};
pub use files::table::Table;
#[doc(hidden)]
pub use files::text::read_text;
pub use files::value::Value;
pub use importer::catalog::matches_pattern;
pub use importer::engine::Experiment;
pub use importer::fmu::{Fmu, InterfaceType, Unsupported};
pub use importer::instance::Instance;
pub use importer::link::{CallError, Status};
pub use importer::reporter::Logging;
#[doc(hidden)]
pub use importer::reporter::say;
pub use importer::selection::{Selection, Signal};
pub use importer::state::Snapshot;
pub use model_description;
pub use studies::compare::{Comparison, Deviation, Tolerance, compare};
pub use studies::response::StepResponse;
pub use studies::run::Run;
pub use studies::simulate::Simulation;
#[cfg(feature = "full")]
#[doc(hidden)]
pub use studies::{
    audit,
    batch::Batch,
    bridge,
    isolated::{Isolated, Task},
    jobs::serve_if_worker,
    pace::Pacer,
};
#[cfg(feature = "full")]
pub use studies::{
    bench::{Benchmark, Pace, bench},
    check,
    fit::{Fit, Fitted},
    linearize::{LinearModel, Linearization, linearize},
    sweep::{Outcome, Study, Sweep},
    trim::{Trim, Trimmed},
    variation::{Distribution, Variation},
};
#[cfg(feature = "full")]
pub use system::connect::Blueprint;
