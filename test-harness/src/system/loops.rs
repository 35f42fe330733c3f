//! Solves an algebraic loop: finds values that come back unchanged from a round through it.

use anyhow::Result;
use nalgebra::{DMatrix, DVector, Dyn, LU};

use crate::files::value::Value;

const MOST_ROUNDS: usize = 100;
/// As a fraction of each value. An FMU's own solver may keep a loop from closing that well, so the
/// second is accepted once Newton's method has stopped gaining.
const AIM: f64 = 1e-11;
const ACCEPTABLE: f64 = 1e-6;
/// A value smaller than this is judged as if it were this large.
const LEAST_SIZE: f64 = 1e-6;

/// Takes values once round the loop.
pub type Round<'a> = dyn FnMut(&[Value]) -> Result<Vec<Value>> + 'a;

/// Newton's method. It keeps its matrix from one step to the next for as long as that works.
#[derive(Default)]
pub struct Newton(Option<LU<f64, Dyn, Dyn>>);

impl Newton {
    /// Says whether it succeeded. The last round was then with the solution.
    pub fn solve(&mut self, mut guess: Vec<Value>, round: &mut Round) -> Result<bool> {
        // The best guess so far, how far that was off, and whether the matrix was made there.
        let mut best: Option<(DVector<f64>, f64, bool)> = None;
        let mut largest = None;
        for _ in 0..MOST_ROUNDS {
            let result = round(&guess)?;
            if take_discrete(&mut guess, &result) {
                (best, self.0) = (None, None);
                continue;
            }
            let (given, returned) = (floats(&guess), floats(&result));
            let (miss, sizes) =
                (&returned - &given, given.abs().sup(&returned.abs()).add_scalar(LEAST_SIZE));
            // Without a solution the guess runs off, and the miss would look ever smaller beside it.
            let sizes = sizes.inf(
                largest.get_or_insert_with(|| DVector::repeat(sizes.len(), 1e3 * sizes.amax())),
            );
            let (distance, error) = (miss.norm(), miss.component_div(&sizes).norm());
            let gain = best.as_ref().map_or(0.0, |best| distance / best.1);
            if error <= AIM || error <= ACCEPTABLE && gain > 0.5 {
                return Ok(true);
            }
            if let Some((before, _, is_fresh)) =
                best.as_ref().filter(|_| gain >= 1.0 || gain.is_nan())
            {
                // Too long a step is halved, and one from an old matrix is taken back.
                guess = with_floats(
                    &guess,
                    &if *is_fresh { (before + given) / 2.0 } else { before.clone() },
                );
                (best, self.0) =
                    if *is_fresh { (best.take(), self.0.take()) } else { (None, None) };
                continue;
            }
            let is_fresh = self.0.is_none() || gain > 0.1;
            if is_fresh {
                let identity = DMatrix::identity(given.len(), given.len());
                self.0 = Some((identity - gains(&guess, &result, round)?).lu());
            }
            let Some(change) = self.0.as_ref().and_then(|matrix| matrix.solve(&miss)) else {
                return Ok(false);
            };
            guess = with_floats(&guess, &(&given + change));
            best = Some((given, distance, is_fresh));
        }
        Ok(false)
    }
}

/// Whether a change in any of the values comes back to itself.
pub fn is_closed(values: &[Value], round: &mut Round) -> Result<bool> {
    let result = round(values)?;
    let links = gains(values, &result, round)?.map(|gain| f64::from(gain != 0.0));
    let paths = (0..links.nrows())
        .fold(DVector::repeat(links.nrows(), 1.0), |ends, _| (&links * ends).map(|it| it.min(1.0)));
    round(values).map(|_| paths.iter().any(|&it| it > 0.0))
}

/// How each float of a round's result follows each that went in.
fn gains(guess: &[Value], result: &[Value], round: &mut Round) -> Result<DMatrix<f64>> {
    let (given, returned) = (floats(guess), floats(result));
    let is_short = guess.iter().any(|it| matches!(it, Value::Float32(_)));
    let mut gains = DMatrix::zeros(given.len(), given.len());
    for index in 0..given.len() {
        let size = given[index].abs().max(returned[index].abs());
        let mut moved = given.clone();
        moved[index] += if is_short { 1e-3 } else { 1e-6 } * if size > 0.0 { size } else { 1.0 };
        let change = floats(&round(&with_floats(guess, &moved))?) - &returned;
        gains.set_column(index, &(change / (moved[index] - given[index])));
    }
    Ok(gains)
}

fn is_float(value: &Value) -> bool {
    matches!(value, Value::Float(_) | Value::Float32(_))
}

fn floats(values: &[Value]) -> DVector<f64> {
    values.iter().filter(|it| is_float(it)).filter_map(Value::number).collect::<Vec<_>>().into()
}

fn with_floats(values: &[Value], floats: &DVector<f64>) -> Vec<Value> {
    let (mut values, mut floats) = (values.to_vec(), floats.iter());
    for (value, &number) in values.iter_mut().filter(|it| is_float(it)).zip(&mut floats) {
        *value = if let Value::Float32(_) = value {
            Value::Float32(number as f32)
        } else {
            Value::Float(number)
        };
    }
    values
}

/// Says whether any had changed.
fn take_discrete(guess: &mut [Value], result: &[Value]) -> bool {
    let changed = guess
        .iter_mut()
        .zip(result)
        .filter(|(given, returned)| !is_float(given) && given != returned);
    changed.map(|(given, returned)| given.clone_from(returned)).count() > 0
}
