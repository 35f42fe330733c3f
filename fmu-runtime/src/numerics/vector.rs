//! Arithmetic on lists with one value for each of `n` states. Several such lists lie in one, row
//! after row.
//!
//! All of it is inlined by force, as it could not otherwise use the registers of [`widely`].

use super::system::MOST_DENSE_STATES;

/// Numbers in a wide register.
const LANES: usize = 4;

/// Compiles a function a second time, for processors with AVX2. Only what is inlined into it is
/// affected. The results have the same bits, since no operations are fused.
macro_rules! with_wide_registers {
    ($function:item) => {
        // Valgrind 3.19 stops at some AVX instructions. It lacks ADX, and so gets the plain version.
        #[multiversion::multiversion(targets("x86_64+avx+avx2+adx"))]
        $function
    };
}
pub(crate) use with_wide_registers;

/// Does work on `n` states in wide registers, if they are enough to gain by it.
#[inline(always)]
pub fn widely<R>(n: usize, work: impl FnOnce() -> R) -> R {
    with_wide_registers! {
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

/// `sum += Σ weights[row] · rows[row]`, for code that serves any number of states.
pub fn add_rows(sum: &mut [f64], weights: &[f64], rows: &[f64]) {
    widely(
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
    // The start comes last. Added first, it would round each term of a small change.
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
        // As whole numbers, the bits of squares keep their order, and a NaN is above all.
        return f64::from_bits(
            (0..n).map(|at| (value(at) * value(at)).abs().to_bits()).max().unwrap_or(0),
        );
    }
    // A sum for each lane, so that they don't wait for each other.
    let mut sums = [0.0; LANES];
    for first in (0..n / LANES).map(|group| group * LANES) {
        let values = [value(first), value(first + 1), value(first + 2), value(first + 3)];
        for lane in 0..LANES {
            sums[lane] += values[lane] * values[lane];
        }
    }
    // Seeing the pairs below, the compiler would work in pairs above too.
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
