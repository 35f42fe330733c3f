//! The process that runs the FMU. It writes none of the user's files itself, and its standard output
//! is the supervisor's standard error. So nothing that an FMU does can reach the results.

use std::env;
use std::io::{self, Write};
use std::path::Path;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use test_harness::bridge::Logbook;
use test_harness::process::frames::{Kind, encode};
use test_harness::process::supervision::Parent;
use test_harness::{Fmu, Selection, Series};

use super::parts::Part;

/// Is set if the supervisor's standard output is a terminal.
pub const TERMINAL: &str = "FMU_HARNESS_TERMINAL";

/// The child's way to its supervisor. Writing to it adds rows to the file that is open.
#[derive(Clone)]
pub struct Supervisor(pub Parent);

impl Supervisor {
    fn send(&self, part: Part, content: &[u8]) {
        self.0.send(Kind::Result(part as u8), content);
    }

    /// Fails once the user has asked to stop.
    pub fn check_interrupt(&self) -> Result<()> {
        self.0.check_interrupt()
    }

    /// The supervisor draws the samples that follow, however this process ends.
    pub fn start_plot(
        &self,
        path: &Path,
        outputs: &Selection,
        fmu: &Fmu,
        is_endless: bool,
    ) -> Result<()> {
        self.name(Some(path));
        self.send(Part::Plot, &encode(&(Series::for_selection(outputs, fmu).columns, is_endless))?);
        Ok(())
    }

    pub fn plot_sample(&self, time: f64, outputs: &Selection) {
        let bytes: Vec<_> =
            [time].into_iter().chain(outputs.numbers()).flat_map(f64::to_ne_bytes).collect();
        self.send(Part::Sample, &bytes);
    }

    /// The supervisor prints the verdicts of the last one.
    pub fn keep_logbook(&self, logbook: &Logbook) -> Result<()> {
        encode(logbook).map(|bytes| self.send(Part::Logbook, &bytes))
    }

    fn name(&self, path: Option<&Path>) {
        self.send(Part::Name, path.map_or(&[], |path| path.as_os_str().as_encoded_bytes()));
    }

    /// Starts the file of rows, or else sends them to standard output.
    pub fn rows(&self, path: Option<&Path>) -> Self {
        self.name(path);
        self.send(Part::Open, &[0]);
        self.clone()
    }

    pub fn trajectories(&self, path: &Path) -> TrajectoryFile {
        self.name(Some(path));
        self.send(Part::Open, &[1]);
        TrajectoryFile(self.clone())
    }

    /// Writes a whole file, or else standard output.
    pub fn save(&self, path: Option<&Path>, content: impl AsRef<[u8]>) {
        self.name(path);
        self.send(Part::Save, content.as_ref());
    }

    pub fn print(&self, line: impl std::fmt::Display) {
        self.save(None, format!("{line}\n"));
    }

    pub fn save_json(&self, path: Option<&Path>, value: &impl serde::Serialize) -> Result<()> {
        self.save(path, serde_json::to_string_pretty(value)? + "\n");
        Ok(())
    }
}

impl Write for Supervisor {
    fn write(&mut self, rows: &[u8]) -> io::Result<usize> {
        self.send(Part::Rows, rows);
        Ok(rows.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub struct TrajectoryFile(Supervisor);

impl Write for TrajectoryFile {
    fn write(&mut self, rows: &[u8]) -> io::Result<usize> {
        self.0.send(Part::Trajectories, rows);
        Ok(rows.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A bar that shows only on a terminal, and not where the rows go to that terminal too.
pub fn progress(length: u64, rows_go_to_file: bool) -> Result<ProgressBar> {
    if !rows_go_to_file && env::var_os(TERMINAL).is_some() {
        return Ok(ProgressBar::hidden());
    }
    let style = ProgressStyle::with_template("{wide_bar} {percent}%, {eta} left")?;
    Ok(ProgressBar::new(length).with_style(style).with_finish(ProgressFinish::AndClear))
}
