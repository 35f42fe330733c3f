//! Hashes that value references, saved states and noise rest on, so they may never change.

use crc::{CRC_32_ISO_HDLC, Crc};

/// The CRC-32 of zip and zlib.
pub static CRC: Crc<u32> = Crc::<u32>::new(&CRC_32_ISO_HDLC);

/// A hash in which each bit depends on every input bit: one round of the generator SplitMix64.
pub fn scrambled(bits: u64) -> u64 {
    let bits = bits.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}
