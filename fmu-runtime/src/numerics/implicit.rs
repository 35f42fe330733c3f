//! Rodas5P, a Rosenbrock method for stiff systems: G. Steinebach, "Construction of
//! Rosenbrock-Wanner method Rodas5P and numerical benchmarks" (2023).
//!
//! It needs no iteration and no earlier steps, so it starts at full order after every event.

use super::dense_output::DenseOutput;
use super::differences;
use super::evaluator::{Crossing, Evaluator};
use super::jacobian::Jacobian;
use super::linear::drop_infinite_slopes;
use super::sparse::Sparse;
use super::step_vectors::{END_RATES, START_RATES, Vectors};
use super::system::System;
use super::vector::{combine, row, row_mut, squared_norm, weighted, weighted_sum};
use super::zero_crossings::{END, LATE, MIDDLE, OTHER};

const GAMMA: f64 = 0.21193756319429014;
const NODES: [f64; 8] = [
    0.0,
    0.6358126895828704,
    0.4095798393397535,
    0.9769306725060716,
    0.4288403609558664,
    1.,
    1.,
    1.,
];
/// The weight of the rates' slope in time, in each stage.
const BY_TIME: [f64; 8] =
    [GAMMA, -2.0 * GAMMA, -0.3384627126235924, 1.8046452872882734, 2.325825639765069, 0., 0., 0.];

/// The weights of earlier stages in each stage's state. The last two each add the stage before.
#[rustfmt::skip]
const IN_STATE: [&[f64]; 6] = [
    &[],
    &[3.0],
    &[2.849394379747939, 0.45842242204463923],
    &[-6.954028509809101, 2.489845061869568, -10.358996098473584],
    &[2.8029986275628964, 0.5072464736228206, -0.3988312541770524, -0.04721187230404641],
    &[-7.502846399306121, 2.561846144803919, -11.627539656261098, -0.18268767659942256,
      0.030198172008377946],
];

/// The weights of earlier stages in each stage's right-hand side.
#[rustfmt::skip]
const IN_RATES: [&[f64]; 8] = [
    &[],
    &[-14.155112264123755],
    &[-17.97296035885952, -2.859693295451294],
    &[147.12150275711716, -1.41221402718213, 71.68940251302358],
    &[165.43517024871676, -0.4592823456491126, 42.90938336958603, -5.961986721573306],
    &[24.854864614690072, -3.0009227002832186, 47.4931110020768, 5.5814197821558125,
      -0.6610691825249471],
    &[30.91273214028599, -3.1208243349937974, 77.79954646070892, 34.28646028294783,
      -19.097331116725623, -28.087943162872662],
    &[37.80277123390563, -3.2571969029072276, 112.26918849496327, 66.9347231244047,
      -40.06618937091002, -54.66780262877968, -9.48861652309627],
];

/// The dense output: each stage's weight in its distance from a straight line, by powers of the
/// fraction.
const DENSE_OUTPUT: [[f64; 3]; 8] = [
    [25.948786856663858, -9.91568850695171, 11.419903575922262],
    [-2.5579724845846235, -0.9689944594115154, 2.8879645146136994],
    [10.433815404888879, 3.0438037242978453, 72.92137995996029],
    [-2.3679251022685204, -24.495224566215796, 80.12511834622643],
    [0.524948541321073, 20.176138334709044, -52.072871366152654],
    [1.1241088310450404, 15.98066361424651, -59.78993625266729],
    [0.4272876194431874, -6.789040303419874, -0.15582684282751913],
    [-0.17202221070155493, -6.710236069923372, 4.883087185713722],
];

/// The row of [`Vectors::stages`] at which this method's eight stages begin.
const FIRST_STAGE: usize = END_RATES + 1;

/// Finds the Jacobian at the start of the step.
pub fn linearize(
    evaluator: &mut Evaluator,
    vectors: &mut Vectors,
    jacobian: &mut Jacobian,
    sparse: bool,
) {
    let (n, time) = (vectors.state.len(), evaluator.time);
    if sparse {
        return linearize_sparse(evaluator, vectors, jacobian.sparse());
    }
    let columns = jacobian.dense_columns();
    evaluator.evaluations += n as u32 + 1;
    if evaluator.is_sliding() || !evaluator.system.jacobian(time, vectors.state, columns) {
        for column in 0..n {
            differences::by_states(evaluator, vectors, &[column], row_mut(n, columns, column));
            let nudge = vectors.trial[column] - vectors.state[column];
            row_mut(n, columns, column).iter_mut().for_each(|change| *change /= nudge);
        }
        differences::by_time(evaluator, vectors, row_mut(n, columns, n));
    }
    drop_infinite_slopes(columns);
}

