//! Runs each command in a child process, so that an FMU that crashes or hangs leaves no temporary
//! folder behind and still gets an explanation.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{env, fs};

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;
use wait_timeout::ChildExt;

use crate::note::{Checkpoint, Note, Notepad};

/// Holds the temporary folder, and marks a process as a child.
const SCRATCH: &str = "FMU_HARNESS_SCRATCH";
/// Holds the [`Crash`] of the child before.
const CRASH: &str = "FMU_HARNESS_CRASH";
/// How long an interrupted child gets to write out its rows.
const GRACE: Duration = Duration::from_secs(1);

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// Where and how a child ended before its command did.
#[derive(Serialize, Deserialize)]
pub struct Crash {
    pub checkpoint: Checkpoint,
    pub status: String,
}

/// A child's link to its supervisor.
pub struct Supervised {
    pub notepad: Notepad,
    pub earlier_crash: Option<Crash>,
}

/// Fails once the user has asked to stop.
pub fn check_interrupt() -> Result<()> {
    ensure!(!INTERRUPTED.load(Ordering::Relaxed), "interrupted");
    Ok(())
}

/// Makes this process outlast an interrupt, but not a parent that waits for it.
pub fn become_child() -> Result<()> {
    catch_interrupts()?;
    end_with_parent(|| drop(env::var_os(SCRATCH).map(fs::remove_dir_all)));
    Ok(())
}

/// Gives the exit status of `command`, which runs only in the child.
pub fn supervise(command: impl FnOnce(&mut Supervised) -> u8) -> Result<u8> {
    let Some(scratch) = env::var_os(SCRATCH).map(PathBuf::from) else { return run_children() };
    become_child()?;
    let _ = tempfile::env::override_temp_dir(&scratch);
    let crash = env::var(CRASH).ok().map(|crash| serde_json::from_str(&crash)).transpose()?;
    let mut supervised = Supervised { notepad: Notepad::create(&scratch)?, earlier_crash: crash };
    let code = command(&mut supervised);
    supervised.notepad.write(&Note::Finished(code))?;
    Ok(code)
}

fn run_children() -> Result<u8> {
    catch_interrupts()?;
    let mut crash = None;
    loop {
        let scratch = TempDir::with_prefix("fmu-harness-")?;
        let status = run_child(scratch.path(), crash.as_ref())?;
        match Notepad::read(scratch.path()) {
            Some(Note::Finished(code)) => {
                // The exit handlers of PythonFMU3, for one, use memory that they have freed.
                if status.code() != Some(code.into()) {
                    eprintln!("warning: the FMU crashed after the work was done ({status})");
                }
                return Ok(code);
            }
            Some(Note::Reached(checkpoint)) => {
                check_interrupt()?;
                crash = Some(Crash { checkpoint, status: status.to_string() });
            }
            None => {
                bail!("the process that ran the FMU crashed ({status}); try `fmu-harness check`")
            }
        }
    }
}

fn run_child(scratch: &Path, crash: Option<&Crash>) -> Result<ExitStatus> {
    let mut command = Command::new(env::current_exe()?);
    command.args(env::args_os().skip(1)).env(SCRATCH, scratch);
    command.envs(crash.map(serde_json::to_string).transpose()?.map(|crash| (CRASH, crash)));
    let mut child = command.spawn()?;
    loop {
        let interrupted = check_interrupt();
        match child.wait_timeout(if interrupted.is_ok() { GRACE / 10 } else { GRACE })? {
            Some(status) => return Ok(status),
            None if interrupted.is_err() => {
                child.kill()?;
                child.wait()?;
                interrupted?;
            }
            None => {}
        }
    }
}

fn catch_interrupts() -> Result<()> {
    Ok(ctrlc::set_handler(|| INTERRUPTED.store(true, Ordering::Relaxed))?)
}

/// If the parent is killed outright, the cleaning falls to the child.
#[cfg(unix)]
fn end_with_parent(clean: impl FnOnce() + Send + 'static) {
    let parent = std::os::unix::process::parent_id();
    std::thread::spawn(move || {
        while std::os::unix::process::parent_id() == parent {
            std::thread::sleep(GRACE / 4);
        }
        clean();
        std::process::exit(2);
    });
}

#[cfg(not(unix))]
fn end_with_parent(_clean: impl FnOnce()) {}
