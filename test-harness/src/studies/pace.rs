//! Keeps simulated time to the wall clock.

use std::time::{Duration, Instant};

/// The caller gets a turn at least this often, as to see an interrupt.
pub const LONGEST_NAP: Duration = Duration::from_millis(100);

/// Ties a simulated time to the present moment.
#[derive(Clone, Copy)]
pub struct Pacer {
    began: Instant,
    start_time: f64,
}

impl Pacer {
    /// It is `time` now.
    pub fn new(time: f64) -> Self {
        Self { began: Instant::now(), start_time: time }
    }

    /// By how many seconds the wall clock is past a simulated time.
    pub fn lag(&self, time: f64) -> f64 {
        self.began.elapsed().as_secs_f64() - (time - self.start_time)
    }

    /// Sleeps towards a simulated time, and says whether that has come.
    pub fn nap_until(&self, time: f64) -> bool {
        let left = Duration::try_from_secs_f64(-self.lag(time)).unwrap_or_default();
        std::thread::sleep(left.min(LONGEST_NAP));
        left <= LONGEST_NAP
    }
}
