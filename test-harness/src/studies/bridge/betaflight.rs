//! Betaflight's SITL target: the state and the sticks out and the motors in, over UDP and in real time.

use std::net::{SocketAddr, UdpSocket};

use anyhow::{Context, Result, ensure};

use super::link::{Heard, Link, Output, RealTime, Tally, Turn, unless_quiet};
use super::sensed::{Sensed, enu_from_ned, flu_from_frd};
use crate::files::packets::motors;
use crate::files::table::Table;
use crate::files::units::split_unit;

/// Centred, with the throttle and every switch low.
const IDLE_STICKS: [u16; 16] = {
    let mut sticks = [1000; 16];
    (sticks[0], sticks[1], sticks[3]) = (1500, 1500, 1500);
    sticks
};
const PULSES: std::ops::RangeInclusive<f64> = 750.0..=2250.0;
const STICK_PERIOD: f64 = 0.01;

/// Each row holds from its time to that of the next.
#[derive(Default)]
pub struct Sticks(Vec<(f64, [u16; 16])>);

impl Sticks {
    pub fn read(table: &Table) -> Result<Self> {
        let (time_column, times) = table.times()?;
        let mut rows: Vec<_> = times.into_iter().map(|time| (time, IDLE_STICKS)).collect();
        let names: Vec<_> = ["roll", "pitch", "throttle", "yaw"]
            .map(String::from)
            .into_iter()
            .chain((1..=12).map(|it| format!("aux{it}")))
            .collect();
        let mut is_taken = [false; 16];
        for (column, header) in table.names().enumerate().filter(|it| it.0 != time_column) {
            let name = split_unit(header).map_or(header, |it| it.0).replace([' ', '_'], "");
            let stick = names
                .iter()
                .position(|it| it.eq_ignore_ascii_case(&name))
                .filter(|&it| !std::mem::replace(&mut is_taken[it], true));
            let stick = stick
                .context("the sticks are roll, pitch, throttle, yaw and aux1 to aux12, once each");
            let stick = stick.map_err(|problem| table.about_column(column, problem))?;
            for (row, (_, sticks)) in rows.iter_mut().enumerate() {
                let pulse = table.numeric_text(row, column).and_then(|text| {
                    let pulse = text.parse().unwrap_or(f64::NAN);
                    ensure!(
                        PULSES.contains(&pulse),
                        "{text:?} is no pulse in µs, such as 1000 to 2000"
                    );
                    Ok(pulse.round() as u16)
                });
                sticks[stick] = pulse.map_err(|problem| table.about_cell(row, column, problem))?;
            }
        }
        Ok(Self(rows))
    }

    fn at(&self, time: f64) -> [u16; 16] {
        self.0
            .get(self.0.partition_point(|row| row.0 <= time).saturating_sub(1))
            .map_or(IDLE_STICKS, |row| row.1)
    }
}

pub struct Betaflight {
    socket: UdpSocket,
    /// Where the state goes. The sticks go to the next port.
    firmware: SocketAddr,
    clock: RealTime,
    sticks: Sticks,
    sticks_sent: f64,
    /// The first longitude and latitude.
    home: Option<[f64; 2]>,
    is_heard: bool,
}

impl Betaflight {
    pub fn open(
        address: SocketAddr,
        firmware: SocketAddr,
        step: f64,
        sticks: Sticks,
    ) -> Result<Self> {
        let socket = UdpSocket::bind(address)?;
        socket.set_nonblocking(true)?;
        Ok(Self {
            socket,
            firmware,
            clock: RealTime::new(step),
            sticks,
            sticks_sent: f64::MIN,
            home: None,
            is_heard: false,
        })
    }
}

impl Link for Betaflight {
    fn describe(&self) -> String {
        let own = self.socket.local_addr().map(|it| it.to_string()).unwrap_or_default();
        if self.is_heard {
            format!("Betaflight at {}", self.firmware)
        } else {
            format!("waiting for Betaflight on UDP {own}")
        }
    }

    /// Betaflight skips answers under load, so the last one holds, and none counts as lost.
    fn listen(&mut self, time: f64, heard: &mut Heard) -> Result<Turn> {
        if !self.clock.is_due(time, &mut heard.tally) {
            return Ok(Turn::Wait);
        }
        let mut packet = [0; 1 << 11];
        while let Some(length) = unless_quiet(self.socket.recv(&mut packet))? {
            match motors(&packet[..length]) {
                Some(motors) => heard.take(motors.map(|it| Output::Fraction(it.into()))),
                None => heard.tally.dropped += 1,
            }
        }
        self.is_heard = heard.tally.frames > 0;
        Ok(Turn::Step(self.clock.step))
    }

    /// The signs are those that release 2026.6 flies with, and not those of its comments.
    fn answer(&mut self, sensed: &Sensed, tally: &mut Tally) -> Result<()> {
        let (gyro, accel, velocity) = (
            flu_from_frd() * sensed.gyro.value,
            flu_from_frd() * sensed.accel.value,
            enu_from_ned() * sensed.velocity,
        );
        let attitude = enu_from_ned() * sensed.attitude * flu_from_frd().inverse();
        let [latitude, longitude, altitude] = sensed.place;
        let home = *self.home.get_or_insert([longitude, latitude]);
        #[rustfmt::skip]
        let state = [
            // Betaflight scales its clock by the times that it gets. A constant one leaves it with the wall's.
            0.0,
            gyro.x, -gyro.y, gyro.z,
            -accel.x, -accel.y, -accel.z,
            attitude.k, attitude.j, attitude.i, attitude.w,
            velocity.x, velocity.y, velocity.z,
            2.0 * home[0] - longitude, 2.0 * home[1] - latitude, altitude,
            sensed.air.value[0],
        ];
        tally.lost += u64::from(
            self.socket.send_to(state.map(f64::to_le_bytes).as_flattened(), self.firmware).is_err(),
        );
        if sensed.time - self.sticks_sent >= 0.99 * STICK_PERIOD {
            let packet =
                [&[0; 8], self.sticks.at(sensed.time).map(u16::to_le_bytes).as_flattened()]
                    .concat();
            tally.lost += u64::from(
                self.socket
                    .send_to(&packet, (self.firmware.ip(), self.firmware.port().wrapping_add(1)))
                    .is_err(),
            );
            self.sticks_sent = sensed.time;
        }
        Ok(())
    }
}
