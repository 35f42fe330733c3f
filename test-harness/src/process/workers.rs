//! Makes many runs side by side, in other processes. Then no run can affect another, whatever its
//! instances share, and a crash or a hang costs only that run.
//!
//! Each worker is this program, started anew, and takes over before `main`. So the caller may have
//! threads, which a fork would not allow. Short runs are sent several at a time.

use std::collections::BTreeMap;
use std::io::{self, Read, Write};
use std::num::NonZeroUsize;
use std::process::Stdio;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Context, Result, bail};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::TempDir;

use super::child::Child;
use super::frames::{self, Kind, LastWords};
use super::program;
use super::ring::{LEAST_CAPACITY, Ring};
use super::worker::{FOLDER, JOB_FILE, LONGEST_SILENCE};

/// How far the runs may get ahead of one that has not ended. Their answers wait in memory.
const MOST_WAITING: usize = 100_000;
const MOST_WAITING_BYTES: usize = 32 << 20;
/// A process makes no more runs than this, which bounds what they can leak.
const MOST_AT_A_TIME: usize = 256;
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
    /// How many runs a worker is asked for at a time.
    portion: usize,
    pub time_limit: Option<Duration>,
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
    /// The runs that it was asked for, each with its request.
    runs: Vec<(u64, Vec<u8>)>,
    /// Once those have begun: how far they had got at the last look, and since when.
    progress: Option<([usize; 2], Instant)>,
    _folder: TempDir,
}

/// By the numbers of the runs.
#[derive(Default)]
struct Backlog {
    /// Those that a worker was asked for, and did not get to.
    requests: BTreeMap<u64, Vec<u8>>,
    /// Those that wait for an earlier one.
    answers: BTreeMap<u64, Answer>,
    bytes: usize,
}

impl Backlog {
    fn keep(&mut self, run: u64, answer: Answer) {
        self.bytes += answer.as_ref().map_or(0, Vec::len);
        self.answers.insert(run, answer);
    }

    fn take(&mut self, run: u64) -> Option<Answer> {
        self.answers
            .remove(&run)
            .inspect(|answer| self.bytes -= answer.as_ref().map_or(0, Vec::len))
    }

