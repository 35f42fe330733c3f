//! Makes each run of a sweep or a fit in a process of its own. Then no run can affect another, whatever its
//! instances share, and a crash or a hang costs only that run.
//!
//! The processes are forks of one that has read the files but has never loaded the FMU.

use std::collections::BTreeMap;
use std::io::{PipeReader, PipeWriter, Read, Write};
use std::num::NonZeroUsize;
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{io, panic};

use anyhow::{Context, Result};

use crate::child::Supervisor;
use crate::frames::{self, Kind, LastWords};
use crate::signals;

/// Without a time limit, a run that takes no step for so long has hung.
const LONGEST_SILENCE: Duration = Duration::from_secs(600);
/// How far the runs may get ahead of one that has not ended. Their rows wait in memory.
const MOST_WAITING: usize = 100_000;
const POLL_MILLISECONDS: i32 = 50;

/// Makes a run, calls its second argument whenever that has moved on, and gives the result as bytes.
pub type Work<'a> = dyn Fn(u64, &mut dyn FnMut()) -> Vec<u8> + 'a;
/// Those bytes, or why the process gave none.
pub type Report = Result<Vec<u8>, String>;

/// A run under way. Dropping it ends its process.
struct Worker {
    run: u64,
    process: Option<libc::pid_t>,
    pipe: PipeReader,
    unread: Vec<u8>,
    last_words: LastWords,
    began: Instant,
    last_heard: Instant,
}

/// Reports the outcomes in order. After an interrupt, it reports all that there are.
pub fn run(
    runs: Range<u64>,
    work: &Work,
    at_a_time: Option<NonZeroUsize>,
    time_limit: Option<Duration>,
    supervisor: &Supervisor,
    mut report: impl FnMut(u64, Report) -> Result<()>,
) -> Result<()> {
    let at_a_time = at_a_time.map_or_else(std::thread::available_parallelism, Ok)?.get();
    let (mut unstarted, mut due) = (runs.clone(), runs.start);
    let (mut workers, mut waiting) = (Vec::new(), BTreeMap::new());
    while due < runs.end {
        if let Err(interrupt) = supervisor.check_interrupt() {
            return waiting
                .into_iter()
                .try_for_each(|(run, it)| report(run, it))
                .and(Err(interrupt));
        }
        while workers.len() < at_a_time
            && waiting.len() < MOST_WAITING
            && let Some(run) = unstarted.next()
        {
            workers.push(Worker::start(work, run).context("can't start a process for a run")?);
        }
        for (index, is_ready) in poll(&workers).into_iter().enumerate().rev() {
            if let Some(ended) = workers[index].attend(is_ready, time_limit)? {
                let run = workers.swap_remove(index).run;
                waiting.insert(run, ended);
            }
        }
        while let Some(outcome) = waiting.remove(&due) {
            report(due, outcome)?;
            due += 1;
        }
    }
    Ok(())
}

/// Waits a little, and says which of the workers have sent something or ended.
fn poll(workers: &[Worker]) -> Vec<bool> {
    let entry = |worker: &Worker| libc::pollfd {
        fd: worker.pipe.as_raw_fd(),
        events: libc::POLLIN,
        revents: 0,
    };
    let mut entries: Vec<_> = workers.iter().map(entry).collect();
    // SAFETY: The list has that many entries. If a signal ends the call, none is marked.
    unsafe { libc::poll(entries.as_mut_ptr(), entries.len() as _, POLL_MILLISECONDS) };
    entries.iter().map(|entry| entry.revents != 0).collect()
}

impl Worker {
    fn start(work: &Work, run: u64) -> io::Result<Self> {
        let (pipe, sender) = io::pipe()?;
        // SAFETY: The only other thread sleeps and holds no lock, and the new process never returns.
        match unsafe { libc::fork() } {
            -1 => Err(io::Error::last_os_error()),
            0 => {
                let worked =
                    panic::catch_unwind(panic::AssertUnwindSafe(|| serve(work, run, sender)));
                // The destructors and exit handlers are the parent's.
                signal_hook::low_level::exit(worked.map_or(2, |()| 0))
            }
            process => {
                let (now, (unread, last_words)) = (Instant::now(), Default::default());
                Ok(Self {
                    run,
                    process: Some(process),
                    pipe,
                    unread,
                    last_words,
                    began: now,
                    last_heard: now,
                })
            }
        }
    }

    /// Gives the report once the run is over, one way or another.
    fn attend(&mut self, is_ready: bool, time_limit: Option<Duration>) -> Result<Option<Report>> {
        let (mut chunk, mut report) = ([0; 1 << 14], None);
        let length = if is_ready { self.pipe.read(&mut chunk)? } else { 0 };
        self.unread.extend(&chunk[..length]);
        frames::drain(&mut self.unread, |kind, content| {
            match kind {
                Kind::Finished => report = Some(Ok(content.into())),
                Kind::Alive => self.last_heard = Instant::now(),
                _ => self.last_words.hear(kind, content),
            }
            anyhow::Ok(())
        })?;
        let problem = match time_limit {
            _ if report.is_some() => return Ok(report),
            _ if is_ready && length == 0 => format!("the FMU crashed ({})", self.end()),
            Some(limit) if self.began.elapsed() > limit => {
                format!("the run was stopped at its time limit of {limit:?}")
            }
            None if self.last_heard.elapsed() > LONGEST_SILENCE => {
                format!("the FMU took no step within the time limit of {LONGEST_SILENCE:?}")
            }
            _ => return Ok(None),
        };
        Ok(Some(Err(self.last_words.after(&problem))))
    }

    fn end(&mut self) -> ExitStatus {
        let mut status = 0;
        if let Some(process) = self.process.take() {
            // SAFETY: It is a child that has not been waited for. One that has ended keeps its status.
            unsafe {
                libc::kill(process, libc::SIGKILL);
                libc::waitpid(process, &mut status, 0);
            }
        }
        ExitStatus::from_raw(status)
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.end();
    }
}

fn serve(work: &Work, run: u64, sender: PipeWriter) {
    signals::end_with_parent(|| ());
    let sender = Arc::new(sender);
    let send = move |kind, content: &[u8]| {
        drop((&*sender).write_all(&[&frames::header(kind, content), content].concat()))
    };
    LastWords::pass_on(send.clone());
    let mut last_sent = Instant::now();
    let result = work(run, &mut || {
        if last_sent.elapsed() > LONGEST_SILENCE / 100 {
            last_sent = Instant::now();
            send(Kind::Alive, &[]);
        }
    });
    // SAFETY: With NULL it writes out all that the FMU has printed, which an exit from here would lose.
    unsafe { libc::fflush(std::ptr::null_mut()) };
    send(Kind::Finished, &result);
}
