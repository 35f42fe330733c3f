//! What the instances of one process share. Calls on one instance take turns, so that an importer's
//! race, or its call after a free, is a finding rather than a crash.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use super::findings::Findings;
use super::history::History;
use super::value_log::ValueLog;
use super::variables::Variables;

/// All that the audit keeps about one instance.
pub struct Record {
    pub variables: Variables,
    pub history: History,
    pub findings: Findings,
    pub value_log: ValueLog,
    pub calls: u64,
    pub has_returned_fatal: bool,
}

/// Tells running threads apart. The standard library's own gives each thread a destructor in this
/// library, which crashes a host whose thread ends after the library was unloaded.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ThreadId(u64);

impl ThreadId {
    pub fn current() -> Self {
        static ISSUED: AtomicU64 = AtomicU64::new(0);
        thread_local!(static OWN: u64 = ISSUED.fetch_add(1, Ordering::Relaxed));
        Self(OWN.with(|own| *own))
    }
}

enum Lock {
    Idle(Box<Record>),
    /// A call on this thread has the record.
    Busy(ThreadId),
}

pub struct Process {
    locks: BTreeMap<usize, Lock>,
    pub instances_made: usize,
    /// Whether an instance has asked to be the only one.
    pub is_taken: bool,
    /// The thread that got Fatal, if one has.
    pub fatal_on: Option<ThreadId>,
}

static PROCESS: Mutex<Process> = Mutex::new(Process {
    locks: BTreeMap::new(),
    instances_made: 0,
    is_taken: false,
    fatal_on: None,
});
static TURN: Condvar = Condvar::new();

pub fn process() -> MutexGuard<'static, Process> {
    PROCESS.lock().unwrap_or_else(PoisonError::into_inner)
}

pub enum Turn {
    Alone(Box<Record>),
    /// It came during another thread's call, and has waited.
    Waited(Box<Record>),
    /// It came from the importer's callback, during a call on this thread.
    Nested,
    NoInstance,
}

/// Takes an instance's record, until [`end_turn`].
pub fn take_turn(handle: usize) -> Turn {
    let (mut process, me, mut has_waited) = (process(), ThreadId::current(), false);
    loop {
        let Some(lock) = process.locks.get_mut(&handle) else { return Turn::NoInstance };
        match std::mem::replace(lock, Lock::Busy(me)) {
            Lock::Idle(record) if has_waited => return Turn::Waited(record),
            Lock::Idle(record) => return Turn::Alone(record),
            Lock::Busy(thread) if thread == me => return Turn::Nested,
            other => *lock = other,
        }
        has_waited = true;
        process = TURN.wait(process).unwrap_or_else(PoisonError::into_inner);
    }
}

/// Without a record, the instance is gone.
pub fn end_turn(handle: usize, record: Option<Box<Record>>) {
    match record {
        Some(record) => process().locks.insert(handle, Lock::Idle(record)),
        None => process().locks.remove(&handle),
    };
    TURN.notify_all();
}
