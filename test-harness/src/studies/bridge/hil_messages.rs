//! The MAVLink messages that PX4 takes for its sensors.

use mavlink::dialects::common::{
    HEARTBEAT_DATA, HIL_GPS_DATA, HIL_SENSOR_DATA, HilSensorUpdatedFlags, MavAutopilot, MavState,
};
use mavlink::{MAVLinkV2MessageRaw, MavHeader, MessageData};

use super::earth::altitude_at;
use super::sensed::{Fix, Sensed};

/// The bits of each sensor in `fields_updated`.
const ACCELEROMETER: u32 = 0x0007;
const GYROSCOPE: u32 = 0x0038;
const MAGNETOMETER: u32 = 0x01C0;
const BAROMETER: u32 = 0x1A00;
/// PX4 scales the IMU to 16 g and 2000 degrees a second, and what is past that wraps round.
const LARGEST_FORCE: f64 = 156.9;
const LARGEST_RATE: f64 = 34.9;
const GAUSS_PER_TESLA: f64 = 1e4;
/// In µs. A sensor without noise may take a new sample with the old value, and PX4 gives up on a silent one.
const LONGEST_HOLD: u64 = 200_000;

#[derive(Default)]
pub struct HilMessages {
    /// The frames of the last step.
    pub bytes: Vec<u8>,
    /// Their time in microseconds.
    pub time: u64,
    sequence: u8,
    last_fix: Option<f64>,
    /// When the magnetometer and the barometer last had a new sample, and its value.
    last_samples: [Option<(u64, [f64; 3])>; 2],
}

impl HilMessages {
    /// The GPS goes first, since HIL_SENSOR starts PX4's turn.
    pub fn encode(&mut self, sensed: &Sensed) {
        let Sensed { gyro, accel, field, air, gps, .. } = sensed;
        self.bytes.clear();
        self.time = (sensed.time * 1e6).round() as u64;
        if self.last_fix.replace(gps.value.time) != Some(gps.value.time) {
            self.add(&self.gps(&gps.value, gps.is_valid));
        }
        let within = |value: f64, largest: f64| value.clamp(-largest, largest) as f32;
        let [xacc, yacc, zacc] = accel.value.map(|it| within(it, LARGEST_FORCE)).into();
        let [xgyro, ygyro, zgyro] = gyro.value.map(|it| within(it, LARGEST_RATE)).into();
        let [xmag, ymag, zmag] = (field.value * GAUSS_PER_TESLA).cast().into();
        let [pressure, temperature] = air.value;
        let valid = [
            (accel.is_valid, ACCELEROMETER),
            (gyro.is_valid, GYROSCOPE),
            (field.is_valid && self.is_new(0, field.value.into(), sensed), MAGNETOMETER),
            (air.is_valid && self.is_new(1, [pressure, temperature, 0.0], sensed), BAROMETER),
        ];
        #[rustfmt::skip]
        self.add(&HIL_SENSOR_DATA {
            time_usec: self.time,
            xacc, yacc, zacc, xgyro, ygyro, zgyro, xmag, ymag, zmag,
            abs_pressure: (pressure / 100.0) as f32,
            diff_pressure: 0.0,
            pressure_alt: altitude_at(pressure) as f32,
            temperature: (temperature - 273.15) as f32,
            fields_updated: HilSensorUpdatedFlags::from_bits_retain(valid.iter().map(|it| u32::from(it.0) * it.1).sum()),
        });
    }

    fn is_new(&mut self, sensor: usize, value: [f64; 3], sensed: &Sensed) -> bool {
        let is_held = |(time, last): (u64, _)| {
            last == value && (time..time + LONGEST_HOLD).contains(&self.time)
        };
        let is_new = !sensed.are_sampled[sensor] || !self.last_samples[sensor].is_some_and(is_held);
        if is_new {
            self.last_samples[sensor] = Some((self.time, value));
        }
        is_new
    }

    /// A board starts MAVLink on USB only when it hears one.
    pub fn add_heartbeat(&mut self) {
        self.add(&HEARTBEAT_DATA {
            autopilot: MavAutopilot::MAV_AUTOPILOT_INVALID,
            system_status: MavState::MAV_STATE_ACTIVE,
            mavlink_version: 3,
            ..HEARTBEAT_DATA::DEFAULT
        });
    }

    fn gps(
        &self,
        Fix { place: [latitude, longitude, altitude], velocity, .. }: &Fix,
        is_valid: bool,
    ) -> HIL_GPS_DATA {
        let [vn, ve, vd] = velocity.map(|it| (it * 100.0).round() as i16).into();
        let course = velocity.y.atan2(velocity.x).to_degrees().rem_euclid(360.0);
        HIL_GPS_DATA {
            time_usec: self.time,
            lat: (latitude * 1e7).round() as i32,
            lon: (longitude * 1e7).round() as i32,
            alt: (altitude * 1e3).round() as i32,
            // PX4 reads these as accuracies in centimetres.
            eph: if is_valid { 100 } else { u16::MAX },
            epv: if is_valid { 150 } else { u16::MAX },
            vel: (velocity.xy().norm() * 100.0).round() as u16,
            vn,
            ve,
            vd,
            cog: ((course * 100.0) as u16).min(35_999),
            fix_type: if is_valid { 3 } else { 0 },
            satellites_visible: if is_valid { 12 } else { 0 },
        }
    }

    fn add(&mut self, message: &impl MessageData) {
        let mut frame = MAVLinkV2MessageRaw::new();
        frame.serialize_message_data(
            MavHeader { system_id: 1, component_id: 200, sequence: self.sequence },
            message,
        );
        self.sequence = self.sequence.wrapping_add(1);
        self.bytes.extend(frame.raw_bytes());
    }
}