fn linearize_sparse(evaluator: &mut Evaluator, vectors: &mut Vectors, sparse: &mut Sparse) {
    if !sparse.pattern_lasts {
        let mut pattern = evaluator.system.pattern(evaluator.time, vectors.state);
        if pattern.is_incomplete {
            differences::complete_pattern(evaluator, vectors, &mut pattern);
        }
        sparse.set_pattern(pattern);
    }
    if !sparse.differentiate(evaluator, vectors.state) {
        sparse.take_differences(evaluator, vectors);
    }
}

/// Tries a step after [`linearize`], and returns the square of its error.
pub fn attempt<S: System>(
    evaluator: &mut Evaluator,
    vectors: &mut Vectors,
    jacobian: &mut Jacobian,
) -> Result<f64, Crossing> {
    let (n, shift) = (S::len(), 1.0 / (GAMMA * evaluator.step));
    jacobian.factor::<S>(shift);

    stage::<S, 0>(evaluator, OTHER, vectors, jacobian)?;
    stage::<S, 1>(evaluator, LATE, vectors, jacobian)?;
    stage::<S, 2>(evaluator, OTHER, vectors, jacobian)?;
    stage::<S, 3>(evaluator, OTHER, vectors, jacobian)?;
    stage::<S, 4>(evaluator, MIDDLE, vectors, jacobian)?;
    stage::<S, 5>(evaluator, END, vectors, jacobian)?;
    stage::<S, 6>(evaluator, END, vectors, jacobian)?;
    stage::<S, 7>(evaluator, END, vectors, jacobian)?;

    let Vectors { end, trial, scales, stages, .. } = vectors;
    let last = row(n, stages, FIRST_STAGE + 7);
    combine::<1>(n, end, trial, [1.0], last);
    let error = squared_norm(n, scales, |index| last[index]);
    evaluator.stage(END, 1.0, end, row_mut(n, stages, END_RATES))?;
    Ok(error)
}

#[inline]
fn stage<S: System, const STAGE: usize>(
    evaluator: &mut Evaluator,
    sample: usize,
    Vectors { state, trial, spare, stages, .. }: &mut Vectors,
    jacobian: &Jacobian,
) -> Result<(), Crossing> {
    let n = S::len();
    let (rates, own) = stages.split_at_mut(FIRST_STAGE * n);
    let (earlier, later) = own.split_at_mut(STAGE * n);
    if let Some(weights) = IN_STATE.get(STAGE) {
        combine::<STAGE>(n, trial, state, std::array::from_fn(|row| weights[row]), earlier);
    } else {
        let before = row(n, earlier, STAGE - 1);
        trial[..n].iter_mut().zip(before).for_each(|(value, change)| *value += change);
    }
    let rates = if STAGE == 0 {
        row(n, rates, START_RATES)
    } else {
        evaluator.stage(sample, NODES[STAGE], trial, spare)?;
        &spare[..n]
    };
    let (per_step, time_weight) = (1.0 / evaluator.step, evaluator.step * BY_TIME[STAGE]);
    let weights = std::array::from_fn(|row| per_step * IN_RATES[STAGE][row]);
    let (result, by_time) = (&mut later[..n], jacobian.by_time::<S>());
    for index in 0..n {
        let known = weighted::<STAGE>(n, time_weight * by_time[index], weights, earlier, index);
        result[index] = known + rates[index];
    }
    jacobian.solve::<S>(result);
    Ok(())
}

/// The dense output of the last step.
pub fn dense_output(Vectors { state, end, stages, .. }: &mut Vectors) -> DenseOutput {
    let (n, first_row) = (state.len(), START_RATES + 1);
    let (rates, own) = stages.split_at_mut(FIRST_STAGE * n);
    // The straight line, plus the fraction times one less the fraction times those weights.
    let weights = DENSE_OUTPUT.map(|[a, b, c]| [a, b - a, c - b, -c]);
    for power in 0..4 {
        weighted_sum(row_mut(n, rates, first_row + power), &weights.map(|it| it[power]), own);
    }
    let linear = row_mut(n, rates, first_row);
    (0..n).for_each(|index| linear[index] += end[index] - state[index]);
    DenseOutput { first_row }
}

/// Puts the error of the last step into `vectors.spare`.
pub fn error_of_each(Vectors { spare, stages, .. }: &mut Vectors) {
    spare.copy_from_slice(row(spare.len(), stages, FIRST_STAGE + 7));
}
