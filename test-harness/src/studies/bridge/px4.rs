//! PX4's simulator link: MAVLink over TCP, in lockstep.

use std::io::{ErrorKind, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::hil_messages::HilMessages;
use super::link::{Heard, Link, Output, Tally, Turn, linger, unless_quiet};
use super::px4_rhythm::Rhythm;
use super::sensed::Sensed;
use crate::files::packets::{Mavlink, Piece};
use crate::studies::pace::LONGEST_NAP;

/// How long an answer that is due is waited for. Once PX4 has left one out, that is only a few times
/// as long as its answers take, and at least the second.
const PATIENCE: Duration = Duration::from_secs(1);
const LEAST_PATIENCE: Duration = Duration::from_millis(1);
/// How long it gets to answer the steps that went ahead while it booted.
const CATCHING_UP: Duration = Duration::from_millis(50);

pub struct Px4 {
    listener: TcpListener,
    step: f64,
    session: Option<Session>,
    has_flown: bool,
}

struct Session {
    stream: TcpStream,
    reader: Mavlink,
    messages: HilMessages,
    sent: Instant,
    rhythm: Rhythm,
    has_gyroscope: bool,
    /// The time of the last step whose answer was due and did not come in time.
    missed: Option<u64>,
    /// About the longest that an answer has taken of late.
    latency: Duration,
    timeout: Duration,
}

impl Px4 {
    pub fn open(address: SocketAddr, step: f64) -> Result<Self> {
        let listener = TcpListener::bind(address)?;
        listener.set_nonblocking(true)?;
        Ok(Self { listener, step, session: None, has_flown: false })
    }

    fn accept(&mut self) -> Result<Turn> {
        let Some((stream, _)) = unless_quiet(self.listener.accept())? else {
            std::thread::sleep(Duration::from_millis(2));
            return Ok(Turn::Wait);
        };
        stream
            .set_nonblocking(false)
            .and(stream.set_nodelay(true))
            .and(stream.set_write_timeout(Some(PATIENCE / 2)))?;
        let (reader, messages) = Default::default();
        self.session = Some(Session {
            stream,
            reader,
            messages,
            sent: Instant::now(),
            rhythm: Rhythm::default(),
            has_gyroscope: true,
            missed: None,
            latency: Duration::ZERO,
            timeout: Duration::MAX,
        });
        Ok(if std::mem::replace(&mut self.has_flown, true) {
            Turn::Restart(self.step)
        } else {
            Turn::Step(self.step)
        })
    }
}

impl Session {
    /// Says whether new outputs came. `None` if PX4 has gone.
    fn receive(&mut self, timeout: Duration, heard: &mut Heard) -> Option<bool> {
        if std::mem::replace(&mut self.timeout, timeout) != timeout {
            self.stream.set_nonblocking(timeout.is_zero()).ok()?;
            self.stream.set_read_timeout(Some(timeout).filter(|it| !it.is_zero())).ok()?;
        }
        let (mut bytes, mut is_new) = ([0; 1 << 12], false);
        if !timeout.is_zero() {
            linger(&self.stream);
        }
        let length = match self.stream.read(&mut bytes) {
            Err(error)
                if matches!(
                    error.kind(),
                    ErrorKind::WouldBlock | ErrorKind::TimedOut | ErrorKind::Interrupted
                ) =>
            {
                0
            }
            other => other.ok().filter(|&length| length > 0)?,
        };
        self.reader.push(&bytes[..length], |piece| match piece {
            Piece::Controls(stamp, _) if stamp > 0 && self.rhythm.last_stamp == Some(stamp) => {
                heard.tally.repeated += 1
            }
            Piece::Controls(stamp, outputs) => {
                heard.take(outputs.map(|it| Output::Signed(it.into())));
                self.rhythm.hear(stamp, self.messages.time);
                is_new = true;
                // An answer that was only slow wins the full patience back.
                self.missed.take_if(|missed| self.rhythm.answered() == Some((*missed).into()));
            }
            Piece::Garbage => heard.tally.dropped += 1,
            Piece::Other(_) => {}
        });
        Some(is_new)
    }

    /// Says whether the next step may be taken.
    fn wait(&mut self, step: f64, heard: &mut Heard) -> Option<bool> {
        let time = self.messages.time;
        if self.rhythm.last_stamp.is_none() {
            return self.wait_for_boot(step, heard);
        }
        if !self.has_gyroscope || !self.rhythm.is_due(time) {
            return self.receive(Duration::ZERO, heard).map(|_| true);
        }
        let patience = if self.missed.is_none() {
            PATIENCE
        } else {
            (4 * self.latency).clamp(LEAST_PATIENCE, CATCHING_UP)
        };
        if self.receive(patience.min(LONGEST_NAP), heard)? {
            self.latency = self.sent.elapsed().max(self.latency.mul_f64(0.9));
            return Some(!self.rhythm.is_due(time));
        }
        let is_overdue = self.sent.elapsed() >= patience;
        if is_overdue {
            heard.tally.lost += u64::from(self.missed.replace(time).is_none());
        }
        Some(is_overdue)
    }

    /// While PX4 boots it answers nothing, and steps keep real time.
    fn wait_for_boot(&mut self, step: f64, heard: &mut Heard) -> Option<bool> {
        let pause =
            Duration::try_from_secs_f64(step).unwrap_or(PATIENCE).max(Duration::from_micros(1));
        if !self.receive(pause.min(LONGEST_NAP), heard)? {
            return Some(self.sent.elapsed() >= pause);
        }
        let began = Instant::now();
        while self.rhythm.last_stamp < Some(self.messages.time) && began.elapsed() < CATCHING_UP {
            self.receive(CATCHING_UP, heard)?;
        }
        Some(true)
    }

    fn send(&mut self) -> std::io::Result<()> {
        if self.timeout.is_zero() {
            self.timeout = Duration::MAX;
            self.stream.set_nonblocking(false)?;
        }
        self.stream.write_all(&self.messages.bytes)
    }
}

impl Link for Px4 {
    fn describe(&self) -> String {
        let own = self.listener.local_addr().map(|it| it.to_string()).unwrap_or_default();
        let peer = self.session.as_ref().and_then(|it| it.stream.peer_addr().ok());
        peer.map_or(format!("waiting for PX4 on TCP {own}"), |peer| format!("PX4 at {peer}"))
    }

    fn listen(&mut self, _: f64, heard: &mut Heard) -> Result<Turn> {
        let Some(session) = &mut self.session else {
            heard.outputs.clear();
            return self.accept();
        };
        let is_due = session.wait(self.step, heard);
        self.session.take_if(|_| is_due.is_none());
        Ok(if is_due == Some(true) { Turn::Step(self.step) } else { Turn::Wait })
    }

    fn answer(&mut self, sensed: &Sensed, _: &mut Tally) -> Result<()> {
        self.session.take_if(|session| {
            session.messages.encode(sensed);
            (session.sent, session.has_gyroscope) = (Instant::now(), sensed.gyro.is_valid);
            session.send().is_err()
        });
        Ok(())
    }
}
