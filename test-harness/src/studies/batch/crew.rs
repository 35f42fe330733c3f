//! Threads that each own some work, and do it whenever they are told. The caller is the first of them.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle, Thread};
use std::time::{Duration, Instant};

/// Waking a thread takes as long as a hundred steps, so one that waits stays awake for this long.
const WAKEFUL: Duration = Duration::from_micros(300);

pub trait Work: Send + 'static {
    fn run(&mut self);
}

struct Post<W> {
    work: Mutex<W>,
    is_due: AtomicBool,
    is_over: AtomicBool,
    caller: Mutex<Thread>,
}

pub struct Crew<W: Work> {
    posts: Vec<Arc<Post<W>>>,
    /// One for each post but the first.
    threads: Vec<JoinHandle<()>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn wait_until(is_done: impl Fn() -> bool) {
    let began = Instant::now();
    while !is_done() {
        if began.elapsed() < WAKEFUL { thread::yield_now() } else { thread::park() }
    }
}

impl<W: Work> Post<W> {
    fn serve(&self) {
        loop {
            wait_until(|| self.is_due.load(Ordering::Acquire));
            if self.is_over.load(Ordering::Relaxed) {
                return;
            }
            // The caller must not wait for ever.
            let _ = std::panic::catch_unwind(|| lock(&self.work).run());
            self.is_due.store(false, Ordering::Release);
            lock(&self.caller).unpark();
        }
    }
}

impl<W: Work> Crew<W> {
    pub fn new(works: impl Iterator<Item = W>) -> std::io::Result<Self> {
        let post = |work: W| Post {
            work: work.into(),
            is_due: false.into(),
            is_over: false.into(),
            caller: thread::current().into(),
        };
        let mut crew = Self { posts: works.map(post).map(Arc::new).collect(), threads: Vec::new() };
        for post in crew.posts.iter().skip(1) {
            let post = Arc::clone(post);
            // As much as a main thread has.
            crew.threads
                .push(thread::Builder::new().stack_size(8 << 20).spawn(move || post.serve())?);
        }
        Ok(crew)
    }

    pub fn works(&self) -> impl Iterator<Item = MutexGuard<'_, W>> {
        self.posts.iter().map(|post| lock(&post.work))
    }

    /// Has the others run, and meanwhile does the first's work by `own`.
    pub fn run(&mut self, own: impl FnOnce(&mut W)) {
        for (post, helper) in self.posts.iter().skip(1).zip(&self.threads) {
            *lock(&post.caller) = thread::current();
            post.is_due.store(true, Ordering::Release);
            helper.thread().unpark();
        }
        own(&mut lock(&self.posts[0].work));
        wait_until(|| self.posts.iter().all(|post| !post.is_due.load(Ordering::Acquire)));
        assert!(self.posts.iter().all(|post| !post.work.is_poisoned()), "a thread has panicked");
    }
}

impl<W: Work> Drop for Crew<W> {
    fn drop(&mut self) {
        for (post, helper) in self.posts.iter().skip(1).zip(self.threads.drain(..)) {
            post.is_over.store(true, Ordering::Relaxed);
            post.is_due.store(true, Ordering::Release);
            helper.thread().unpark();
            let _ = helper.join();
        }
    }
}
