//! The process that the user started. It runs the command in a child and writes what that produces,
//! so an FMU that crashes or hangs costs no row, leaves no folder behind, and gets an explanation.

use std::env;
use std::ffi::OsStr;
use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus};
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use tempfile::TempDir;

use crate::child::{SCRATCH, TERMINAL, say};
use crate::destination::{self, Rows};
use crate::frames::{self, Kind, LastWords};
use crate::ring::Ring;
use crate::signals;

/// How long an interrupted child gets to draw its plot.
const GRACE: Duration = Duration::from_secs(1);
/// How often an idle child is looked at.
const PAUSE: Duration = Duration::from_millis(1);

/// What has come from the child so far.
#[derive(Default)]
struct Received {
    unread: Vec<u8>,
    name: Option<PathBuf>,
    rows: Option<Rows>,
    last_words: LastWords,
    exit_code: Option<u8>,
}

/// Gives the command's exit status.
pub fn supervise(time_limit: Option<Duration>) -> Result<u8> {
    signals::catch()?;
    let scratch = TempDir::with_prefix("fmu-harness-")?;
    let (mut ring, mut received) = (Ring::create(scratch.path())?, Received::default());
    // The child inherits this copy of standard output and never writes to it. If this process is
    // killed, a reader then sees the end only once the child has cleaned up.
    #[cfg(unix)]
    // SAFETY: It only makes a new descriptor.
    unsafe {
        libc::dup(libc::STDOUT_FILENO)
    };
    let mut child = Command::new(env::current_exe()?)
        .args(env::args_os().skip(1))
        .env(SCRATCH, std::path::absolute(scratch.path())?)
        .envs(io::stdout().is_terminal().then_some((TERMINAL, "1")))
        .stdout(io::stderr())
        .spawn()?;
    let status = watch(&mut child, &mut ring, &mut received, time_limit);
    if status.is_err() {
        child.kill().and_then(|()| child.wait())?;
    }
    let status = status?;
    received.rows.take().map_or(Ok(()), Rows::finish)?;

    let Some(code) = received.exit_code else {
        ensure!(!signals::has_caught(), "interrupted");
        bail!(received.last_words.after(&match status {
            Some(status) => format!("the process that ran the FMU crashed ({status})"),
            None => format!(
                "the run was stopped at its time limit of {:?}",
                time_limit.unwrap_or_default()
            ),
        }));
    };
    // The exit handlers of PythonFMU3, for one, use memory that they have freed.
    if let Some(status) = status.filter(|status| status.code() != Some(code.into())) {
        say(format_args!("warning: the FMU crashed after the work was done ({status})"));
    }
    Ok(code)
}

/// Takes all that the child sends. The status is `None` if it had to be killed.
fn watch(
    child: &mut Child,
    ring: &mut Ring,
    received: &mut Received,
    time_limit: Option<Duration>,
) -> Result<Option<ExitStatus>> {
    let mut deadline = time_limit.and_then(|limit| Instant::now().checked_add(limit));
    loop {
        if signals::has_caught() && ring.counts().stop.swap(1, Ordering::Relaxed) == 0 {
            deadline = Some(Instant::now() + GRACE);
        }
        let status = child.try_wait()?;
        let is_overdue =
            status.is_none() && deadline.is_some_and(|deadline| Instant::now() > deadline);
        if is_overdue {
            child.kill().and_then(|()| child.wait())?;
        }
        let length = ring.read(&mut received.unread);
        received.take_frames()?;
        if status.is_some() || is_overdue {
            return Ok(status);
        }
        if length < 1 << 16 {
            std::thread::sleep(PAUSE);
        }
    }
}

impl Received {
    fn take_frames(&mut self) -> Result<()> {
        let Self { unread, name, rows, last_words, exit_code } = self;
        frames::drain(unread, |kind, content| {
            match kind {
                Kind::Name => {
                    // SAFETY: This same program made the bytes from a path.
                    let path = unsafe { OsStr::from_encoded_bytes_unchecked(content) };
                    *name = (!path.is_empty()).then(|| path.into());
                }
                Kind::Open => *rows = Some(Rows::open(name.as_deref())?),
                Kind::Rows => rows.iter_mut().for_each(|rows| rows.add(content)),
                Kind::Save => {
                    // A state is replaced only once the rows that led to it are safe.
                    rows.iter_mut().try_for_each(Rows::flush)?;
                    destination::save(name.as_deref(), content)?;
                }
                Kind::Finished => *exit_code = content.first().copied(),
                _ => last_words.hear(kind, content),
            }
            anyhow::Ok(())
        })?;
        rows.iter_mut().try_for_each(Rows::flush)
    }
}
