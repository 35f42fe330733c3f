//! Makes many runs side by side, each in a process of its own. Then no run can affect another,
//! whatever its instances share, and a crash or a hang costs only that run.
//!
//! Each worker is this program, started anew, and takes over before `main`. So the caller may have
//! threads, which a fork would not allow.

use std::collections::BTreeMap;
use std::io::{self, Read, Write};
use std::num::NonZeroUsize;
use std::process::{Command, Stdio};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use anyhow::{Context, Result, bail};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::TempDir;

use super::child::Child;
use super::frames::{self, Kind, LastWords};
use super::ring::{LEAST_CAPACITY, Ring};
use super::worker::{FOLDER, JOB_FILE, LONGEST_SILENCE};

/// How far the runs may get ahead of one that has not ended. Their answers wait in memory.
const MOST_WAITING: usize = 100_000;
/// How often time limits and interrupts are looked at.
const PAUSE: Duration = Duration::from_millis(20);
/// How long a worker that has closed its pipe gets to end.
const LAST_MOMENT: Duration = Duration::from_secs(5);

/// The number of a worker, and a frame from it or the end of them.
type Mail = (u64, Option<(Kind, Vec<u8>)>);
/// What a run gave, or why it failed.
type Answer = Result<Vec<u8>, String>;

pub struct Workers {
    // Declared before the folder, because Windows can't delete what they have open.
    workers: Vec<Worker>,
    most: usize,
    started: u64,
    time_limit: Option<Duration>,
    /// How long was spent waiting for runs that were stopped.
    pub time_lost: Duration,
    mail: (Sender<Mail>, Receiver<Mail>),
    scratch: TempDir,
}

struct Worker {
    number: u64,
    child: Child,
    ring: Ring,
    last_words: LastWords,
    /// The run under way, and when it began and was last heard of.
    run: Option<(u64, Option<[Instant; 2]>)>,
    _folder: TempDir,
}

impl Workers {
    /// Every worker gets `job`. There is one for each core, unless a count is given.
    pub fn new(
        kind: &str,
        job: &impl Serialize,
        count: Option<NonZeroUsize>,
        time_limit: Option<Duration>,
    ) -> Result<Self> {
        let scratch = TempDir::with_prefix("fmu-workers-")?;
        fs::write(scratch.path().join(JOB_FILE), frames::encode(&(kind, job))?)?;
        let most = count.map_or_else(thread::available_parallelism, Ok)?.get();
        Ok(Self {
            workers: Vec::new(),
            most,
            started: 0,
            time_limit,
            time_lost: Duration::ZERO,
            mail: channel(),
            scratch,
        })
    }

    /// Reports the answer to each request in order, or why there is none. Once `go_on` fails, it
    /// reports all that there are.
    pub fn run<A: DeserializeOwned>(
        &mut self,
        requests: impl Iterator<Item: Serialize>,
        go_on: &dyn Fn() -> Result<()>,
        mut report: impl FnMut(u64, Result<A, String>) -> Result<()>,
    ) -> Result<()> {
        let (mut requests, mut waiting, mut due) =
            ((0..).zip(requests).peekable(), BTreeMap::new(), 0);
        let mut report = |run, answer: Answer| match answer {
            Ok(bytes) => report(run, Ok(frames::decode(&bytes)?)),
            Err(problem) => report(run, Err(problem)),
        };
        while requests.peek().is_some() || self.workers.iter().any(|it| it.run.is_some()) {
            if let Err(interrupt) = go_on() {
                return waiting
                    .into_iter()
                    .try_for_each(|(run, it)| report(run, it))
                    .and(Err(interrupt));
            }
            while self.workers.iter().filter(|it| it.run.is_some()).count() < self.most
                && waiting.len() < MOST_WAITING
                && let Some((run, request)) = requests.next()
            {
                self.idle_worker()?.ask(run, &frames::encode(&request)?);
            }
            if let Ok(mail) = self.mail.1.recv_timeout(PAUSE) {
                waiting.extend(self.open(mail)?);
            }
            waiting.extend(self.stop_overdue());
            while let Some(answer) = waiting.remove(&due) {
                report(due, answer)?;
                due += 1;
            }
        }
        Ok(())
    }

    fn idle_worker(&mut self) -> Result<&mut Worker> {
        let index =
            self.workers.iter().position(|it| it.run.is_none()).unwrap_or(self.workers.len());
        if index == self.workers.len() {
            self.started += 1;
            let worker = Worker::start(self.started, &self.scratch, self.mail.0.clone());
            self.workers.push(worker.context("can't start a process for a run")?);
        }
        Ok(&mut self.workers[index])
    }

