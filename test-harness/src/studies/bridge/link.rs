//! What the links to all firmware have in common.

use std::io;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::sensed::Sensed;
use crate::studies::pace::Pacer;

/// What a link asks for.
pub enum Turn {
    /// Nothing yet.
    Wait,
    /// A step of this length, with the latest outputs.
    Step(f64),
    /// The same, after the vehicle has gone back to its start.
    Restart(f64),
}

/// One of the firmware's outputs.
#[derive(Clone, Copy)]
pub enum Output {
    /// It has none, or has switched this one off.
    Off,
    /// From 0 to 1 over the whole range.
    Fraction(f64),
    /// From 0 to 1 for a motor, and from -1 to 1 for what moves both ways.
    Signed(f64),
}

/// What has passed over a link.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Tally {
    /// Sound frames of outputs from the firmware.
    pub frames: u64,
    /// Steps that were over a step behind the clock, in real time.
    pub late: u64,
    /// Frames that should have come and did not, or that could not be sent.
    pub lost: u64,
    /// Frames that came again.
    pub repeated: u64,
    /// Packets that were short, foreign or not finite.
    pub dropped: u64,
    /// How often the firmware started anew.
    pub restarts: u64,
}

/// What a link has heard.
#[derive(Default)]
pub struct Heard {
    pub outputs: Vec<Output>,
    pub tally: Tally,
}

impl Heard {
    pub fn take(&mut self, outputs: impl IntoIterator<Item = Output>) {
        self.outputs.clear();
        self.outputs.extend(outputs);
        self.tally.frames += 1;
    }
}

pub trait Link {
    /// Where it is, and with whom.
    fn describe(&self) -> String;

    /// Waits a short while at most. The vehicle is at `time`.
    fn listen(&mut self, time: f64, heard: &mut Heard) -> Result<Turn>;

    /// Follows each step.
    fn answer(&mut self, sensed: &Sensed, tally: &mut Tally) -> Result<()>;
}

/// `None` if nothing came in time. Windows also reports here that an earlier datagram found no one.
pub fn unless_quiet<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    use io::ErrorKind::{ConnectionRefused, ConnectionReset, Interrupted, TimedOut, WouldBlock};
    match outcome {
        Err(error)
            if matches!(
                error.kind(),
                WouldBlock | TimedOut | Interrupted | ConnectionRefused | ConnectionReset
            ) =>
        {
            Ok(None)
        }
        other => other.map(Some),
    }
}

/// Watches a socket for a moment before the caller sleeps on it. In lockstep the answer is often that
/// near, and waking from sleep would take longer than the step.
#[cfg(unix)]
pub fn linger(socket: &impl std::os::fd::AsRawFd) {
    const MOMENT: std::time::Duration = std::time::Duration::from_micros(100);
    let (mut entry, began) = (
        libc::pollfd { fd: socket.as_raw_fd(), events: libc::POLLIN, revents: 0 },
        std::time::Instant::now(),
    );
    // SAFETY: The list has that one entry.
    while unsafe { libc::poll(&mut entry, 1, 0) } == 0 && began.elapsed() < MOMENT {
        std::thread::yield_now();
    }
}

#[cfg(not(unix))]
pub fn linger<Socket>(_: &Socket) {}

/// Gives steps as the wall clock reaches them.
pub struct RealTime {
    pub step: f64,
    pacer: Option<Pacer>,
}

impl RealTime {
    pub fn new(step: f64) -> Self {
        Self { step, pacer: None }
    }

    pub fn is_due(&mut self, time: f64, tally: &mut Tally) -> bool {
        let pacer = self.pacer.get_or_insert_with(|| Pacer::new(time));
        tally.late += u64::from(pacer.lag(time) > self.step);
        pacer.nap_until(time)
    }
}
