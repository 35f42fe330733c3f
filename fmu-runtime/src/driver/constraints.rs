//! Keeps a plant's state on its constraints, and its algebraic unknowns near their next root.

use super::derivatives::converted;
use crate::error::{Error, Result};
use crate::numerics::Projection;
use crate::plant::equations::Plant;
use crate::plant::field::walk;
use crate::plant::implicit::{forget_failure, refuse_failure};
use crate::plant::model::{Model, State};
use crate::plant::real::{Dual, SwitchRecorder};
use crate::plant::variables::{Variables, from_numbers};

/// `None` for a plant without constraints.
pub fn projection<M: Model>() -> Option<Box<Projection>> {
    let count = Some(M::Stepped::constraint_count()).filter(|&count| count > 0)?;
    let mut nominals = vec![1.0; State::<M>::LEN];
    walk(State::<M>::FIELDS, |path, first| {
        nominals[first..][..path.field.len]
            .iter_mut()
            .zip(path.field.nominal.iter().cycle())
            .for_each(|(it, &declared)| *it = declared);
    });
    Some(Projection::new(count, nominals).into())
}

/// Says whether the state has moved.
#[inline(never)]
pub fn project<M: Model>(
    projection: &mut Projection,
    plant: &M::Stepped,
    time: f64,
    state: &mut [f64],
    tolerance: f64,
) -> Result<bool> {
    let plant = converted::<M, _, M::Differentiated>(plant);
    let constraints = &mut |state: &[f64], by: usize, give: &mut dyn FnMut(f64, f64)| {
        SwitchRecorder::ignore();
        let state = Variables::from_fn(0, &|at| Dual::new(state[at], f64::from(at == by)));
        plant.each_constraint(&state, time.into(), &mut |it| give(it.re, it.eps));
    };
    let moved = projection.apply(state, tolerance, constraints);
    moved.ok_or_else(|| {
        Error::new(format_args!("at t = {time}, no state nearby meets the plant's `constraints`"))
    })
}

/// Keeps the algebraic unknowns of this point as the next guesses, so that they follow one root.
#[inline(never)]
pub fn keep_unknowns<M: Model>(plant: &mut M::Stepped, time: f64, state: &[f64]) -> Result {
    let mut solved = *plant;
    forget_failure();
    SwitchRecorder::ignore();
    solved.wire(&from_numbers(state), time.into());
    refuse_failure(time).map(|()| *plant = solved)
}
