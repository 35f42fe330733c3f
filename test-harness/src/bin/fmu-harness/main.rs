//! The command line over the `test-harness` library.

mod analyse;
mod arguments;
mod info;
mod note;
mod simulate;
mod supervisor;
mod sweep;
mod sweep_rows;

use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{Parser, Subcommand};
use indicatif::{ProgressBar, ProgressStyle};

use crate::supervisor::Supervised;

/// Runs, tests and analyses any FMI 3 co-simulation FMU.
///
/// The exit status is 0 for success, 1 for a failed `check` or `compare`, and 2 for an error.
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
    /// Write the matrices A, B, C and D as JSON
    Linearize(analyse::Linearize),
    /// Run an FMU many times with different parameters
    Sweep(sweep::Sweep),
    /// Test an FMU against the standard and for good manners
    Check(analyse::Check),
    /// Time the steps of an FMU
    Bench(analyse::Bench),
}

fn main() -> ExitCode {
    let code = match Invocation::parse() {
        Invocation::Command(command) => supervisor::supervise(|supervised| {
            run(*command, supervised).map_or_else(report, |passed| u8::from(!passed))
        }),
        // `check` watches over its probes itself, and forgives them no crash.
        Invocation::Probe { name, stage, folder, scratch } => supervisor::become_child()
            .and_then(|()| test_harness::check::serve(&name, stage, &folder, &scratch))
            .map(|()| 0),
    };
    code.unwrap_or_else(report).into()
}

/// Gives the exit status for an error.
fn report(error: anyhow::Error) -> u8 {
    // A reader such as `head` has seen enough.
    if !error.chain().any(is_broken_pipe) {
        eprintln!("error: {error:#}");
    }
    2
}

/// The result says whether the verdict, if the command gives one, is a pass.
fn run(command: Command, supervised: &mut Supervised) -> Result<bool> {
    match command {
        Command::Info(info) => info.run()?,
        Command::Simulate(simulate) => simulate.run()?,
        Command::Compare(compare) => return compare.run(),
        Command::Linearize(linearize) => linearize.run()?,
        Command::Sweep(sweep) => sweep.run(supervised)?,
        Command::Check(check) => return check.run(),
        Command::Bench(bench) => bench.run()?,
    }
    Ok(true)
}

fn is_broken_pipe(cause: &(dyn std::error::Error + 'static)) -> bool {
    let in_csv = cause.downcast_ref::<csv::Error>().and_then(|error| match error.kind() {
        csv::ErrorKind::Io(error) => Some(error),
        _ => None,
    });
    in_csv.or(cause.downcast_ref()).is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

/// The file, or else standard output.
fn destination(path: Option<&Path>) -> Result<Box<dyn Write>> {
    destination_with(path, File::options().write(true).create(true).truncate(true))
}

fn destination_with(path: Option<&Path>, options: &OpenOptions) -> Result<Box<dyn Write>> {
    let Some(path) = path else { return Ok(Box::new(io::stdout())) };
    Ok(Box::new(options.open(path).with_context(|| format!("can't write {}", path.display()))?))
}

fn write_file(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    Ok(destination(Some(path))?.write_all(content.as_ref())?)
}

fn write_json(path: Option<&Path>, value: &impl serde::Serialize) -> Result<()> {
    Ok(writeln!(destination(path)?, "{}", serde_json::to_string_pretty(value)?)?)
}

/// A bar that shows only on a terminal, and not where the rows go to that terminal too.
fn progress(length: u64, rows_go_to_file: bool) -> Result<ProgressBar> {
    if !rows_go_to_file && io::IsTerminal::is_terminal(&io::stdout()) {
        return Ok(ProgressBar::hidden());
    }
    let style = ProgressStyle::with_template("{wide_bar} {percent}%, {eta} left")?;
    Ok(ProgressBar::new(length).with_style(style).with_finish(indicatif::ProgressFinish::AndClear))
}
