//! A plant's algebraic unknowns, which are found anew whenever it is wired.

use super::assembly::Component;
use crate::ensure;
use crate::error::Result;
use crate::plant::field::{Field, count_unknowns};
use crate::plant::implicit::{MOST_UNKNOWNS, Place, with_room};
use crate::plant::real::Real;
use crate::plant::variables::{Variables, count_results};

/// The index and the field of each.
#[inline]
fn unknowns(fields: &'static [Field]) -> impl Iterator<Item = (usize, &'static Field)> {
    let firsts = fields
        .iter()
        .scan(0, |next, field| Some((std::mem::replace(next, *next + field.len), field)));
    firsts
        .filter(|it| it.1.algebraic)
        .flat_map(|(first, field)| (first..first + field.len).map(move |at| (at, field)))
}

pub fn check_counts<P: Component>() -> Result {
    let unknowns = count_unknowns(P::FIELDS);
    let residuals = count_results(|(plant, state, time): (&'static P, &'static P::State, _)| {
        plant.residuals(state, time)
    });
    ensure!(
        unknowns == residuals,
        "`residuals` gives {residuals} values for {unknowns} #[algebraic] unknowns, but must give one for each"
    );
    ensure!(
        unknowns <= MOST_UNKNOWNS,
        "it has {unknowns} #[algebraic] unknowns, past the limit of {MOST_UNKNOWNS}; move some into parts"
    );
    Ok(())
}

/// Their present values are the guesses. If there is no root, they become NaN.
pub fn solve_unknowns<T: Real, P: Component<Number = T>>(plant: &mut P, state: &P::State, time: T) {
    let place = |plant: &mut P, values: &[T]| {
        unknowns(P::FIELDS).zip(values).for_each(|((at, _), &value)| plant.set(at, value))
    };
    with_room(const { count_unknowns(P::FIELDS) }, &mut |mut room| {
        for (guess, (at, _)) in
            room.unknowns.iter_mut().zip(unknowns(P::FIELDS)).filter(|_| T::has_values())
        {
            let last = plant.value_at(at).number();
            *guess = if last.is_finite() { last.into() } else { declared_guess::<P>(at) };
        }
        room.solve(Place::Algebraic(P::FIELDS), None, &|values: &[T], residuals: &mut [T]| {
            let is_in_range = |((_, field), value): ((_, &Field), &T)| {
                !field.range.is_bounded() || field.range.admits(value.number())
            };
            if T::has_values() && !unknowns(P::FIELDS).zip(values).all(is_in_range) {
                return residuals.fill(f64::NAN.into());
            }
            let mut tried = *plant;
            place(&mut tried, values);
            tried.wire(state, time);
            (0..P::PART_COUNT).for_each(|index| tried.part(index).1.wire_all());
            tried.residuals(state, time).for_each(0, &mut |at, value| {
                residuals.get_mut(at).into_iter().for_each(|it| *it = value)
            });
        });
        place(plant, room.unknowns);
    });
}

#[cold]
fn declared_guess<P: Component>(index: usize) -> P::Number {
    P::default().value_at(index)
}
