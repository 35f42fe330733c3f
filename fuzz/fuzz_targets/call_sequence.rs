//! Any order of FMI calls, with any values.
#![no_main]

#[path = "../../fmu-runtime/tests/support/mod.rs"]
mod support;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    support::sequence::play(bytes);
});
