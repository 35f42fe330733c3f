//! Three explicit Runge-Kutta pairs.
//!
//! In each, every stage counts towards the result and towards the error estimate. The stages are
//! unevenly spaced, so that they can't all land on one phase of an oscillation.

use super::dense_output::DenseOutput;
use super::evaluator::{Crossing, Evaluator};
use super::step_vectors::{END_RATES, Vectors};
use super::system::System;
use super::vector::{combine, row, row_mut, squared_norm, weighted, weighted_sum, with_avx2};
use super::zero_crossings::{END, LATE, MIDDLE, OTHER};

/// Evaluations in a fifth-order step, whose first rates come from the step before.
pub const COST: f64 = 6.0;
/// The fifth-order rule is stable while the step times the system's fastest rate is below this.
pub const STABLE_REACH: f64 = 3.3;

/// The coefficients of a pair whose last stage is at the step's result.
struct Tableau {
    nodes: [f64; 6],
    weights: [&'static [f64]; 6],
    error: [f64; 7],
}

/// Ch. Tsitouras, "Runge-Kutta pairs of order 5(4) satisfying only the first column simplifying
/// assumption" (2011).
#[rustfmt::skip]
const TSITOURAS: Tableau = Tableau {
    nodes: [0.161, 0.327, 0.9, 0.9800255409045097, 1.0, 1.0],
    weights: [
        &[0.161],
        &[-0.008480655492356989, 0.335480655492357],
        &[2.8971530571054935, -6.359448489975075, 4.3622954328695815],
        &[5.325864828439257, -11.748883564062828, 7.4955393428898365, -0.09249506636175525],
        &[5.86145544294642, -12.92096931784711, 8.159367898576159, -0.071584973281401,
          -0.028269050394068383],
        &[0.09646076681806523, 0.01, 0.4798896504144996, 1.379008574103742, -3.290069515436081,
          2.324710524099774],
    ],
    error: [
        -0.001780011052225777, -0.0008164344596567469, 0.007880878010261995, -0.1447110071732629,
        0.5823571654525552, -0.45808210592918697, 0.015151515151515152,
    ],
};

/// The dense output: each stage's weight, as coefficients of the fraction and of its next three
/// powers.
const DENSE_OUTPUT: [[f64; 4]; 7] = [
    [1.0, -2.763706197274826, 2.9132554618219126, -1.0530884977290216],
    [0.0, 0.1317, -0.2234, 0.1017],
    [0.0, 3.9302962368947516, -5.941033872131505, 2.490627285651253],
    [0.0, -12.411077166933676, 30.33818863028232, -16.548102889244902],
    [0.0, 37.50931341651104, -88.1789048947664, 47.37952196281928],
    [0.0, -27.896526289197286, 65.09189467479366, -34.87065786149661],
    [0.0, 1.5, -4.0, 2.5],
];

/// Tries a step with two more evaluations, and returns the square of its error.
#[inline(always)]
pub fn third_order<S: System>(evaluator: &mut Evaluator, vectors: &mut Vectors) -> f64 {
    // Kutta's rule, with its middle node moved to 2√5 − 4.
    const NODE: f64 = 0.472_135_954_999_579_4;
    const LEAP: f64 = (1.0 - NODE) / (NODE * (2.0 - 3.0 * NODE));
    const SECOND: f64 = 1.0 / (6.0 * NODE * (1.0 - NODE));
    const THIRD: f64 = (2.0 - 3.0 * NODE) / (6.0 * (1.0 - NODE));

    let (n, h, Vectors { state, end, trial, scales, stages, .. }) =
        (S::len(), evaluator.step, vectors);
    combine(n, trial, state, [h * NODE], stages);
    evaluator.take(MIDDLE, NODE, trial, row_mut(n, stages, 1));
    combine(n, trial, state, [h * (1.0 - LEAP), h * LEAP], stages);
    evaluator.take(END, 1.0, trial, row_mut(n, stages, 2));
    combine(n, end, state, [1.0 - SECOND - THIRD, SECOND, THIRD].map(|it| h * it), stages);
    let bend = [1.0 - NODE, -1.0, NODE].map(|it| h * (it / 3.0));
    let stages = &stages[..3 * n];
    squared_norm(
        n,
        scales,
        #[inline(always)]
        |at| weighted(n, -0.0, bend, stages, at),
    )
}

/// The same with four more evaluations.
pub fn fourth_order<S: System>(evaluator: &mut Evaluator, vectors: &mut Vectors) -> f64 {
    // Kutta's family of rules, at these two nodes. Hairer, Nørsett and Wanner give it in "Solving
    // Ordinary Differential Equations I", II.1, and the error estimate in II.4.
    const U: f64 = 0.381_966_011_250_105;
    const V: f64 = 0.585_786_437_626_905;
    const D: f64 = 6.0 * U * V - 4.0 * (U + V) + 3.0;
    const A32: f64 = V * (V - U) / (2.0 * U * (1.0 - 2.0 * U));
    const A42: f64 =
        (1.0 - U) * (U + V - 1.0 - (2.0 * V - 1.0) * (2.0 * V - 1.0)) / (2.0 * U * (V - U) * D);
    const A43: f64 = (1.0 - 2.0 * U) * (1.0 - U) * (1.0 - V) / (V * (V - U) * D);
    const B2: f64 = (2.0 * V - 1.0) / (12.0 * U * (V - U) * (1.0 - U));
    const B3: f64 = (1.0 - 2.0 * U) / (12.0 * V * (V - U) * (1.0 - V));
    const B4: f64 = D / (12.0 * (1.0 - U) * (1.0 - V));
    const B1: f64 = 1.0 - B2 - B3 - B4;
    const ERROR: [f64; 5] =
        [B1 - 1.0 / 6.0, (1.0 - 2.0 * U) * B2, (1.0 - 2.0 * V) * B3, -B4, 1.0 / 6.0];

    with_avx2(
        S::len(),
        #[inline(always)]
        || {
            let (n, h, Vectors { state, end, trial, scales, stages, .. }) =
                (S::len(), evaluator.step, vectors);
            let (state, end, trial, stages) =
                (&state[..n], &mut end[..n], &mut trial[..n], &mut stages[..5 * n]);
            combine(n, trial, state, [h * U], stages);
            evaluator.take(MIDDLE, U, trial, row_mut(n, stages, 1));
            combine(n, trial, state, [h * (V - A32), h * A32], stages);
            evaluator.take(LATE, V, trial, row_mut(n, stages, 2));
            combine(n, trial, state, [h * (1.0 - A42 - A43), h * A42, h * A43], stages);
            evaluator.take(OTHER, 1.0, trial, row_mut(n, stages, 3));
            combine(n, end, state, [h * B1, h * B2, h * B3, h * B4], stages);
            evaluator.take(END, 1.0, end, row_mut(n, stages, 4));
            let weights = ERROR.map(|it| h * it);
            squared_norm(
                n,
                scales,
                #[inline(always)]
                |at| weighted(n, -0.0, weights, stages, at),
            )
        },
    )
}

/// Tries a step, and returns the square of its error.
pub fn fifth_order<S: System>(
    evaluator: &mut Evaluator,
    vectors: &mut Vectors,
) -> Result<f64, Crossing> {
    with_avx2(
        S::len(),
        #[inline(always)]
        || {
            let (n, Vectors { state, end, trial, scales, stages, .. }) = (S::len(), vectors);
            let (state, end, trial, stages) =
                (&state[..n], &mut end[..n], &mut trial[..n], &mut stages[..7 * n]);
            stage::<1>(evaluator, OTHER, state, trial, stages)?;
            stage::<2>(evaluator, MIDDLE, state, trial, stages)?;
            stage::<3>(evaluator, LATE, state, trial, stages)?;
            stage::<4>(evaluator, OTHER, state, trial, stages)?;
            stage::<5>(evaluator, OTHER, state, trial, stages)?;
            stage::<END_RATES>(evaluator, END, state, end, stages)?;
            let weights = TSITOURAS.error.map(|it| evaluator.step * it);
            Ok(squared_norm(
                n,
                scales,
                #[inline(always)]
                |at| weighted(n, -0.0, weights, stages, at),
            ))
        },
    )
}

#[inline(always)]
fn stage<const STAGE: usize>(
    evaluator: &mut Evaluator,
    sample: usize,
    state: &[f64],
    point: &mut [f64],
    stages: &mut [f64],
) -> Result<(), Crossing> {
    let n = state.len();
    let weights = std::array::from_fn(|row| evaluator.step * TSITOURAS.weights[STAGE - 1][row]);
    combine::<STAGE>(n, point, state, weights, stages);
    evaluator.stage(sample, TSITOURAS.nodes[STAGE - 1], point, row_mut(n, stages, STAGE))
}

/// About the fastest rate of the system, in 1/s, right after [`fifth_order`]. Its last two stages
/// are at the same time, so their rates differ only as their states do.
pub fn fastest_rate(Vectors { end, trial, scales, stages, .. }: &Vectors) -> f64 {
    let n = end.len();
    let (last, before) = (row(n, stages, END_RATES), row(n, stages, 5));
    with_avx2(
        n,
        #[inline(always)]
        || {
            let (last, before, end, trial) = (&last[..n], &before[..n], &end[..n], &trial[..n]);
            let rates = squared_norm(n, scales, |index| last[index] - before[index]);
            (rates / squared_norm(n, scales, |index| end[index] - trial[index])).sqrt()
        },
    )
}

/// The dense output of the last fifth-order step.
pub fn dense_output(Vectors { state, stages, .. }: &mut Vectors, step: f64) -> DenseOutput {
    let (n, first_row) = (state.len(), END_RATES + 1);
    let (rates, coefficients) = stages.split_at_mut(first_row * n);
    for power in 0..4 {
        let weights = DENSE_OUTPUT.map(|of_stage| step * of_stage[power]);
        weighted_sum(row_mut(n, coefficients, power), &weights, rates);
    }
    DenseOutput { first_row }
}

/// Puts the error of the last fifth-order step into `vectors.spare`.
pub fn error_of_each(Vectors { spare, stages, .. }: &mut Vectors, step: f64) {
    weighted_sum(spare, &TSITOURAS.error.map(|weight| step * weight), stages);
}
