//! The flags that every command that runs an FMU shares.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use test_harness::{Fmu, InterfaceType, Logging, Simulation, Table};

use super::parsers::{interface_type, seconds};
use super::paths::Files;
use super::start_values::StartValues;

const MOST_STATE_BYTES: u64 = 1 << 30;

#[derive(clap::Args)]
pub struct RunArguments {
    /// The FMU, a folder with an unpacked one, or a system in a .ssp or .ssd file
    pub fmu: PathBuf,
    /// cs for Co-Simulation, or me for Model Exchange [default: cs, if the FMU has it]
    #[arg(long, value_name = "TYPE", value_parser = interface_type)]
    interface_type: Option<InterfaceType>,
    /// Time of the first row [default: the FMU's, or the saved state's]
    #[arg(long, value_name = "SECONDS", allow_hyphen_values = true)]
    start_time: Option<f64>,
    /// Time of the last row [default: the FMU's]
    #[arg(long, value_name = "SECONDS", allow_hyphen_values = true)]
    pub stop_time: Option<f64>,
    /// Time between rows [default: the FMU's step]
    #[arg(long, value_name = "SECONDS", allow_hyphen_values = true)]
    pub output_interval: Option<f64>,
    /// Take this fixed communication step, as a rig does, with no error control
    #[arg(long, value_name = "SECONDS", allow_hyphen_values = true)]
    step_size: Option<f64>,
    /// Tolerance of the solver, of ramps and of a system's coupling [default: the FMU's; 1e-4 for the last two]
    #[arg(long, allow_hyphen_values = true)]
    tolerance: Option<f64>,
    #[command(flatten)]
    start_values: StartValues,
    /// CSV with a time column and one column for each input
    #[arg(long, value_name = "FILE")]
    pub input_file: Option<PathBuf>,
    /// Record a variable, an array, or a pattern with * and ?; repeatable [default: all outputs]
    #[arg(long, value_name = "NAME")]
    output_variable: Vec<String>,
    /// Go on from a saved state
    #[arg(long, value_name = "FILE")]
    pub initial_fmu_state_file: Option<PathBuf>,
    /// Handle a Co-Simulation FMU's events in Event Mode, and record both sides of each
    #[arg(long)]
    event_mode_used: bool,
    /// Let a Co-Simulation FMU end a step at an event
    #[arg(long)]
    early_return_allowed: bool,
    /// Stop a run that takes longer [default: none, but in a sweep or a fit 10 minutes without a step]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub time_limit: Option<Duration>,
    /// Print every FMI call on standard error
    #[arg(long)]
    log_fmi_calls: bool,
    /// Print all that the FMU logs, and not only warnings and errors
    #[arg(long)]
    logging_on: bool,
}

impl RunArguments {
    /// With results that go to a file, or else to standard output.
    pub fn files<'a>(&'a self, output: &'a Option<PathBuf>) -> Files<'a> {
        let read =
            [Some(&self.fmu), self.input_file.as_ref(), self.initial_fmu_state_file.as_ref()];
        let (read, written) = (
            read.into_iter().flatten().chain(&self.start_values.start_value_file).collect(),
            output.iter().collect(),
        );
        Files { read, written, succession: None, prints: output.is_none() }
    }

    pub fn open(&self) -> Result<(Fmu, Simulation)> {
        let mut fmu = Fmu::open(&self.fmu)?;
        if let Some(chosen) = self.interface_type {
            fmu = fmu.with_interface(chosen)?;
        }
        if fmu.runs_from_sources() {
            test_harness::say(
                "note: there is no binary for this machine, so it runs from its compiled sources",
            );
        }
        let state = |path: &Path| {
            read_state(path).with_context(|| format!("can't read {}", path.display()))
        };
        let simulation = Simulation {
            start_time: self.start_time,
            stop_time: self.stop_time,
            output_interval: self.output_interval,
            step_size: self.step_size,
            tolerance: self.tolerance,
            start_values: self.start_values.read()?,
            input: self.input_file.as_ref().map(Table::read).transpose()?,
            output_variables: self.output_variable.clone(),
            initial_state: self.initial_fmu_state_file.as_deref().map(state).transpose()?,
            logging: Logging { calls: self.log_fmi_calls, messages: true, debug: self.logging_on },
            event_mode_used: self.event_mode_used,
            early_return_allowed: self.early_return_allowed,
        };
        Ok((fmu, simulation))
    }
}

fn read_state(path: &Path) -> Result<Vec<u8>> {
    ensure!(fs::metadata(path)?.len() <= MOST_STATE_BYTES, "it is past the limit of 1 GiB");
    Ok(fs::read(path)?)
}
