//! Makes each run of a sweep in a process of its own. Then no run can affect another, whatever its
//! instances share, and a crash or a hang costs only that run.
//!
//! The processes are forks of one that has read the files but has never loaded the FMU.

use std::collections::BTreeMap;
use std::io::{PipeReader, PipeWriter, Read, Write};
use std::num::NonZeroUsize;
use std::os::fd::AsRawFd;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{io, panic};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use test_harness::{Outcome, Study};

use crate::child::Supervisor;
use crate::frames::{self, Kind, LastWords};
use crate::signals;

/// Without a time limit, a run that takes no step for so long has hung.
const LONGEST_SILENCE: Duration = Duration::from_secs(600);
/// How far the runs may get ahead of one that has not ended. Their rows wait in memory.
const MOST_WAITING: usize = 100_000;
const POLL_MILLISECONDS: i32 = 50;

/// The part of an outcome that only its run can know. JSON has no NaN, so figures are bits.
#[derive(Default, Serialize, Deserialize)]
struct Report {
    end_time: Option<f64>,
    figures: Vec<[u64; 3]>,
    error: Option<String>,
    warnings: Vec<String>,
}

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
    study: &Study,
    at_a_time: Option<NonZeroUsize>,
    time_limit: Option<Duration>,
    supervisor: &Supervisor,
    mut report: impl FnMut(Outcome) -> Result<()>,
) -> Result<()> {
    let at_a_time = at_a_time.map_or_else(std::thread::available_parallelism, Ok)?.get();
    let (mut unstarted, mut due) = (study.runs.clone(), study.runs.start);
    let (mut workers, mut waiting) = (Vec::new(), BTreeMap::new());
    while due < study.runs.end {
        if let Err(interrupt) = supervisor.check_interrupt() {
            return waiting.into_values().try_for_each(report).and(Err(interrupt));
        }
        while workers.len() < at_a_time
            && waiting.len() < MOST_WAITING
            && let Some(run) = unstarted.next()
        {
            workers.push(Worker::start(study, run).context("can't start a process for a run")?);
        }
        for (index, is_ready) in poll(&workers).into_iter().enumerate().rev() {
            if let Some(ended) = workers[index].attend(is_ready, time_limit)? {
                let run = workers.swap_remove(index).run;
                waiting.insert(run, ended.into_outcome(study, run));
            }
        }
        while let Some(outcome) = waiting.remove(&due) {
            report(outcome)?;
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
    fn start(study: &Study, run: u64) -> io::Result<Self> {
        let (pipe, sender) = io::pipe()?;
        // SAFETY: The only other thread sleeps and holds no lock, and the new process never returns.
        match unsafe { libc::fork() } {
            -1 => Err(io::Error::last_os_error()),
            0 => {
                let worked =
                    panic::catch_unwind(panic::AssertUnwindSafe(|| work(study, run, sender)));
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
                Kind::Finished => report = Some(serde_json::from_slice(content)?),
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
        Ok(Some(Report { error: Some(self.last_words.after(&problem)), ..Report::default() }))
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

fn work(study: &Study, run: u64, sender: PipeWriter) {
    signals::end_with_parent(|| ());
    let sender = Arc::new(sender);
    let send = move |kind, content: &[u8]| {
        drop((&*sender).write_all(&[&frames::header(kind, content), content].concat()))
    };
    LastWords::pass_on(send.clone());
    let mut last_sent = Instant::now();
    let Outcome { end_time, figures, error, warnings, .. } = study.watched_outcome(run, || {
        if last_sent.elapsed() > LONGEST_SILENCE / 100 {
            last_sent = Instant::now();
            send(Kind::Alive, &[]);
        }
    });
    // SAFETY: With NULL it writes out all that the FMU has printed, which an exit from here would lose.
    unsafe { libc::fflush(std::ptr::null_mut()) };
    let figures = figures.into_iter().map(|it| it.map(f64::to_bits)).collect();
    send(
        Kind::Finished,
        &serde_json::to_vec(&Report { end_time, figures, error, warnings }).unwrap_or_default(),
    );
}

impl Report {
    fn into_outcome(self, study: &Study, run: u64) -> Outcome {
        let Self { end_time, figures, error, warnings } = self;
        let figures = figures.into_iter().map(|it| it.map(f64::from_bits)).collect();
        Outcome { run, parameters: study.parameters_of(run), end_time, figures, error, warnings }
    }
}
