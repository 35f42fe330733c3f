//! Runs an importer's command, and says how it ended.

use std::io::{Read, Seek, SeekFrom};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use wait_timeout::ChildExt;

/// How often the user's interrupt is looked for.
const PAUSE: Duration = Duration::from_millis(50);
const LAST_BYTES: u64 = 4096;
const MOST_CHARACTERS: usize = 200;

pub struct Ending {
    /// `None` if it had to be killed.
    pub status: Option<ExitStatus>,
    /// The last line that it printed.
    pub last_words: String,
}

pub fn run(
    mut command: Command,
    time_limit: Duration,
    go_on: &dyn Fn() -> Result<()>,
) -> Result<Ending> {
    let mut printed = tempfile::tempfile()?;
    command.stdin(Stdio::null()).stdout(printed.try_clone()?).stderr(printed.try_clone()?);
    // In a group of its own, all that it starts can be stopped with it.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    let child = command
        .spawn()
        .with_context(|| format!("can't run {}", command.get_program().display()))?;
    let (mut running, start) = (Running(child), Instant::now());
    let status = loop {
        let status = running.0.wait_timeout(PAUSE)?;
        go_on()?;
        if status.is_some() || start.elapsed() > time_limit {
            break status;
        }
    };
    drop(running);

    let mut last = Vec::new();
    printed.seek(SeekFrom::Start(printed.metadata()?.len().saturating_sub(LAST_BYTES)))?;
    printed.take(LAST_BYTES).read_to_end(&mut last)?;
    let last = String::from_utf8_lossy(&last);
    let line = last.trim_end().lines().last().unwrap_or_default();
    Ok(Ending { status, last_words: line.trim().chars().take(MOST_CHARACTERS).collect() })
}

/// Kills a command that has not ended.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        if self.0.try_wait().is_ok_and(|status| status.is_none()) {
            #[cfg(unix)]
            // SAFETY: It takes no pointer. The child has not been waited for, so the group is still its own.
            unsafe {
                libc::killpg(self.0.id() as i32, libc::SIGKILL)
            };
            let _ = self.0.kill().and_then(|()| self.0.wait());
        }
    }
}

/// Whether a signal ended it. A shell reports that as 128 plus the signal.
#[cfg(unix)]
pub fn is_crash(status: ExitStatus) -> bool {
    let faults = [libc::SIGSEGV, libc::SIGABRT, libc::SIGBUS, libc::SIGILL, libc::SIGFPE];
    status.code().is_none_or(|code| faults.contains(&(code - 128)))
}

/// Whether it ended with an exception's code, all of which have the two top bits set.
#[cfg(not(unix))]
pub fn is_crash(status: ExitStatus) -> bool {
    status.code().is_none_or(|code| code as u32 >> 30 == 3 && code != -1)
}
