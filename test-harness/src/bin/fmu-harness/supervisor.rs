//! Runs each command in a child process, so that an FMU that crashes or hangs leaves no temporary
//! folder behind and still gets an explanation.

use std::process::{Command, ExitCode};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{env, fs};

use anyhow::{Result, bail, ensure};
use tempfile::TempDir;
use wait_timeout::ChildExt;

/// Holds the temporary folder, and marks a process as a child.
const SCRATCH: &str = "FMU_HARNESS_SCRATCH";
/// How long an interrupted child gets to write out its rows.
const GRACE: Duration = Duration::from_secs(1);

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// Fails once the user has asked to stop.
pub fn check_interrupt() -> Result<()> {
    ensure!(!INTERRUPTED.load(Ordering::Relaxed), "interrupted");
    Ok(())
}

pub fn supervise(command: impl FnOnce() -> Result<bool>) -> Result<ExitCode> {
    ctrlc::set_handler(|| INTERRUPTED.store(true, Ordering::Relaxed))?;
    if let Some(scratch) = env::var_os(SCRATCH) {
        let _ = tempfile::env::override_temp_dir(scratch.as_ref());
        end_with_parent(move || drop(fs::remove_dir_all(scratch)));
        return Ok(if command()? { ExitCode::SUCCESS } else { ExitCode::FAILURE });
    }

    let scratch = TempDir::with_prefix("fmu-harness-")?;
    let mut child = Command::new(env::current_exe()?);
    let mut child = child.args(env::args_os().skip(1)).env(SCRATCH, scratch.path()).spawn()?;
    loop {
        let interrupted = check_interrupt();
        match child.wait_timeout(if interrupted.is_ok() { GRACE / 10 } else { GRACE })? {
            Some(status) => match status.code() {
                Some(code @ 0..=2) => return Ok(ExitCode::from(code as u8)),
                _ => bail!(
                    "the process that ran the FMU crashed ({status}); try `fmu-harness check`"
                ),
            },
            None if interrupted.is_err() => {
                child.kill()?;
                child.wait()?;
                interrupted?;
            }
            None => {}
        }
    }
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
