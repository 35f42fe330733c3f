//! What to fly, and over which link.

use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::ardupilot::ArduPilot;
use super::betaflight::{Betaflight, Sticks};
use super::board::Board;
use super::limits::Limit;
use super::link::Link;
use super::protocol::Protocol;
use super::px4::Px4;
use crate::files::table::Table;
use crate::studies::simulate::Simulation;

const BETAFLIGHT_STATE_PORT: u16 = 9003;
const GROUND_STATION_PORT: u16 = 14550;

/// What to fly. What is left out is the protocol's usual choice, on loopback.
#[allow(missing_docs, reason = "these are the flags of the command")]
pub struct Bridge {
    pub simulation: Simulation,
    /// Whether rows are wanted.
    pub records: bool,
    pub protocol: Protocol,
    pub listen: Option<SocketAddr>,
    pub map: Option<PathBuf>,
    pub limits: Vec<Limit>,
    /// For Betaflight.
    pub sticks: Option<Table>,
    pub firmware: Option<SocketAddr>,
    /// For PX4 on a board: the device and its baud rate.
    pub serial: Option<(PathBuf, u32)>,
    pub ground_station: Option<SocketAddr>,
}

impl Bridge {
    fn given_step(&self) -> Option<f64> {
        self.simulation.output_interval.or(self.simulation.step_size)
    }

    pub(super) fn step(&self) -> f64 {
        self.given_step().unwrap_or(self.protocol.step())
    }

    pub(super) fn check(&self) -> Result<()> {
        ensure!(
            self.serial.is_none() || self.protocol == Protocol::Px4,
            "a serial port is only for px4"
        );
        let is_for_betaflight = self.sticks.is_some() || self.firmware.is_some();
        ensure!(
            !is_for_betaflight || self.protocol == Protocol::Betaflight,
            "sticks and the firmware's address are only for betaflight"
        );
        Ok(())
    }

    pub(super) fn open_link(&self) -> Result<Box<dyn Link>> {
        let on_loopback = |port| SocketAddr::from((Ipv4Addr::LOCALHOST, port));
        let address = self.listen.unwrap_or(on_loopback(if self.serial.is_some() {
            0
        } else {
            self.protocol.port()
        }));
        let refusal = || format!("can't listen on {address}");
        if let Some((device, baud)) = &self.serial {
            let (ground, station) = (
                UdpSocket::bind(address).with_context(refusal)?,
                self.ground_station.unwrap_or(on_loopback(GROUND_STATION_PORT)),
            );
            return Ok(Box::new(Board::open(device, *baud, ground, station, self.step())?));
        }
        Ok(match self.protocol {
            Protocol::ArduPilot => {
                Box::new(ArduPilot::open(address, self.given_step()).with_context(refusal)?)
            }
            Protocol::Px4 => Box::new(Px4::open(address, self.step()).with_context(refusal)?),
            Protocol::Betaflight => {
                let sticks =
                    self.sticks.as_ref().map(Sticks::read).transpose()?.unwrap_or_default();
                let firmware = self.firmware.unwrap_or(on_loopback(BETAFLIGHT_STATE_PORT));
                Box::new(
                    Betaflight::open(address, firmware, self.step(), sticks)
                        .with_context(refusal)?,
                )
            }
        })
    }
}
