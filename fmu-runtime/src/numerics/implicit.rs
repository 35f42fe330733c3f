//! Rodas5P, a Rosenbrock method for stiff systems: G. Steinebach, "Construction of
//! Rosenbrock-Wanner method Rodas5P and numerical benchmarks" (2023).
//!
//! It needs no iteration and no earlier steps, so it starts at full order after every event.

use super::evaluator::{Crossing, Evaluator};
use super::jacobian::Jacobian;
use super::linear::drop_infinite_slopes;
use super::system::System;
use super::vector::{combine, row, row_mut, squared_norm, weighted};
use super::workspace::{END_RATES, START_RATES, Vectors};
use super::zero_crossings::{END, MIDDLE, OTHER, PROBE};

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
        evaluator.evaluations += jacobian.sparse().evaluate(evaluator.system, time, vectors.state);
        return;
    }
    let columns = jacobian.dense_columns();
    if evaluator.sliding == 0 {
        evaluator.system.jacobian(time, vectors.state, columns);
        evaluator.evaluations += n as u32 + 1;
    } else {
        (0..=n).for_each(|at| difference(evaluator, vectors, at, row_mut(n, columns, at)));
    }
    drop_infinite_slopes(columns);
}

/// One column by a forward difference, or by a backward one if that would flip a switch.
#[cold]
fn difference(
    evaluator: &mut Evaluator,
    Vectors { state, trial, scales, stages, .. }: &mut Vectors,
    column: usize,
    slopes: &mut [f64],
) {
    const NUDGE: f64 = 1.0 / (1 << 26) as f64;
    let n = state.len();
    for direction in [1.0, -1.0] {
        trial.copy_from_slice(state);
        let change = if column < n {
            trial[column] += direction * NUDGE / scales[column];
            evaluator.take(PROBE, 0.0, trial, slopes);
            trial[column] - state[column]
        } else {
            let least = 4.0 * f64::EPSILON * evaluator.time.abs() / evaluator.step;
            let fraction = direction * least.max(1e-6);
            evaluator.take(PROBE, fraction, trial, slopes);
            (evaluator.time + fraction * evaluator.step) - evaluator.time
        };
        let rates = row(n, stages, START_RATES);
        slopes.iter_mut().zip(rates).for_each(|(slope, rate)| *slope = (*slope - rate) / change);
        if evaluator.crossings.first_crossed(PROBE).is_none() {
            return;
        }
    }
    slopes.fill(0.0);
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
    stage::<S, 1>(evaluator, OTHER, vectors, jacobian)?;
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

/// Puts the state at a fraction of the last step into `vectors.trial`.
pub fn interpolate(vectors: &mut Vectors, fraction: f64) {
    let (n, Vectors { state, end, trial, stages, .. }) = (vectors.state.len(), vectors);
    let bulge = |[a, b, c]: [f64; 3]| (1.0 - fraction) * (a + fraction * (b + fraction * c));
    let (weights, stages) = (DENSE_OUTPUT.map(bulge), &stages[FIRST_STAGE * n..]);
    for index in 0..n {
        let change = weighted::<8>(n, end[index] - state[index], weights, stages, index);
        trial[index] = state[index] + fraction * change;
    }
}