    fn is_full(&self) -> bool {
        self.answers.len() >= MOST_WAITING || self.bytes >= MOST_WAITING_BYTES
    }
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
            portion: 1,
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
        let (mut requests, mut backlog, mut due) = ((0..).zip(requests), Backlog::default(), 0);
        let mut report = |run, answer: Answer| match answer {
            Ok(bytes) => report(run, Ok(frames::decode(&bytes)?)),
            Err(problem) => report(run, Err(problem)),
        };
        loop {
            if let Err(interrupt) = go_on() {
                return backlog
                    .answers
                    .into_iter()
                    .try_for_each(|(run, it)| report(run, it))
                    .and(Err(interrupt));
            }
            self.hand_out(&mut requests, &mut backlog)?;
            // Only now, so that the workers are busy meanwhile.
            let first_due = due;
            while let Some(answer) = backlog.take(due) {
                report(due, answer)?;
                due += 1;
            }
            if self.busy() == 0 && due == first_due {
                return Ok(());
            }
            if let Some(Ok(mail)) = (self.busy() > 0).then(|| self.mail.1.recv_timeout(PAUSE)) {
                self.open(mail, &mut backlog)?;
            }
            self.stop_overdue(&mut backlog);
        }
    }

    fn busy(&self) -> usize {
        self.workers.iter().filter(|it| !it.runs.is_empty()).count()
    }

    fn hand_out(
        &mut self,
        requests: &mut impl Iterator<Item = (u64, impl Serialize)>,
        backlog: &mut Backlog,
    ) -> Result<()> {
        while self.busy() < self.most {
            // Towards the end each takes less, so that all finish together.
            let share = (backlog.requests.len().saturating_add(requests.size_hint().0) / self.most)
                .clamp(1, self.portion);
            let mut runs: Vec<_> =
                std::iter::from_fn(|| backlog.requests.pop_first()).take(share).collect();
            for (run, request) in
                requests.take(if backlog.is_full() { 0 } else { share - runs.len() })
            {
                runs.push((run, frames::encode(&request)?));
            }
            if runs.is_empty() {
                break;
            }
            self.idle_worker()?.ask(runs)?;
        }
        Ok(())
    }

    fn idle_worker(&mut self) -> Result<&mut Worker> {
        let index =
            self.workers.iter().position(|it| it.runs.is_empty()).unwrap_or(self.workers.len());
        if index == self.workers.len() {
            self.started += 1;
            let worker = Worker::start(self.started, &self.scratch, self.mail.0.clone());
            self.workers.push(worker.context("can't start a process for a run")?);
        }
        Ok(&mut self.workers[index])
    }

    fn open(&mut self, (number, frame): Mail, backlog: &mut Backlog) -> Result<()> {
        let Some(index) = self.workers.iter().position(|it| it.number == number) else {
            return Ok(());
        };
        let worker = &mut self.workers[index];
        match frame {
            Some((Kind::Finished, answers)) => {
                let (answers, mut runs): (Vec<&[u8]>, _) =
                    (postcard::from_bytes(&answers)?, worker.runs.drain(..));
                self.portion = (2 * answers.len()).clamp(1, MOST_AT_A_TIME);
                answers
                    .into_iter()
                    .zip(&mut runs)
                    .for_each(|(answer, (run, _))| backlog.keep(run, Ok(answer.into())));
                backlog.requests.extend(runs);
                worker.progress = None;
            }
            Some((Kind::Failed, reason)) => bail!("{}", String::from_utf8_lossy(&reason)),
            Some((Kind::Alive, _)) => worker.progress = Some(([0; 2], Instant::now())),
            Some((kind, content)) => worker.last_words.hear(kind, &content),
            None => {
                let status = worker.child.wait(LAST_MOMENT, || Ok(()))?;
                let status = status.map_or("it closed its pipe".into(), |it| it.to_string());
                let finished = worker.finished();
                self.give_up(index, finished, format!("the FMU crashed ({status})"), backlog);
            }
        }
        Ok(())
    }

    fn stop_overdue(&mut self, backlog: &mut Backlog) {
        let limit = self.time_limit.unwrap_or(LONGEST_SILENCE);
        let overdue = self.workers.iter_mut().enumerate().find_map(|(index, worker)| {
            // A time limit holds for the whole run, however that moves on.
            let heartbeat = &worker.ring.counts().heartbeat;
            let now = [
                worker.finished(),
                self.time_limit.map_or(heartbeat.load(Ordering::Relaxed), |_| 0),
            ];
            let (seen, since) = worker.progress.as_mut()?;
            if std::mem::replace(seen, now) != now {
                *since = Instant::now();
            }
            (since.elapsed() > limit).then_some((index, now[0]))
        });
        let Some((index, finished)) = overdue else { return };
        self.time_lost += limit;
        let problem = match self.time_limit {
            Some(_) => format!("the run was stopped at its time limit of {limit:?}"),
            None => format!("the FMU took no step within the time limit of {limit:?}"),
        };
        self.give_up(index, finished, problem, backlog);
    }

    /// Ends a worker, and fails the run after so many finished ones. Its others are asked for again.
    fn give_up(&mut self, index: usize, finished: usize, problem: String, backlog: &mut Backlog) {
        let mut worker = self.workers.swap_remove(index);
        worker.child.kill();
        self.portion = 1;
        if let Some(last) = worker.runs.len().checked_sub(1) {
            let problem =
                worker.last_words.after(&(problem + &worker.ring.counts().whereabouts.describe()));
            backlog.keep(worker.runs.remove(finished.min(last)).0, Err(problem));
            backlog.requests.extend(worker.runs);
        }
    }
}

impl Worker {
    fn start(number: u64, scratch: &TempDir, mail: Sender<Mail>) -> Result<Self> {
        let folder = TempDir::new_in(std::path::absolute(scratch.path())?)?;
        let ring = Ring::create(folder.path(), LEAST_CAPACITY)?;
        let mut command = program::command()?;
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
            runs: Vec::new(),
            progress: None,
            _folder: folder,
        })
    }

    /// If the worker has gone, the end of its frames will say so.
    fn ask(&mut self, runs: Vec<(u64, Vec<u8>)>) -> Result<()> {
        self.ring.counts().finished.store(0, Ordering::Relaxed);
        let requests = frames::encode(&runs.iter().map(|it| &it.1).collect::<Vec<_>>())?;
        (self.runs, self.last_words) = (runs, LastWords::default());
        let frame = [&frames::header(Kind::Result(0), &requests), &requests[..]].concat();
        self.child.process.stdin.iter_mut().for_each(|pipe| drop(pipe.write_all(&frame)));
        Ok(())
    }

    fn finished(&self) -> usize {
        self.ring.counts().finished.load(Ordering::Relaxed)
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
