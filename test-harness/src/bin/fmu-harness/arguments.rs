//! The flags that every command that runs an FMU shares.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use test_harness::{Fmu, Logging, Simulation, Table};

const MOST_STATE_BYTES: u64 = 1 << 30;

#[derive(clap::Args)]
pub struct RunArguments {
    /// The FMU, or a folder with an unpacked one
    pub fmu: PathBuf,
    /// Time of the first row [default: the FMU's, or the saved state's]
    #[arg(long, value_name = "SECONDS", allow_hyphen_values = true)]
    start_time: Option<f64>,
    /// Time of the last row [default: the FMU's]
    #[arg(long, value_name = "SECONDS", allow_hyphen_values = true)]
    stop_time: Option<f64>,
    /// Communication step, and time between rows [default: the FMU's]
    #[arg(long, value_name = "SECONDS", allow_hyphen_values = true)]
    output_interval: Option<f64>,
    /// Tolerance of the FMU's solver [default: the FMU's]
    #[arg(long, allow_hyphen_values = true)]
    tolerance: Option<f64>,
    /// Set a variable before initialization, an array as "1 2 3"; repeatable
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    start_value: Vec<(String, String)>,
    /// CSV with a time column and one column for each input
    #[arg(long, value_name = "FILE")]
    input_file: Option<PathBuf>,
    /// Record a variable, an array, or a pattern with * and ?; repeatable [default: all outputs]
    #[arg(long, value_name = "NAME")]
    output_variable: Vec<String>,
    /// Go on from a saved state instead of initializing
    #[arg(long, value_name = "FILE")]
    initial_fmu_state_file: Option<PathBuf>,
    /// Print every FMI call on standard error
    #[arg(long)]
    log_fmi_calls: bool,
    /// Switch on the FMU's own logging
    #[arg(long)]
    logging_on: bool,
}

impl RunArguments {
    /// Also refuses `outputs` that would overwrite what is read.
    pub fn open<'a>(
        &self,
        outputs: impl IntoIterator<Item = &'a PathBuf>,
    ) -> Result<(Fmu, Simulation)> {
        let inputs =
            [Some(&self.fmu), self.input_file.as_ref(), self.initial_fmu_state_file.as_ref()];
        protect(inputs.into_iter().flatten(), outputs)?;
        let fmu = Fmu::open(&self.fmu)?;
        let state = |path: &Path| {
            read_state(path).with_context(|| format!("can't read {}", path.display()))
        };
        let simulation = Simulation {
            start_time: self.start_time,
            stop_time: self.stop_time,
            output_interval: self.output_interval,
            tolerance: self.tolerance,
            start_values: self.start_value.clone(),
            input: self.input_file.as_ref().map(Table::read).transpose()?,
            output_variables: self.output_variable.clone(),
            initial_state: self.initial_fmu_state_file.as_deref().map(state).transpose()?,
            logging: Logging { calls: self.log_fmi_calls, messages: true, debug: self.logging_on },
        };
        Ok((fmu, simulation))
    }
}

fn read_state(path: &Path) -> Result<Vec<u8>> {
    ensure!(fs::metadata(path)?.len() <= MOST_STATE_BYTES, "it is past the limit of 1 GiB");
    Ok(fs::read(path)?)
}

/// Refuses, before any work, an output that is also an input or that has no folder to go in.
pub fn protect<'a, 'b>(
    inputs: impl IntoIterator<Item = &'a PathBuf>,
    outputs: impl IntoIterator<Item = &'b PathBuf>,
) -> Result<()> {
    let inputs: Vec<_> = inputs.into_iter().filter_map(|path| path.canonicalize().ok()).collect();
    let mut written = Vec::new();
    for output in outputs {
        let name = output.display();
        let is_input = output.canonicalize().is_ok_and(|path| inputs.contains(&path));
        ensure!(!is_input, "{name} is also an input, and would be overwritten");
        let output = std::path::absolute(output)?;
        ensure!(!written.contains(&output), "{name} is given for two outputs");
        let has_folder = output.parent().is_some_and(Path::is_dir);
        written.push(output);
        ensure!(has_folder, "can't write {name}: its folder does not exist");
    }
    Ok(())
}

pub fn svg_path(text: &str) -> Result<PathBuf> {
    let path = PathBuf::from(text);
    ensure!(
        path.extension().is_none_or(|it| it.eq_ignore_ascii_case("svg")),
        "plots are SVG files"
    );
    Ok(path)
}

pub fn assignment(text: &str) -> Result<(String, String)> {
    let (name, value) = text.split_once('=').context("write NAME=VALUE")?;
    Ok((name.trim().to_owned(), value.trim().to_owned()))
}
