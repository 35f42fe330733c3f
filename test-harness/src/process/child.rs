//! A child process that is never left behind.

use std::io::{Read, Seek, SeekFrom};
use std::process::{self, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

/// How often a child that may end is looked at.
pub const PAUSE: Duration = Duration::from_millis(1);
/// How much is kept of each end of what a program prints.
const PRINTED_BYTES: u64 = 4096;

/// Dropping it kills it.
pub struct Child {
    pub process: process::Child,
    has_own_group: bool,
}

impl Child {
    /// It gets the terminal's signals too.
    pub fn start(command: &mut Command) -> Result<Self> {
        let process = command
            .spawn()
            .with_context(|| format!("can't run {}", command.get_program().display()))?;
        Ok(Self { process, has_own_group: false })
    }

    /// In a group of its own, all that it starts is killed with it.
    pub fn start_apart(command: &mut Command) -> Result<Self> {
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(command, 0);
        let mut child = Self::start(command)?;
        child.has_own_group = true;
        Ok(child)
    }

    /// `None` if it had to be killed. `attend` is called meanwhile, and an error of that ends it too.
    pub fn wait(
        &mut self,
        limit: Duration,
        mut attend: impl FnMut() -> Result<()>,
    ) -> Result<Option<ExitStatus>> {
        let began = Instant::now();
        loop {
            let status = self.process.try_wait()?;
            attend()?;
            if status.is_some() || began.elapsed() > limit {
                self.kill();
                return Ok(status);
            }
            std::thread::sleep(PAUSE);
        }
    }

    pub fn kill(&mut self) {
        if self.process.try_wait().is_ok_and(|status| status.is_none()) {
            if self.has_own_group {
                #[cfg(unix)]
                // SAFETY: It takes no pointer. The child has not been waited for, so the group is still its own.
                unsafe {
                    libc::killpg(self.process.id() as i32, libc::SIGKILL)
                };
            }
            let _ = self.process.kill().and_then(|()| self.process.wait());
        }
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.kill();
    }
}

/// How a program ended.
pub struct Ending {
    /// `None` if it had to be killed.
    pub status: Option<ExitStatus>,
    /// The start and the end of what it printed.
    pub printed: [String; 2],
}

/// Runs a program to its end, unless `go_on` fails first.
pub fn run(
    mut command: Command,
    time_limit: Duration,
    go_on: &dyn Fn() -> Result<()>,
) -> Result<Ending> {
    let mut file = tempfile::tempfile()?;
    command.stdin(Stdio::null()).stdout(file.try_clone()?).stderr(file.try_clone()?);
    let status = Child::start_apart(&mut command)?.wait(time_limit, go_on)?;
    let last_part = file.metadata()?.len().saturating_sub(PRINTED_BYTES);
    let mut text_at = |offset| {
        let mut bytes = Vec::new();
        file.seek(SeekFrom::Start(offset))?;
        (&file).take(PRINTED_BYTES).read_to_end(&mut bytes)?;
        anyhow::Ok(String::from_utf8_lossy(&bytes).into_owned())
    };
    Ok(Ending { status, printed: [text_at(0)?, text_at(last_part)?] })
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
