//! Runs this program again as a child, which sends its results to the parent as they come. So an FMU
//! that crashes or hangs costs no row, leaves no folder behind, and gets an explanation.

use std::path::PathBuf;
use std::process::{Command, ExitStatus};
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{env, fs};

use anyhow::{Result, anyhow, bail, ensure};
use tempfile::TempDir;

use super::child::{Child, PAUSE};
use super::frames::{self, Kind, LastWords};
use super::ring::Ring;
use super::signals;
use crate::importer::reporter::say;

/// Holds the temporary folder, and marks a process as a child.
pub const SCRATCH: &str = "FMU_HARNESS_SCRATCH";
const RING_BYTES: usize = 1 << 20;
/// How long an interrupted child gets to end by itself.
const GRACE: Duration = Duration::from_secs(1);

/// Takes what a child sends.
pub trait Receiver {
    fn receive(&mut self, part: u8, content: &[u8]) -> Result<()>;

    /// Comes when nothing more is waiting.
    fn flush(&mut self) -> Result<()>;
}

/// Gives the child's exit status, or says how it ended without one.
pub fn supervise(
    command: &mut Command,
    time_limit: Option<Duration>,
    receiver: &mut impl Receiver,
) -> Result<u8> {
    signals::catch()?;
    let scratch = TempDir::with_prefix("fmu-harness-")?;
    let mut ring = Ring::create(scratch.path(), RING_BYTES)?;
    let mut child = Child::start(command.env(SCRATCH, std::path::absolute(scratch.path())?))?;
    let (mut last_words, mut exit_code) = (LastWords::default(), None);
    let status = watch(&mut child, &mut ring, time_limit, &mut |frame| match frame {
        Some((Kind::Result(part), content)) => receiver.receive(part, content),
        Some((kind, content)) => {
            exit_code = content.first().copied().filter(|_| kind == Kind::Finished).or(exit_code);
            last_words.hear(kind, content);
            Ok(())
        }
        None => receiver.flush(),
    })?;
    let Some(code) = exit_code else {
        ensure!(!signals::has_caught(), "interrupted");
        let problem = match status {
            Some(status) => format!("the process that ran the FMU crashed ({status})"),
            None => format!(
                "the run was stopped at its time limit of {:?}",
                time_limit.unwrap_or_default()
            ),
        };
        bail!(last_words.after(&(problem + &ring.counts().whereabouts.describe())));
    };
    // The exit handlers of PythonFMU3, for one, use memory that they have freed.
    if let Some(status) = status.filter(|status| status.code() != Some(code.into())) {
        say(format_args!("warning: the FMU crashed after the work was done ({status})"));
    }
    Ok(code)
}

/// Takes a frame, or `None` when no more is waiting.
type Handler<'a> = dyn FnMut(Option<(Kind, &[u8])>) -> Result<()> + 'a;

/// Hands on all that the child sends. The status is `None` if it had to be killed.
fn watch(
    child: &mut Child,
    ring: &mut Ring,
    time_limit: Option<Duration>,
    handle: &mut Handler,
) -> Result<Option<ExitStatus>> {
    let (mut deadline, mut unread) =
        (time_limit.and_then(|limit| Instant::now().checked_add(limit)), Vec::new());
    loop {
        if signals::has_caught() && ring.counts().stop.swap(1, Ordering::Relaxed) == 0 {
            deadline = Some(Instant::now() + GRACE);
        }
        let status = child.process.try_wait()?;
        let is_overdue =
            status.is_none() && deadline.is_some_and(|deadline| Instant::now() > deadline);
        if is_overdue {
            child.kill();
        }
        let length = ring.read(&mut unread);
        frames::drain(&mut unread, |kind, content| handle(Some((kind, content))))?;
        handle(None)?;
        if status.is_some() || is_overdue {
            return Ok(status);
        }
        if length < 1 << 16 {
            std::thread::sleep(PAUSE);
        }
    }
}

/// The child's way to its parent.
#[derive(Clone)]
pub struct Parent(Arc<Mutex<Ring>>);

impl Parent {
    /// `None` if this process is the one that the user started.
    pub fn of_this_process() -> Result<Option<Self>> {
        let Some(scratch) = env::var_os(SCRATCH).map(PathBuf::from) else { return Ok(None) };
        live_as_child()?;
        let _ = tempfile::env::override_temp_dir(&scratch);
        Ring::share_whereabouts(&scratch)?;
        let parent = Self(Arc::new(Mutex::new(Ring::open(&scratch)?)));
        let listener = parent.clone();
        LastWords::pass_on(move |kind, content| listener.send(kind, content));
        Ok(Some(parent))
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
        let goes_on = self.ring().counts().stop.load(Ordering::Relaxed) == 0;
        goes_on.then_some(()).ok_or_else(|| anyhow!("interrupted"))
    }
}

/// Makes this process outlast an interrupt, but not its parent. If that is killed outright, the
/// cleaning falls to this one.
pub fn live_as_child() -> Result<()> {
    signals::catch()?;
    signals::end_with_parent(|| drop(env::var_os(SCRATCH).map(fs::remove_dir_all)));
    Ok(())
}
