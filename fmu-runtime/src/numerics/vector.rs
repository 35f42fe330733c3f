//! Arithmetic on vectors with one value for each of `n` states. Several vectors lie in one slice,
//! row after row.
//!
//! All of it is inlined by force, since only inlined code is compiled for AVX2 by [`with_avx2`].

use super::system::MOST_DENSE_STATES;

/// Numbers in an AVX2 register.
const LANES: usize = 4;

/// Compiles a function a second time, for processors with AVX2. Only what is inlined into it is
/// affected. The results have the same bits, since no operations are fused.
macro_rules! avx2_dispatch {
    ($function:item) => {
        // Valgrind 3.19 stops at some AVX instructions. It lacks ADX, and so gets the plain version.
        #[multiversion::multiversion(targets("x86_64+avx+avx2+adx"))]
        $function
    };
}
pub(crate) use avx2_dispatch;

/// Runs `work` compiled for AVX2, if the processor has it and `n` states are enough to gain by it.
#[inline(always)]
pub fn with_avx2<R>(n: usize, work: impl FnOnce() -> R) -> R {
    avx2_dispatch! {
        fn run<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
    }
    if n < 2 * LANES { work() } else { run(work) }
}

/// `sum = start + Σ weights[row] · rows[row]`. It is fastest where `n` is a constant.
#[inline(always)]
pub fn combine<const ROWS: usize>(
    n: usize,
    sum: &mut [f64],
    start: &[f64],
    weights: [f64; ROWS],
    rows: &[f64],
) {
    let (sum, start, rows) = (&mut sum[..n], &start[..n], &rows[..ROWS * n]);
    for (index, sum) in sum.iter_mut().enumerate() {
        *sum = weighted(n, start[index], weights, rows, index);
    }
}

/// `sum = Σ weights[row] · rows[row]`, for code that serves any number of states.
pub fn weighted_sum(sum: &mut [f64], weights: &[f64], rows: &[f64]) {
    sum.fill(0.0);
    with_avx2(
        sum.len(),
        #[inline(always)]
        || {
            for (weight, row) in weights.iter().zip(rows.chunks_exact(sum.len().max(1))) {
                sum.iter_mut().zip(row).for_each(|(sum, value)| *sum += weight * value);
            }
        },
    );
}

/// One element of [`combine`].
#[inline(always)]
pub fn weighted<const ROWS: usize>(
    n: usize,
    start: f64,
    weights: [f64; ROWS],
    rows: &[f64],
    index: usize,
) -> f64 {
    // The start is added last. Added first, it would round away the low bits of each small term.
    let mut change = -0.0;
    for row in 0..ROWS {
        change += weights[row] * rows[row * n + index];
    }
    start + change
}

/// `Σ (value(index) · scales[index])²`. For a large system it is the largest term, since the sum
/// would ask more of each state the more there are.
#[inline(always)]
pub fn squared_norm(n: usize, scales: &[f64], value: impl Fn(usize) -> f64) -> f64 {
    let scales = &scales[..n];
    let value = |index: usize| value(index) * scales[index];
    if n > MOST_DENSE_STATES {
        // As integers, non-negative floats keep their order, and NaN is the largest.
        return f64::from_bits(
            (0..n).map(|at| (value(at) * value(at)).abs().to_bits()).max().unwrap_or(0),
        );
    }
    // A sum for each lane, so that the additions are independent.
    let mut sums = [0.0; LANES];
    for first in (0..n / LANES).map(|group| group * LANES) {
        let values = [value(first), value(first + 1), value(first + 2), value(first + 3)];
        for lane in 0..LANES {
            sums[lane] += values[lane] * values[lane];
        }
    }
    // Hides the pairwise sum below, which would make the compiler use half-width registers above.
    let sums = if n < 2 * LANES { sums } else { std::hint::black_box(sums) };
    let mut sum = (sums[0] + sums[2]) + (sums[1] + sums[3]);
    for index in n / LANES * LANES..n {
        sum += value(index) * value(index);
    }
    sum
}

#[inline(always)]
pub fn row(n: usize, rows: &[f64], row: usize) -> &[f64] {
    &rows[row * n..][..n]
}

#[inline(always)]
pub fn row_mut(n: usize, rows: &mut [f64], row: usize) -> &mut [f64] {
    &mut rows[row * n..][..n]
}
