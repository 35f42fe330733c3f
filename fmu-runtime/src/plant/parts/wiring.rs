//! Finds which inputs, parameters and states of its parts a plant sets, by trying it out: if the
//! holder sets a value, it overwrites a small change to it.

use std::ops::Range;

use crate::ensure;
use crate::error::Result;
use crate::plant::equations::Plant;
use crate::plant::field::{Field, Role, any_part, has_settable_start, name_at, walk};
use crate::plant::real::Real;
use crate::plant::variables::Variables;

/// A variable, and the indices of its values.
type Values = (&'static Field, Range<usize>);

/// The index of the first value of each setting that a holder sets, and an importer therefore can't.
pub fn driven_settings<T: Real, P: Plant<T>>() -> Result<Vec<usize>> {
    let mut plant = P::default();
    plant.calculate();
    let (state, time) = (plant.state_at_start(&P::start_values()), T::zero());
    let mut wired = plant;
    wired.wire(&state, time);

    let (mut inputs, mut parameters, mut stray) = (Vec::new(), Vec::new(), None);
    walk(P::FIELDS, |path, first| {
        let (field, mut indices) = (path.field, first..first + path.field.len);
        match (path.is_in_part(), path.role()) {
            (true, Role::Input) => return inputs.push((field, indices)),
            (true, Role::Parameter | Role::Tunable) => parameters.push((field, indices.clone())),
            _ => {}
        }
        if !(field.algebraic || field.wired && path.is_in_part())
            && indices.any(|at| differs(&plant, &wired, at))
        {
            stray.get_or_insert(first);
        }
    });
    ensure!(
        stray.is_none(),
        "`wire` sets `{}`, but may only set the inputs of parts",
        name_at(P::FIELDS, stray.unwrap_or(0))
    );
    let of_wire = overwritten(&wired, inputs, &|it| it.wire(&state, time))?;
    let mut driven = [of_wire, overwritten(&plant, parameters, &P::calculate)?].concat();
    driven.sort_unstable_by_key(|it| it.start);
    Ok(driven.into_iter().map(|it| it.start).collect())
}

/// For each value of the state, whether it starts where the importer says.
pub fn given_states<T: Real, P: Plant<T>>() -> Result<Vec<bool>> {
    let mut is_given = has_settable_start(P::State::FIELDS);
    if const { !any_part(P::FIELDS) } {
        return Ok(is_given);
    }
    let (mut plant, starts, plain) = (P::default(), P::start_values(), P::State::default());
    plant.calculate();
    let mut settable = Vec::new();
    let mut lost = None;
    walk(P::State::FIELDS, |path, first| {
        let mut indices = first..first + path.field.len;
        if is_given[first] {
            settable.push((path.field, indices));
        } else if path.field.start.is_empty() {
            lost = lost.or(indices.find(|&at| differs(&starts, &plain, at)));
        }
    });
    ensure!(
        lost.is_none(),
        "`{}` has no `start` that its holder could replace; set it in `start_parts`",
        name_at(P::State::FIELDS, lost.unwrap_or(0))
    );
    let set = overwritten(&starts, settable, &|state| *state = plant.state_at_start(state))?;
    set.into_iter().for_each(|indices| is_given[indices].fill(false));
    Ok(is_given)
}

fn differs<T: Real, V: Variables<T>>(one: &V, other: &V, index: usize) -> bool {
    one.value_at(index).number().to_bits() != other.value_at(index).number().to_bits()
}

/// The indices of those variables that `run` sets.
fn overwritten<T: Real, V: Variables<T>>(
    variables: &V,
    candidates: Vec<Values>,
    run: &dyn Fn(&mut V),
) -> Result<Vec<Range<usize>>> {
    // Numbers are tried all at once, each changed by another amount. A Boolean has only one other value.
    let (choices, numbers): (Vec<_>, Vec<_>) =
        candidates.into_iter().partition(|it| it.0.is_choice());
    let mut found = Vec::new();
    for batch in choices.chunks(1).chain([&numbers[..]]).filter(|it| !it.is_empty()) {
        let mut nudged = *variables;
        for (field, at) in
            batch.iter().flat_map(|(field, indices)| indices.clone().map(move |at| (field, at)))
        {
            let (value, part) =
                (nudged.value_at(at).number(), 1e-6 * (1.0 + at as f64 / V::LEN as f64));
            nudged.set(
                at,
                if field.is_choice() {
                    f64::from(value == 0.0)
                } else {
                    value + part * (value + 1e-24)
                }
                .into(),
            );
        }
        let mut after = nudged;
        run(&mut after);
        for (_, indices) in batch {
            let (count, first) = (
                indices
                    .clone()
                    .filter(|&at| {
                        differs(&nudged, &after, at) || after.value_at(at).number().is_nan()
                    })
                    .count(),
                indices.start,
            );
            ensure!(
                count == 0 || count == indices.len(),
                "the holder sets only some of the array with `{}`; set all or none",
                name_at(V::FIELDS, first)
            );
            found.extend((count > 0).then(|| indices.clone()));
        }
    }
    Ok(found)
}
