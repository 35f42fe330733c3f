//! PX4's simulator link: MAVLink over TCP, in lockstep.

use std::io::{ErrorKind, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::hil_messages::HilMessages;
use super::link::{Heard, Link, Output, Tally, Turn, linger, unless_quiet};
use super::sensors::Sensed;
use crate::files::packets::{Mavlink, Piece};
use crate::studies::pace::LONGEST_NAP;

/// PX4 answers only when it has new outputs, so after this long the step goes ahead without.
const PATIENCE: Duration = Duration::from_secs(1);
/// How long it gets to answer the steps that went ahead without it.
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
    /// The time in PX4's last answer. While it boots there is none, and steps keep real time.
    answered: Option<u64>,
    /// Whether a step has gone ahead since then.
    is_ahead: bool,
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
        let (reader, messages, timeout) = Default::default();
        self.session = Some(Session {
            stream,
            reader,
            messages,
            sent: Instant::now(),
            answered: None,
            is_ahead: false,
            timeout,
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
            self.stream.set_read_timeout(Some(timeout)).ok()?;
        }
        let (mut bytes, mut is_new, mut repeats) = ([0; 1 << 12], false, 0);
        linger(&self.stream);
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
            Piece::Controls(time, _) if time > 0 && self.answered == Some(time) => repeats += 1,
            Piece::Controls(time, outputs) => {
                heard.take(outputs.map(|it| Output::Signed(it.into())));
                (self.answered, is_new) = (Some(time), true);
            }
            Piece::Garbage => heard.tally.dropped += 1,
            Piece::Other(_) => {}
        });
        heard.tally.repeated += repeats;
        if repeats > 0 && !is_new {
            self.stream.write_all(&self.messages.bytes).ok()?;
        }
        Some(is_new)
    }

    /// Says whether the next step is due.
    fn wait(&mut self, step: f64, heard: &mut Heard) -> Option<bool> {
        let is_booting = self.answered.is_none();
        let patience = if is_booting {
            Duration::try_from_secs_f64(step).unwrap_or(PATIENCE).max(Duration::from_micros(1))
        } else {
            PATIENCE
        };
        if self.receive(patience.min(LONGEST_NAP), heard)? {
            let (began, was_ahead) = (Instant::now(), std::mem::take(&mut self.is_ahead));
            while was_ahead
                && self.answered < Some(self.messages.time)
                && began.elapsed() < CATCHING_UP
            {
                self.receive(CATCHING_UP, heard)?;
            }
            return Some(true);
        }
        let is_overdue = self.sent.elapsed() >= patience;
        self.is_ahead |= is_overdue;
        heard.tally.lost += u64::from(is_overdue && !is_booting);
        Some(is_overdue)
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
            session.sent = Instant::now();
            session.stream.write_all(&session.messages.bytes).is_err()
        });
        Ok(())
    }
}
