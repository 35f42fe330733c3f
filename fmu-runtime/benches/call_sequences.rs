//! Plays a million seeded call sequences across the interfaces, and fails if one leaks a byte.
//! libFuzzer looks harder at each, but under its sanitizers gets through far fewer.

#[path = "../tests/support/mod.rs"]
mod support;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use support::counting::{Counting, LIVE_BYTES};
use support::sequence::play;

const SEQUENCES: u64 = 1_000_000;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn main() {
    let sequence = |seed| {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let bytes: Vec<u8> = (0..random.random_range(3..128)).map(|_| random.random()).collect();
        play(&bytes)
    };
    // The first instance silences panics, which allocates once.
    sequence(0);
    let (before, mut steps) = (LIVE_BYTES.get(), 0);
    for seed in 0..SEQUENCES {
        steps += sequence(seed);
        assert_eq!(LIVE_BYTES.get(), before, "the seed {seed} leaks");
    }
    println!("{SEQUENCES} sequences with {steps} steps: no crash, no leak and no wrong status");
}
