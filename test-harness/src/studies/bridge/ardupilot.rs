//! ArduPilot's JSON link: pulses in and a line of JSON out, over UDP and in lockstep.

use std::fmt::Write;
use std::net::{SocketAddr, UdpSocket};

use anyhow::Result;

use super::link::{Heard, Link, Output, Tally, Turn, linger, unless_quiet};
use super::sensed::Sensed;
use crate::files::packets::{Servos, servos};
use crate::files::value::Value;
use crate::studies::pace::LONGEST_NAP;

pub struct ArduPilot {
    socket: UdpSocket,
    /// If not given, it is the one that each frame wishes for.
    step: Option<f64>,
    /// Who sent the last frame, and its counter.
    last: Option<(SocketAddr, u32)>,
    answer: String,
}

impl ArduPilot {
    pub fn open(address: SocketAddr, step: Option<f64>) -> Result<Self> {
        let socket = UdpSocket::bind(address)?;
        socket.set_read_timeout(Some(LONGEST_NAP))?;
        Ok(Self { socket, step, last: None, answer: String::new() })
    }

    fn send(&self, tally: &mut Tally) {
        let sent = self.last.map(|(peer, _)| self.socket.send_to(self.answer.as_bytes(), peer));
        tally.lost += u64::from(sent.is_some_and(|it| it.is_err()));
    }
}

impl Link for ArduPilot {
    fn describe(&self) -> String {
        let own = self.socket.local_addr().map(|it| it.to_string()).unwrap_or_default();
        self.last.map_or(format!("waiting for ArduPilot on UDP {own}"), |(peer, _)| {
            format!("ArduPilot at {peer}")
        })
    }

    fn listen(&mut self, _: f64, heard: &mut Heard) -> Result<Turn> {
        let mut packet = [0; 1 << 11];
        linger(&self.socket);
        let Some((length, peer)) = unless_quiet(self.socket.recv_from(&mut packet))? else {
            return Ok(Turn::Wait);
        };
        let Some(Servos { rate, counter, pulses }) =
            servos(&packet[..length]).filter(|it| it.rate > 0 || self.step.is_some())
        else {
            heard.tally.dropped += 1;
            return Ok(Turn::Wait);
        };
        // The counter may wrap round.
        let ahead = self
            .last
            .replace((peer, counter))
            .map_or(1, |(_, last)| counter.wrapping_sub(last) as i32);
        if ahead == 0 {
            heard.tally.repeated += 1;
            self.send(&mut heard.tally);
            return Ok(Turn::Wait);
        }
        heard.tally.lost += ahead.max(1) as u64 - 1;
        heard.take(pulses.into_iter().map(|it| {
            if it == 0 { Output::Off } else { Output::Fraction((f64::from(it) - 1000.0) / 1000.0) }
        }));
        let step = self.step.unwrap_or(1.0 / f64::from(rate));
        Ok(if ahead < 0 { Turn::Restart(step) } else { Turn::Step(step) })
    }

    /// ArduPilot searches the text for each key, so the line has no spaces and no other keys.
    fn answer(&mut self, sensed: &Sensed, tally: &mut Tally) -> Result<()> {
        let (line, attitude) = (&mut self.answer, sensed.attitude);
        line.clear();
        write!(line, "\n{{\"timestamp\":{}", Value::Float(sensed.time))?;
        for (key, numbers) in [
            (r#","imu":{"gyro":["#, sensed.gyro.value.as_slice()),
            (r#","accel_body":["#, sensed.accel.value.as_slice()),
            (r#"},"position":["#, sensed.position.as_slice()),
            (r#","velocity":["#, sensed.velocity.as_slice()),
            (r#","quaternion":["#, &[attitude.w, attitude.i, attitude.j, attitude.k]),
        ] {
            line.push_str(key);
            numbers.iter().try_for_each(|&number| write!(line, "{},", Value::Float(number)))?;
            line.pop();
            line.push(']');
        }
        if let Some([voltage, current]) = sensed.battery.map(|it| it.map(Value::Float)) {
            write!(line, r#","battery":{{"voltage":{voltage},"current":{current}}}"#)?;
        }
        line.push_str("}\n");
        self.send(tally);
        Ok(())
    }
}
