//! The process that runs the FMU. It writes none of the user's files itself, and its standard output
//! is the supervisor's standard error. So nothing that an FMU does can reach the results.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{env, fs};

use anyhow::{Result, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::frames::{self, Kind, LastWords};
use crate::ring::Ring;
use crate::signals;

/// Holds the temporary folder, and marks a process as a child.
pub const SCRATCH: &str = "FMU_HARNESS_SCRATCH";
/// Is set if the supervisor's standard output is a terminal.
pub const TERMINAL: &str = "FMU_HARNESS_TERMINAL";

/// The child's way to its supervisor. Writing to it adds rows to the file that is open.
#[derive(Clone)]
pub struct Supervisor(Arc<Mutex<Ring>>);

impl Supervisor {
    /// `None` if this process is the one that the user started.
    pub fn of_this_process() -> Result<Option<Self>> {
        let Some(scratch) = env::var_os(SCRATCH).map(PathBuf::from) else { return Ok(None) };
        live_as_child()?;
        let _ = tempfile::env::override_temp_dir(&scratch);
        let supervisor = Self(Arc::new(Mutex::new(Ring::open(&scratch)?)));
        let listener = supervisor.clone();
        LastWords::pass_on(move |kind, content| listener.send(kind, content));
        Ok(Some(supervisor))
    }

    fn ring(&self) -> MutexGuard<'_, Ring> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn send(&self, kind: Kind, content: &[u8]) {
        let mut ring = self.ring();
        ring.write(&frames::header(kind, content));
        ring.write(content);
    }

    /// Fails once the user has asked to stop.
    pub fn check_interrupt(&self) -> Result<()> {
        ensure!(self.ring().counts().stop.load(Ordering::Relaxed) == 0, "interrupted");
        Ok(())
    }

    fn name(&self, path: Option<&Path>) {
        self.send(Kind::Name, path.map_or(&[], |path| path.as_os_str().as_encoded_bytes()));
    }

    /// Starts the file of rows, or else sends them to standard output.
    pub fn rows(&self, path: Option<&Path>) -> Self {
        self.name(path);
        self.send(Kind::Open, &[]);
        self.clone()
    }

    /// Writes a whole file, or else standard output.
    pub fn save(&self, path: Option<&Path>, content: impl AsRef<[u8]>) {
        self.name(path);
        self.send(Kind::Save, content.as_ref());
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
        self.send(Kind::Rows, rows);
        Ok(rows.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Makes this process outlast an interrupt, but not its parent. If that is killed outright, the
/// cleaning falls to this one.
pub fn live_as_child() -> Result<()> {
    signals::catch()?;
    signals::end_with_parent(|| drop(env::var_os(SCRATCH).map(fs::remove_dir_all)));
    Ok(())
}

/// A bar that shows only on a terminal, and not where the rows go to that terminal too.
pub fn progress(length: u64, rows_go_to_file: bool) -> Result<ProgressBar> {
    if !rows_go_to_file && env::var_os(TERMINAL).is_some() {
        return Ok(ProgressBar::hidden());
    }
    let style = ProgressStyle::with_template("{wide_bar} {percent}%, {eta} left")?;
    Ok(ProgressBar::new(length).with_style(style).with_finish(ProgressFinish::AndClear))
}

/// Unlike `eprintln!`, it does not panic if nobody reads.
pub fn say(line: impl std::fmt::Display) {
    let _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}
