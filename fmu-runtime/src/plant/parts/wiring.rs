//! Finds which inputs and parameters of its parts a plant sets, by trying it out.

use crate::error::{Error, Result};
use crate::plant::equations::Plant;
use crate::plant::field::{Role, name_at, walk};
use crate::plant::real::Real;

/// The index of the first value of each variable that a holder sets, and an importer therefore can't.
pub fn driven_settings<T: Real, P: Plant<T>>() -> Result<Vec<usize>> {
    let mut plant = P::default();
    plant.calculate();
    let (state, time) = (plant.state_at_start(&P::State::default()), T::zero());
    let mut wired = plant;
    wired.wire(&state, time);

    let mut fields = Vec::new();
    walk(P::FIELDS, |path, first| fields.push((path.field, path.role(), path.is_in_part(), first)));
    let mut driven = Vec::new();
    for (field, role, is_in_part, first) in fields {
        let (indices, name) = (first..first + field.len, || name_at(P::FIELDS, first));
        let differs = |one: &P, other: &P, index| {
            one.value_at(index).number().to_bits() != other.value_at(index).number().to_bits()
        };
        let is_part_input = is_in_part && role == Role::Input;
        if !(is_part_input || is_in_part && field.wired)
            && indices.clone().any(|index| differs(&plant, &wired, index))
        {
            return Err(Error::new(format_args!(
                "`wire` sets `{}`, but may only set the inputs of parts",
                name()
            )));
        }
        if !is_in_part || !matches!(role, Role::Input | Role::Parameter | Role::Tunable) {
            continue;
        }
        // If the holder sets a value, it overwrites a small change to it.
        let mut nudged = if is_part_input { wired } else { plant };
        for index in indices.clone() {
            let value = nudged.value_at(index);
            nudged.set(
                index,
                if field.boolean { T::one() - value } else { value * 1.000_001 + 1e-30 },
            );
        }
        let mut after = nudged;
        if is_part_input {
            after.wire(&state, time)
        } else {
            after.calculate()
        }
        let count = indices.filter(|&index| differs(&nudged, &after, index)).count();
        if count == field.len {
            driven.push(first);
        } else if count > 0 {
            return Err(Error::new(format_args!(
                "the holder sets only some of the array with `{}`; set all or none",
                name()
            )));
        }
    }
    Ok(driven)
}