    /// Gives a run's answer if it is over.
    fn open(&mut self, (number, frame): Mail) -> Result<Option<(u64, Answer)>> {
        let Some(index) = self.workers.iter().position(|it| it.number == number) else {
            return Ok(None);
        };
        let worker = &mut self.workers[index];
        match frame {
            Some((Kind::Finished, answer)) => {
                return Ok(worker.run.take().map(|(run, _)| (run, Ok(answer))));
            }
            Some((Kind::Failed, reason)) => bail!("{}", String::from_utf8_lossy(&reason)),
            Some((Kind::Alive, _)) => {
                let now = Instant::now();
                worker
                    .run
                    .iter_mut()
                    .for_each(|(_, times)| *times = Some([times.map_or(now, |it| it[0]), now]));
            }
            Some((kind, content)) => worker.last_words.hear(kind, &content),
            None => {
                let status = worker.child.wait(LAST_MOMENT, || Ok(()))?;
                let status = status.map_or("it closed its pipe".into(), |it| it.to_string());
                return Ok(self
                    .workers
                    .swap_remove(index)
                    .failure(format!("the FMU crashed ({status})")));
            }
        }
        Ok(None)
    }

    fn stop_overdue(&mut self) -> Option<(u64, Answer)> {
        let limit = self.time_limit.unwrap_or(LONGEST_SILENCE);
        let since = |worker: &Worker| Some(worker.run?.1?[usize::from(self.time_limit.is_none())]);
        let index = self
            .workers
            .iter()
            .position(|it| since(it).is_some_and(|since| since.elapsed() > limit))?;
        self.time_lost += limit;
        self.workers.swap_remove(index).failure(match self.time_limit {
            Some(_) => format!("the run was stopped at its time limit of {limit:?}"),
            None => format!("the FMU took no step within the time limit of {limit:?}"),
        })
    }
}

impl Worker {
    fn start(number: u64, scratch: &TempDir, mail: Sender<Mail>) -> Result<Self> {
        let folder = TempDir::new_in(std::path::absolute(scratch.path())?)?;
        let ring = Ring::create(folder.path(), LEAST_CAPACITY)?;
        let mut command = this_program()?;
        let mut child = Child::start_apart(
            command.env(FOLDER, folder.path()).stdin(Stdio::piped()).stdout(Stdio::piped()),
        )?;
        let pipe = child.process.stdout.take().context("it has no pipe")?;
        thread::spawn(move || {
            let _ =
                forward(pipe, |frame| mail.send((number, Some(frame))).map_err(io::Error::other));
            mail.send((number, None))
        });
        Ok(Self {
            number,
            child,
            ring,
            last_words: LastWords::default(),
            run: None,
            _folder: folder,
        })
    }

    /// If the worker has gone, the end of its frames will say so.
    fn ask(&mut self, run: u64, request: &[u8]) {
        self.ring.counts().whereabouts.clear();
        (self.run, self.last_words) = (Some((run, None)), LastWords::default());
        let frame = [&frames::header(Kind::Result(0), request), request].concat();
        self.child.process.stdin.iter_mut().for_each(|pipe| drop(pipe.write_all(&frame)));
    }

    fn failure(mut self, problem: String) -> Option<(u64, Answer)> {
        self.child.kill();
        Some((
            self.run?.0,
            Err(self.last_words.after(&(problem + &self.ring.counts().whereabouts.describe()))),
        ))
    }
}

fn forward(
    mut pipe: impl Read,
    mut send: impl FnMut((Kind, Vec<u8>)) -> io::Result<()>,
) -> io::Result<()> {
    let (mut chunk, mut unread) = (vec![0; 1 << 16], Vec::new());
    loop {
        match pipe.read(&mut chunk) {
            Ok(0) => return Ok(()),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            length => unread.extend(&chunk[..length?]),
        }
        frames::drain(&mut unread, |kind, content| send((kind, content.into())))?;
    }
}

fn this_program() -> Result<Command> {
    anyhow::ensure!(
        is_in_program(),
        "workers need test-harness to be linked into the program itself, and not into a plug-in"
    );
    Ok(Command::new(env::current_exe()?))
}

/// A host that has only loaded this code would not become a worker, but start as itself.
#[cfg(target_os = "linux")]
fn is_in_program() -> bool {
    // SAFETY: All zeros are a valid `Dl_info`, and neither call follows the address.
    let base_of = |address: usize| unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        libc::dladdr(address as _, &mut info);
        info.dli_fbase
    };
    // SAFETY: It takes no pointer.
    base_of(unsafe { libc::getauxval(libc::AT_PHDR) } as usize)
        == base_of(is_in_program as fn() -> bool as usize)
}

#[cfg(not(target_os = "linux"))]
fn is_in_program() -> bool {
    true
}
