//! FMU states as portable bytes. `docs/fmi.md` gives the format.

use super::mode::Mode;
use crate::ensure;
use crate::error::{Error, Result};
use crate::instance::backend::Records;
use crate::plant::hash::CRC;

const MAGIC: [u8; 8] = *b"FMUSTATE";
const VERSION: u32 = 1;

pub struct SavedState {
    pub model: String,
    pub mode: Mode,
    pub time: f64,
    pub stop_time: Option<f64>,
    pub records: Records,
}

impl SavedState {
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut body = Vec::new();
        body.extend((self.model.len() as u32).to_le_bytes());
        body.extend(self.model.as_bytes());
        body.push(self.mode as u8);
        body.extend(self.time.to_le_bytes());
        body.extend(self.stop_time.unwrap_or(f64::INFINITY).to_le_bytes());
        for (key, value) in &self.records {
            body.extend(key.to_le_bytes());
            body.extend(value.to_le_bytes());
        }
        let length = (MAGIC.len() + body.len() + 3 * size_of::<u32>()) as u32;
        let mut bytes = [&MAGIC[..], &VERSION.to_le_bytes(), &length.to_le_bytes(), &body].concat();
        bytes.extend(CRC.checksum(&bytes).to_le_bytes());
        bytes
    }

    /// Reads a state that must belong to `model`.
    pub fn from_bytes(bytes: &[u8], model: &str) -> Result<Self> {
        let mut body = open_envelope(bytes)?;
        let name_length = u32::from_le_bytes(take(&mut body)?) as usize;
        let owner = String::from_utf8_lossy(body.split_off(..name_length).ok_or_else(truncated)?);
        ensure!(owner == model, "the state belongs to the model {owner:?}, not {model:?}");

        let [number] = take(&mut body)?;
        let mode = Mode::ALL.into_iter().find(|mode| *mode as u8 == number);
        let mode = mode.ok_or_else(|| Error::new("the state has an unknown mode"))?;
        let time = f64::from_le_bytes(take(&mut body)?);
        let stop_time = f64::from_le_bytes(take(&mut body)?);
        let mut records = Vec::new();
        while !body.is_empty() {
            records
                .push((u32::from_le_bytes(take(&mut body)?), f64::from_le_bytes(take(&mut body)?)));
        }
        let finite = time.is_finite() && records.iter().all(|(_, value)| value.is_finite());
        ensure!(finite && stop_time > f64::MIN, "the state holds a value that is not finite");
        let stop_time = stop_time.is_finite().then_some(stop_time);
        Ok(Self { model: model.to_owned(), mode, time, stop_time, records })
    }
}

/// Checks the header and the checksum, and returns what lies between them.
fn open_envelope(bytes: &[u8]) -> Result<&[u8]> {
    let mut rest = bytes;
    ensure!(take(&mut rest)? == MAGIC, "these bytes are not a state of this FMU");
    let version = u32::from_le_bytes(take(&mut rest)?);
    ensure!(version == VERSION, "the state has format {version}, and this FMU reads {VERSION}");
    let (length, given) = (u32::from_le_bytes(take(&mut rest)?) as usize, bytes.len());
    ensure!(length == given, "the state should have {length} bytes, but has {given}");
    let (body, checksum) = rest.split_last_chunk().ok_or_else(truncated)?;
    let intact = CRC.checksum(&bytes[..given - checksum.len()]) == u32::from_le_bytes(*checksum);
    ensure!(intact, "the state is damaged: its checksum does not match");
    Ok(body)
}

fn take<const N: usize>(bytes: &mut &[u8]) -> Result<[u8; N]> {
    let (first, rest) = bytes.split_first_chunk().ok_or_else(truncated)?;
    *bytes = rest;
    Ok(*first)
}

fn truncated() -> Error {
    Error::new("the state is truncated")
}
