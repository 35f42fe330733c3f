//! Slopes from differences, with steps that shrink until the slopes settle. So no scale need be known.

use anyhow::{Context, Result, anyhow, ensure};
use nalgebra::{DMatrix, DVector};

use super::neighbourhood::{Neighbourhood, USE_MODEL_EXCHANGE};

/// Each step is a tenth of the one before.
const MOST_STEPS: i32 = 14;
/// The slopes of two steps that differ by this part have settled. Rounding may keep them as far
/// apart as the second.
const SETTLED: f64 = 1e-4;
const ROUGH: f64 = 0.3;

/// [[A, B], [C, D]], and the name of the first entry that does not settle, as at a jump.
pub fn jacobian(
    near: &mut Neighbourhood,
    is_system: bool,
) -> Result<(DMatrix<f64>, Option<String>)> {
    let (knowns, first) = (near.point.knowns(), near.point.unknowns());
    let centre = near.at(&knowns)?.ok_or_else(|| refusal(near))?;
    let (mut jacobian, mut unsettled) = (DMatrix::zeros(centre.len(), knowns.len()), None);
    for column in 0..knowns.len() {
        let ladder = ladder(near, &knowns, &centre, column)?;
        for row in 0..centre.len() {
            let (slope, has_settled) = choose(ladder.iter().map(|it| it[row]));
            jacobian[(row, column)] = slope;
            unsettled = unsettled.or((!has_settled).then_some((row, column)));
        }
    }
    // While a system moves, its wires lag behind by the coupling error.
    let terms = jacobian.abs() * DVector::from(knowns).abs();
    let is_same = |row: usize| {
        let coupling = if is_system { 0.02 * first[row].abs() + 1e-3 * terms[row] } else { 0.0 };
        (centre[row] - first[row]).abs() <= 1e-7 * first[row].abs().max(1e-3) + coupling
    };
    ensure!(
        (0..centre.len()).all(is_same),
        "the states and inputs alone don't give the operating point back; {USE_MODEL_EXCHANGE}"
    );
    Ok((jacobian, unsettled.map(|(row, column)| near.point.name_of_entry(row, column))))
}

fn refusal(near: &mut Neighbourhood) -> anyhow::Error {
    near.refusal.take().unwrap_or_else(|| anyhow!("the FMU gives NaN or an infinity"))
}

/// The slopes by one known, for ever shorter steps.
fn ladder(
    near: &mut Neighbourhood,
    knowns: &[f64],
    centre: &[f64],
    column: usize,
) -> Result<Vec<Vec<f64>>> {
    let (value, [low, high], mut rungs) =
        (knowns[column], near.ranges[column], Vec::<Vec<f64>>::new());
    let first = near.steps[column].min(0.5 * (high - low));
    if first <= 0.0 {
        return Ok(rungs);
    }
    for step in
        (0..MOST_STEPS).map(|it| first / 10_f64.powi(it)).take_while(|&it| it > 1e-13 * value.abs())
    {
        let mut side = |moved: f64| {
            let point = [&knowns[..column], &[moved], &knowns[column + 1..]].concat();
            let has_room = (low.min(value)..=high.max(value)).contains(&moved);
            let values = if has_room { near.at(&point)? } else { None };
            anyhow::Ok(values.map_or((value, centre.into()), |it| (moved, it)))
        };
        let ((ahead, above), (behind, below)) = (side(value + step)?, side(value - step)?);
        if ahead > behind {
            rungs.push(
                above
                    .iter()
                    .zip(below)
                    .map(|(above, below)| (above - below) / (ahead - behind))
                    .collect(),
            );
        }
        let has_settled = |row: usize| {
            rungs.windows(2).any(|it| gap(it[0][row], it[1][row]).is_none_or(|gap| gap <= SETTLED))
        };
        if (0..centre.len()).all(has_settled) {
            return Ok(rungs);
        }
    }
    if rungs.is_empty() {
        return Err(refusal(near))
            .with_context(|| format!("can't find {}", near.point.name_of_entry(0, column)));
    }
    Ok(rungs)
}

/// As a part of the larger. `None` if both are 0.
fn gap(one: f64, other: f64) -> Option<f64> {
    Some((one - other).abs() / one.abs().max(other.abs())).filter(|it| !it.is_nan())
}

/// The slope that the next shorter step confirms best, and whether one does.
fn choose(slopes: impl Iterator<Item = f64>) -> (f64, bool) {
    let slopes: Vec<_> = slopes.collect();
    let mut best: Option<(f64, f64)> = None;
    for pair in slopes.windows(2) {
        match gap(pair[0], pair[1]) {
            // Steps so short that rounding hides them say less than a rough agreement before.
            None => return (best.map_or(0.0, |it| it.1), true),
            Some(gap) if gap <= SETTLED => return (pair[0], true),
            Some(gap) if gap < best.map_or(ROUGH, |it| it.0) => best = Some((gap, pair[0])),
            Some(_) => {}
        }
    }
    match (best, &slopes[..]) {
        (Some((_, slope)), _) => (slope, true),
        // That of x·|x| at 0 shrinks with the step.
        (None, [first, .., last]) if last.abs() < first.abs() => (0.0, true),
        (None, _) => (slopes.first().copied().unwrap_or(0.0), slopes.len() < 2),
    }
}

/// Moves all knowns at once. Gives a row in which the FMU is smooth, and yet does not follow the Jacobian.
pub fn contradicted_row(
    near: &mut Neighbourhood,
    jacobian: &DMatrix<f64>,
) -> Result<Option<usize>> {
    let (knowns, centre) = (near.point.knowns(), near.point.unknowns());
    // Uneven, so that two mistakes don't cancel.
    let direction = DVector::from_fn(knowns.len(), |at, _| {
        let (step, [low, high]) =
            (near.steps[at] * (1.0 + 0.4 * (at as f64 * 2.4).sin()), near.ranges[at]);
        if low <= knowns[at] - step && knowns[at] + step <= high { step } else { 0.0 }
    });
    let mut slopes = Vec::new();
    for length in [1.0, -1.0, 0.1, -0.1] {
        let moved: Vec<_> =
            knowns.iter().zip(&direction).map(|(known, step)| known + length * step).collect();
        let Some(values) = near.at(&moved)? else { return Ok(None) };
        slopes.push(DVector::from_fn(centre.len(), |row, _| (values[row] - centre[row]) / length));
    }
    let (claimed, terms) = (jacobian * &direction, jacobian.abs() * &direction);
    Ok((0..centre.len()).find(|&row| {
        let measured = 0.5 * (slopes[0][row] + slopes[1][row]);
        let is_smooth = slopes.iter().all(|it| (it[row] - measured).abs() <= 1e-3 * measured.abs());
        let rounding = 1e-12 * centre[row].abs();
        is_smooth
            && (claimed[row] - measured).abs() > 5e-3 * (measured.abs() + terms[row]) + rounding
    }))
}
