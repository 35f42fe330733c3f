//! Sine and cosine without branches, so that several angles share vector registers.
//!
//! Vector maths libraries fuse multiply and add where the processor can, which makes results
//! depend on it. This uses plain arithmetic, and stays within 3e-16 of the true values.

use std::f64::consts::{FRAC_2_PI, FRAC_PI_2};

/// Below this, a count of quarter turns times [`QUARTER_TURN_HEAD`] is exact.
const LARGEST_ANGLE: f64 = 1e6;
const QUARTER_TURN_HEAD: f64 = f64::from_bits(FRAC_PI_2.to_bits() & !0xf_ffff);
/// The rest of π/2, including what an `f64` can't hold of it.
const QUARTER_TURN_TAIL: f64 = (FRAC_PI_2 - QUARTER_TURN_HEAD) + 6.123_233_995_736_766e-17;
/// Adding this rounds to a whole number, which then sits in the lowest bits.
const ROUNDER: f64 = (3_u64 << 51) as f64;

#[inline(never)]
pub fn sin(angle: f64) -> f64 {
    sines_and_cosines([angle]).0[0]
}

#[inline(never)]
pub fn cos(angle: f64) -> f64 {
    sines_and_cosines([angle]).1[0]
}

#[inline(always)]
pub fn sines_and_cosines<const N: usize>(angles: [f64; N]) -> ([f64; N], [f64; N]) {
    let (mut sines, mut cosines) = ([0.0; N], [0.0; N]);
    let mut all_moderate = true;
    for lane in 0..N {
        (sines[lane], cosines[lane]) = of_moderate(angles[lane]);
        all_moderate &= angles[lane].abs() < LARGEST_ANGLE;
    }
    if all_moderate { (sines, cosines) } else { of_large(angles) }
}

#[cold]
#[inline(never)]
fn of_large<const N: usize>(angles: [f64; N]) -> ([f64; N], [f64; N]) {
    (angles.map(libm::sin), angles.map(libm::cos))
}

#[inline(always)]
fn of_moderate(angle: f64) -> (f64, f64) {
    let rounded = angle * FRAC_2_PI + ROUNDER;
    let (quarters, quadrant) = (rounded - ROUNDER, rounded.to_bits());
    let x = (angle - quarters * QUARTER_TURN_HEAD) - quarters * QUARTER_TURN_TAIL;
    let square = x * x;
    let sin = (x + x * square * series(square, const { taylor_terms(3) })).to_bits();
    let cos = (1.0 + square * series(square, const { taylor_terms(2) })).to_bits();

    // Odd quadrants swap the two; the second bit of the quadrant is the sign.
    let swap = (sin ^ cos) & (quadrant & 1).wrapping_neg();
    let signed = |bits: u64, quadrant: u64| f64::from_bits(bits ^ ((quadrant & 2) << 62));
    (signed(sin ^ swap, quadrant), signed(cos ^ swap, quadrant.wrapping_add(1)))
}

/// −1/n!, 1/(n + 2)!, −1/(n + 4)! and so on.
const fn taylor_terms(n: usize) -> [f64; 8] {
    let mut terms = [-1.0 / (n * (n - 1)) as f64; 8];
    let mut index = 1;
    while index < 8 {
        let power = n + 2 * index;
        terms[index] = -terms[index - 1] / (power * (power - 1)) as f64;
        index += 1;
    }
    terms
}

/// Estrin's scheme: a chain of three dependent products, where Horner's rule has seven.
#[inline(always)]
fn series(x: f64, c: [f64; 8]) -> f64 {
    let square = x * x;
    let low = (c[0] + c[1] * x) + square * (c[2] + c[3] * x);
    let high = (c[4] + c[5] * x) + square * (c[6] + c[7] * x);
    low + square * square * high
}

#[test]
fn agrees_with_libm() {
    for index in -200_000..200_000 {
        for angle in [1e-4, 0.137, 7.77].map(|spacing| f64::from(index) * spacing) {
            assert!((sin(angle) - libm::sin(angle)).abs() < 3e-16, "sin {angle}");
            assert!((cos(angle) - libm::cos(angle)).abs() < 3e-16, "cos {angle}");
        }
    }
}
