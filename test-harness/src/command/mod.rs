//! The command line over the `test-harness` library.

mod analyse;
mod arguments;
mod audit;
mod bridge;
mod check;
mod child;
mod connect;
mod destination;
mod drawing;
mod fit;
mod info;
mod parsers;
mod parts;
mod paths;
mod simulate;
mod start_values;
mod supervisor;
mod sweep;
mod sweep_rows;
mod trajectories;
mod trim;

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;

use anyhow::Result;
use clap::{Parser, Subcommand};
use test_harness::process::frames::Kind;
use test_harness::process::supervision::{Parent, live_as_child};
use test_harness::say;

use self::child::Supervisor;
pub use self::info::describe;
use self::paths::Files;

/// Runs, tests and analyses FMUs of FMI 2 and 3, for Co-Simulation or Model Exchange.
///
/// The exit status is 0 for success, 1 for a failed `check`, `audit`, `compare`, `trim`, `fit` or `bridge`, and 2 for an error.
#[derive(Parser)]
#[command(name = "fmu-harness", version)]
enum Invocation {
    #[command(flatten)]
    Command(Box<Command>),
    #[command(hide = true)]
    Probe { name: String, stage: usize, folder: PathBuf, scratch: PathBuf },
}

#[derive(Subcommand)]
enum Command {
    /// Show capabilities, platforms and variables
    Info(info::Info),
    /// Run an FMU and write its outputs as CSV
    Simulate(simulate::Simulate),
    /// Compare a result file with a reference
    Compare(analyse::Compare),
    /// Write a system of connected FMUs as a .ssp file
    Connect(connect::Connect),
    /// Find the start values that give a steady state, or other targets
    Trim(trim::Trim),
    /// Write the matrices A, B, C and D as JSON
    Linearize(trim::Linearize),
    /// Find the parameters with which an FMU follows a log
    Fit(fit::Fit),
    /// Run an FMU many times with different parameters
    Sweep(sweep::Sweep),
    /// Test an FMU against the standard and for good manners
    Check(check::Check),
    /// Test an importer against the standard, and on FMUs that fail
    Audit(audit::Audit),
    /// Fly an FMU under ArduPilot, PX4 or Betaflight
    Bridge(bridge::Bridge),
    /// Time the steps of an FMU
    Bench(analyse::Bench),
}

impl Command {
    fn files(&self) -> Files<'_> {
        match self {
            Self::Info(info) => Files { read: vec![&info.fmu], prints: true, ..Files::default() },
            Self::Simulate(simulate) => simulate.files(),
            Self::Compare(compare) => compare.files(),
            Self::Connect(connect) => connect.files(),
            Self::Trim(trim::Trim { point }) | Self::Linearize(trim::Linearize { point, .. }) => {
                point.run.files(&point.output_file)
            }
            Self::Fit(fit) => fit.files(),
            Self::Audit(audit) => audit.files(),
            Self::Bridge(bridge) => bridge.files(),
            Self::Sweep(sweep) => sweep.files(),
            Self::Check(check) => {
                Files { read: vec![&check.fmu], prints: true, ..Files::default() }
            }
            Self::Bench(bench) => bench.run.files(&None),
        }
    }

    /// The time limit of the whole command. `fit` keeps its own, and those of `sweep`, `check` and `audit` are for each run.
    fn time_limit(&self) -> Option<std::time::Duration> {
        match self {
            Self::Simulate(simulate) => simulate.run.time_limit,
            Self::Trim(trim::Trim { point }) | Self::Linearize(trim::Linearize { point, .. }) => {
                point.run.time_limit
            }
            Self::Bench(bench) => bench.run.time_limit,
            Self::Bridge(bridge) => bridge.run.time_limit,
            _ => None,
        }
    }

    /// Gives the exit status.
    fn run(self, supervisor: &Supervisor) -> Result<u8> {
        match self {
            Self::Info(info) => info.run(supervisor)?,
            Self::Simulate(simulate) => simulate.run(supervisor)?,
            Self::Compare(compare) => return compare.run(supervisor),
            Self::Connect(connect) => connect.run(supervisor)?,
            Self::Trim(trim) => return trim.run(supervisor),
            Self::Linearize(linearize) => return linearize.run(supervisor),
            Self::Bridge(bridge) => return bridge.run(supervisor),
            Self::Fit(fit) => return fit.run(supervisor),
            Self::Sweep(sweep) => sweep.run(supervisor)?,
            Self::Check(check) => return check.run(supervisor),
            Self::Audit(audit) => return audit.run(supervisor),
            Self::Bench(bench) => bench.run(supervisor)?,
        }
        Ok(0)
    }
}

/// Takes the arguments after the program's name, and gives the exit status.
pub fn run(arguments: Vec<OsString>) -> u8 {
    let code = match Invocation::parse_from([&"fmu-harness".into()].into_iter().chain(&arguments)) {
        Invocation::Command(command) => start(*command, &arguments),
        // `check` watches over its probes itself, and forgives them no crash.
        Invocation::Probe { name, stage, folder, scratch } => live_as_child()
            .and_then(|()| test_harness::check::serve(&name, stage, &folder, &scratch))
            .map(|()| 0),
    };
    code.unwrap_or_else(report)
}

fn start(command: Command, arguments: &[OsString]) -> Result<u8> {
    let Some(supervisor) = Parent::of_this_process()?.map(Supervisor) else {
        command.files().check()?;
        return supervisor::supervise(arguments, command.time_limit());
    };
    let code = command.run(&supervisor).unwrap_or_else(report);
    supervisor.0.send(Kind::Finished, &[code]);
    Ok(code)
}

/// Gives the exit status for an error.
fn report(error: anyhow::Error) -> u8 {
    // A reader such as `head` has seen enough.
    if error.downcast_ref::<io::Error>().is_none_or(|it| it.kind() != io::ErrorKind::BrokenPipe) {
        say(format_args!("error: {error:#}"));
    }
    2
}
