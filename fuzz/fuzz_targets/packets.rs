//! Any bytes as a datagram of each firmware, and as a MAVLink stream that comes in two parts.
#![no_main]

use test_harness::packets::{Mavlink, Piece, motors, servos};

/// The checksum's extra byte for HIL_ACTUATOR_CONTROLS.
const EXTRA: u8 = 47;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    assert!(servos(bytes).is_none_or(|it| [16, 32].contains(&it.pulses.len())));
    assert!(motors(bytes).into_iter().flatten().all(f32::is_finite));

    // The fuzzer would rarely hit a checksum, so the bytes also go within a sound frame.
    let payload = &bytes[..bytes.len().min(255)];
    let frame = [&[0xFD, payload.len() as u8, 0, 0, 0, 1, 1, 93, 0, 0], payload].concat();
    let checksum =
        crc::Crc::<u16>::new(&crc::CRC_16_MCRF4XX).checksum(&[&frame[1..], &[EXTRA]].concat());
    let stream = [&frame, &checksum.to_le_bytes()[..], bytes].concat();
    let (mut reader, mut pieces) = (Mavlink::default(), 0);
    let (first, second) =
        stream.split_at(bytes.first().map_or(0, |&it| usize::from(it) % stream.len()));
    for part in [first, second] {
        reader.push(part, |piece| {
            pieces += 1;
            assert!(!matches!(piece, Piece::Controls(_, outputs) if outputs.iter().any(|it| !it.is_finite())));
        });
    }
    assert!(pieces > 0);
});
