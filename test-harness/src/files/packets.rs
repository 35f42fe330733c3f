//! Reads what flight firmware sends. Whatever is short, foreign or not finite gives nothing.

use mavlink::dialects::common::{HIL_ACTUATOR_CONTROLS_DATA, MavMessage};
use mavlink::{MAV_STX, MAV_STX_V2, MavlinkVersion, Message, MessageData, calculate_crc};

/// The first two bytes of ArduPilot's frame, and how many pulses follow its header.
const SERVO_LAYOUTS: [(u16, usize); 2] = [(18458, 16), (29569, 32)];
/// MAVLink 2's one flag that this reader knows, and the bytes that it adds.
const SIGNED: u8 = 1;
const SIGNATURE_BYTES: usize = 13;

/// A frame of ArduPilot's JSON link.
#[allow(missing_docs)]
pub struct Servos {
    /// The frames in a second that it wishes for.
    pub rate: u16,
    pub counter: u32,
    /// In microseconds.
    pub pulses: Vec<u16>,
}

/// ArduPilot's frame.
pub fn servos(packet: &[u8]) -> Option<Servos> {
    let (&[a, b, c, d, e, f, g, h], pulses) = packet.split_first_chunk()?;
    SERVO_LAYOUTS
        .iter()
        .find(|it| it.0 == u16::from_le_bytes([a, b]) && 2 * it.1 == pulses.len())?;
    let pulses = pulses.as_chunks().0.iter().copied().map(u16::from_le_bytes).collect();
    Some(Servos {
        rate: u16::from_le_bytes([c, d]),
        counter: u32::from_le_bytes([e, f, g, h]),
        pulses,
    })
}

/// Betaflight's four motor commands.
pub fn motors(packet: &[u8]) -> Option<[f32; 4]> {
    let ([a, b, c, d], []) = packet.as_chunks() else { return None };
    Some([*a, *b, *c, *d].map(f32::from_le_bytes))
        .filter(|it| it.iter().all(|motor| motor.is_finite()))
}

/// A piece of a MAVLink stream.
pub enum Piece<'a> {
    /// HIL_ACTUATOR_CONTROLS: PX4's time in microseconds, and its outputs.
    Controls(u64, [f32; 16]),
    /// A whole frame of another kind.
    Other(&'a [u8]),
    /// A run of bytes that is no frame, or controls that are not finite.
    Garbage,
}

/// Cuts a stream of MAVLink 1 and 2 into pieces.
#[derive(Default)]
pub struct Mavlink {
    unread: Vec<u8>,
    is_in_garbage: bool,
}

impl Mavlink {
    /// Hands on each piece that these bytes complete.
    pub fn push(&mut self, bytes: &[u8], mut handle: impl FnMut(Piece)) {
        self.unread.extend(bytes);
        let mut rest = &self.unread[..];
        while let Some(found) = next_frame(rest) {
            let (length, piece) = found.unwrap_or((1, Piece::Garbage));
            let was_in_garbage = std::mem::replace(&mut self.is_in_garbage, length == 1);
            if length > 1 || !was_in_garbage {
                handle(piece);
            }
            rest = &rest[length..];
        }
        self.unread.drain(..self.unread.len() - rest.len());
    }
}

/// `None` if more bytes are needed, and `Some(None)` if no frame starts here.
fn next_frame(bytes: &[u8]) -> Option<Option<(usize, Piece<'_>)>> {
    let (version, header, id, signature) = match *bytes {
        [MAV_STX, _, _, _, _, id, ..] => (MavlinkVersion::V1, 6, id.into(), 0),
        [MAV_STX_V2, _, flags @ (0 | SIGNED), _, _, _, _, a, b, c, ..] => (
            MavlinkVersion::V2,
            10,
            u32::from_le_bytes([a, b, c, 0]),
            usize::from(flags) * SIGNATURE_BYTES,
        ),
        [] | [MAV_STX, ..] | [MAV_STX_V2] | [MAV_STX_V2, _] | [MAV_STX_V2, _, 0 | SIGNED, ..] => {
            return None;
        }
        _ => return Some(None),
    };
    let end = header + usize::from(bytes[1]);
    let (frame, after) = bytes.split_at_checked(end + 2 + signature)?;
    let is_sound = match MavMessage::default_message_from_id(id) {
        Some(_) => {
            calculate_crc(&frame[1..end], MavMessage::extra_crc(id)).to_le_bytes()
                == frame[end..end + 2]
        }
        // A message of another dialect has a checksum that can't be tested, but the next frame must follow it.
        None => {
            version == MavlinkVersion::V2
                && after.first().is_none_or(|it| [MAV_STX, MAV_STX_V2].contains(it))
        }
    };
    let piece = match id {
        _ if !is_sound => return Some(None),
        HIL_ACTUATOR_CONTROLS_DATA::ID => {
            controls(version, &frame[header..end]).unwrap_or(Piece::Garbage)
        }
        _ => Piece::Other(frame),
    };
    Some(Some((frame.len(), piece)))
}

fn controls(version: MavlinkVersion, payload: &[u8]) -> Option<Piece<'static>> {
    let HIL_ACTUATOR_CONTROLS_DATA { time_usec, controls, .. } =
        MessageData::deser(version, payload).ok()?;
    controls.iter().all(|it| it.is_finite()).then_some(Piece::Controls(time_usec, controls))
}
