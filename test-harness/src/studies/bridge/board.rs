//! PX4 on a real board: MAVLink over a serial port, in real time. The bridge holds the only port, so
//! it passes all other traffic to and from a ground station.

use std::net::{SocketAddr, UdpSocket};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serial2::SerialPort;

use super::hil_messages::HilMessages;
use super::link::{Heard, Link, Output, RealTime, Tally, Turn, unless_quiet};
use super::sensed::Sensed;
use crate::files::packets::{Mavlink, Piece};

/// A board that takes no bytes for so long loses that frame.
const WRITE_TIMEOUT: Duration = Duration::from_millis(20);

pub struct Board {
    name: String,
    port: SerialPort,
    ground: UdpSocket,
    station: SocketAddr,
    clock: RealTime,
    reader: Mavlink,
    messages: HilMessages,
    /// The board's time in its last outputs.
    answered: Option<u64>,
    /// The second in which the last heartbeat was sent.
    beaten: Option<u64>,
}

impl Board {
    pub fn open(
        device: &Path,
        baud: u32,
        ground: UdpSocket,
        station: SocketAddr,
        step: f64,
    ) -> Result<Self> {
        let name = device.display().to_string();
        let mut port =
            SerialPort::open(device, baud).with_context(|| format!("can't open {name}"))?;
        port.set_read_timeout(Duration::ZERO)
            .and(port.set_write_timeout(WRITE_TIMEOUT))
            .and(ground.set_nonblocking(true))?;
        let (reader, messages) = Default::default();
        Ok(Self {
            name,
            port,
            ground,
            station,
            clock: RealTime::new(step),
            reader,
            messages,
            answered: None,
            beaten: None,
        })
    }

    fn write(&self, bytes: &[u8], tally: &mut Tally) -> Result<()> {
        let written = unless_quiet(self.port.write_all(bytes))
            .with_context(|| format!("can't write to {}", self.name))?;
        tally.lost += u64::from(written.is_none());
        Ok(())
    }
}

impl Link for Board {
    fn describe(&self) -> String {
        format!("{}PX4 on {}", if self.answered.is_none() { "waiting for " } else { "" }, self.name)
    }

    fn listen(&mut self, time: f64, heard: &mut Heard) -> Result<Turn> {
        if !self.clock.is_due(time, &mut heard.tally) {
            return Ok(Turn::Wait);
        }
        let (mut bytes, mut has_restarted) = ([0; 1 << 16], false);
        if let Some(length) = unless_quiet(self.port.read(&mut bytes))
            .with_context(|| format!("can't read {}", self.name))?
        {
            ensure!(length > 0, "{} has gone", self.name);
            self.reader.push(&bytes[..length], |piece| match piece {
                Piece::Controls(time, outputs) => {
                    has_restarted |= self.answered.replace(time).is_some_and(|last| time < last);
                    heard.take(outputs.map(|it| Output::Signed(it.into())));
                }
                // The ground station need not be running.
                Piece::Other(frame) => _ = self.ground.send_to(frame, self.station),
                Piece::Garbage => heard.tally.dropped += 1,
            });
        }
        while let Some(length) = unless_quiet(self.ground.recv(&mut bytes))? {
            self.write(&bytes[..length], &mut heard.tally)?;
        }
        if has_restarted {
            self.clock = RealTime::new(self.clock.step);
            return Ok(Turn::Restart(self.clock.step));
        }
        Ok(Turn::Step(self.clock.step))
    }

    fn answer(&mut self, sensed: &Sensed, tally: &mut Tally) -> Result<()> {
        self.messages.encode(sensed);
        let second = Some(self.messages.time / 1_000_000);
        if std::mem::replace(&mut self.beaten, second) != second {
            self.messages.add_heartbeat();
        }
        self.write(&self.messages.bytes, tally)
    }
}
