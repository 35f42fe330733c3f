//! A worker's side: takes its job, and answers one request after another.

use std::env;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::frames::{self, HEADER_BYTES, Kind, LastWords};
use super::ring::{Counts, Ring};

/// Holds a worker's own folder, and marks a process as one.
pub const FOLDER: &str = "FMU_HARNESS_WORKER";
/// It is beside those folders.
pub const JOB_FILE: &str = "job";
/// Without a time limit, a run that takes no step for so long has hung.
pub const LONGEST_SILENCE: Duration = Duration::from_secs(600);
/// Whether each request has a process of its own. Otherwise all runs of a worker follow each other.
pub const FORKS: bool = cfg!(unix);
/// Once its runs have taken so long, or given so much, a worker answers and leaves the rest.
const LONGEST_TURN: Duration = Duration::from_millis(50);
const LARGEST_ANSWER: usize = 1 << 20;

pub struct Worker {
    /// What kind of job it is.
    pub kind: String,
    job: Vec<u8>,
    answers: Arc<File>,
    counts: &'static Counts,
}

/// If this process was started as a worker, does `work` and exits.
pub fn take_over(work: fn(Worker) -> Result<()>) {
    let Some(folder) = env::var_os(FOLDER).map(PathBuf::from) else { return };
    // SAFETY: There is no other thread yet. A program that the FMU starts must not become a worker.
    unsafe { env::remove_var(FOLDER) };
    if let Ok(answers) = take_standard_output().map(Arc::new)
        && let Err(error) = Worker::new(&folder, answers.clone()).and_then(work)
    {
        send(&answers, Kind::Failed, format!("{error:#}").as_bytes());
    }
    signal_hook::low_level::exit(0)
}

impl Worker {
    fn new(folder: &Path, answers: Arc<File>) -> Result<Self> {
        let _ = tempfile::env::override_temp_dir(folder);
        let counts = Ring::share_whereabouts(folder)?;
        let bytes = fs::read(folder.with_file_name(JOB_FILE))?;
        let (kind, job) = postcard::take_from_bytes(&bytes)?;
        Ok(Self { kind, job: job.into(), answers, counts })
    }

    pub fn job<J: DeserializeOwned>(&mut self) -> Result<J> {
        frames::decode(&std::mem::take(&mut self.job))
    }

    /// `work` makes one run, and calls its second argument whenever that has moved on. Besides its
    /// answer, it says whether it has left the process fit for another run.
    pub fn serve<R: DeserializeOwned, A: Serialize>(
        self,
        work: impl Fn(R, &mut dyn FnMut()) -> (A, bool),
    ) -> Result<()> {
        let answers = self.answers.clone();
        LastWords::pass_on(move |kind, content| send(&answers, kind, content));
        each_request(&|requests| {
            let (began, heartbeat) = (Instant::now(), &self.counts.heartbeat);
            send(&self.answers, Kind::Alive, &[]);
            let (mut answers, mut count) = (Vec::new(), 0_usize);
            let mut on_row = || {
                heartbeat
                    .store(heartbeat.load(Ordering::Relaxed).wrapping_add(1), Ordering::Relaxed)
            };
            for request in postcard::from_bytes::<Vec<&[u8]>>(requests)? {
                self.counts.whereabouts.clear();
                self.counts.finished.store(count, Ordering::Relaxed);
                let (answer, is_fit) = work(frames::decode(request)?, &mut on_row);
                let answer = frames::encode(&answer)?;
                answers.extend([frames::encode(&answer.len())?, answer].concat());
                count += 1;
                if !is_fit || began.elapsed() > LONGEST_TURN || answers.len() > LARGEST_ANSWER {
                    break;
                }
            }
            unsafe extern "C" {
                fn fflush(file: *mut libc::FILE) -> libc::c_int;
            }
            // SAFETY: With NULL it writes out all that the FMU has printed, which a quick exit would lose.
            unsafe { fflush(std::ptr::null_mut()) };
            send(&self.answers, Kind::Finished, &[frames::encode(&count)?, answers].concat());
            Ok(())
        })
    }
}

fn send(mut pipe: &File, kind: Kind, content: &[u8]) {
    let _ = pipe.write_all(&[&frames::header(kind, content), content].concat());
}

/// `None` once the parent has gone.
fn next_request() -> Option<Vec<u8>> {
    let mut header = [0; HEADER_BYTES];
    io::stdin().read_exact(&mut header).ok()?;
    let mut request = vec![0; u32::from_le_bytes(*header.last_chunk()?) as usize];
    io::stdin().read_exact(&mut request).ok().map(|()| request)
}

/// Keeps standard output for the answers, and sends what the FMU prints there to standard error.
fn take_standard_output() -> io::Result<File> {
    #[cfg(unix)]
    let own = std::os::fd::AsFd::as_fd(&io::stdout()).try_clone_to_owned()?;
    #[cfg(windows)]
    let own = std::os::windows::io::AsHandle::as_handle(&io::stdout()).try_clone_to_owned()?;
    // SAFETY: It takes no pointer.
    unsafe { libc::dup2(2, 1) };
    Ok(own.into())
}

/// Forks for each request. This process has one thread, and never loads the FMU.
#[cfg(unix)]
fn each_request(answer: &dyn Fn(&[u8]) -> Result<()>) -> Result<()> {
    /// The exit status of a run that has sent its answer.
    const ANSWERED: i32 = 113;
    while let Some(request) = next_request() {
        // SAFETY: There is no other thread, and the new process never returns.
        let process = unsafe { libc::fork() };
        if process == 0 {
            std::thread::spawn(end_with_requests);
            let answered =
                std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| answer(&request)));
            signal_hook::low_level::exit(if matches!(answered, Ok(Ok(()))) { ANSWERED } else { 2 });
        }
        let mut status = 0;
        // SAFETY: It is a child of this process.
        let has_ended = process > 0 && unsafe { libc::waitpid(process, &mut status, 0) } == process;
        anyhow::ensure!(
            has_ended,
            "can't start a process for a run: {}",
            io::Error::last_os_error()
        );
        // A crash may have cut a frame short, so this process ends in the same way, and another starts.
        if libc::WIFSIGNALED(status) {
            signal_hook::low_level::raise(libc::WTERMSIG(status))?;
        }
        if !libc::WIFEXITED(status) || libc::WEXITSTATUS(status) != ANSWERED {
            signal_hook::low_level::exit(libc::WEXITSTATUS(status));
        }
    }
    Ok(())
}

/// Ends a run that its parent has left, even if it hangs.
#[cfg(unix)]
fn end_with_requests() {
    let mut entry = libc::pollfd { fd: libc::STDIN_FILENO, events: 0, revents: 0 };
    // SAFETY: The list has that one entry. With no events asked for, only the pipe's end wakes it.
    while unsafe { libc::poll(&mut entry, 1, -1) } < 1 {}
    signal_hook::low_level::exit(2);
}

#[cfg(not(unix))]
fn each_request(answer: &dyn Fn(&[u8]) -> Result<()>) -> Result<()> {
    let (sender, requests) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        while next_request().is_some_and(|request| sender.send(request).is_ok()) {}
        signal_hook::low_level::exit(0);
    });
    requests.into_iter().try_for_each(|request| answer(&request))
}
