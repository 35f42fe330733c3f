//! Any damage to a saved state, with and without a matching checksum.
#![no_main]

#[path = "../../fmu-runtime/tests/support/mod.rs"]
mod support;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| support::sequence::damage(bytes));
