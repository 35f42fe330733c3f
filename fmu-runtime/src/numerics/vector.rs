//! Arithmetic on states. Several vectors lie in one list, one after another.

use super::system::System;

/// `sum = start + Σ weights[row] · rows[row]`.
#[inline]
pub fn combine<S: System, const ROWS: usize>(
    sum: &mut [f64],
    start: &[f64],
    weights: [f64; ROWS],
    rows: &[f64],
) {
    let (sum, start, rows) = (&mut sum[..S::LEN], &start[..S::LEN], &rows[..ROWS * S::LEN]);
    for index in 0..S::LEN {
        sum[index] = weighted::<S, ROWS>(start[index], weights, rows, index);
    }
}

/// One element of [`combine`].
#[inline]
pub fn weighted<S: System, const ROWS: usize>(
    start: f64,
    weights: [f64; ROWS],
    rows: &[f64],
    index: usize,
) -> f64 {
    (0..ROWS).fold(start, |sum, row| sum + weights[row] * rows[row * S::LEN + index])
}

/// `Σ (value(index) · scales[index])²`.
#[inline]
pub fn squared_norm<S: System>(scales: &[f64], value: impl Fn(usize) -> f64) -> f64 {
    let scales = &scales[..S::LEN];
    let square = |index: usize| {
        let scaled = value(index) * scales[index];
        scaled * scaled
    };
    // Two sums, so that they can share a vector register.
    let mut sums = [0.0; 2];
    for pair in 0..S::LEN / 2 {
        sums[0] += square(2 * pair);
        sums[1] += square(2 * pair + 1);
    }
    sums[0] + sums[1] + if S::LEN % 2 == 1 { square(S::LEN - 1) } else { 0.0 }
}

#[inline]
pub fn row<S: System>(rows: &[f64], row: usize) -> &[f64] {
    &rows[row * S::LEN..][..S::LEN]
}

#[inline]
pub fn row_mut<S: System>(rows: &mut [f64], row: usize) -> &mut [f64] {
    &mut rows[row * S::LEN..][..S::LEN]
}
