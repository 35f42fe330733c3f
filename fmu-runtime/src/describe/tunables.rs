//! Which parameters may change while a plant runs.

use model_description::{Causality, Variability, VariableType};

use super::structure::{Dependencies, depends};
use crate::error::{Error, Result};
use crate::instance::catalog::{Entry, Section};

/// Refuses a `--tunable` parameter if a later change of it would have only part of its effect.
pub fn refuse_unsound(name: &str, catalog: &[Entry], initializing: Dependencies) -> Result {
    let refusal = |why: &str| Err(Error::new(format_args!("`{name}` can't be tunable: {why}")));
    let is_it =
        |it: &&Entry| it.variable.name == name && it.variable.causality == Causality::Parameter;
    let Some(parameter) = catalog.iter().find(is_it) else {
        return refusal("the plant has no such parameter; an array is named without an index");
    };
    if parameter.variable.variable_type == VariableType::Boolean {
        return refusal("a Boolean may switch on states that were left behind while it was off");
    }
    let Some(dependencies) = initializing else {
        return refusal("the equations can't be traced, so the initial state may follow from it");
    };
    let mut states = catalog.iter().filter(|entry| entry.section == Section::State);
    states.find(|state| depends(state, parameter, dependencies)).map_or(Ok(()), |state| {
        refusal(&format!(
            "the start of `{}` follows from it, and a later value would not move that",
            state.variable.name
        ))
    })
}

/// A calculated parameter is tunable if anything that it may follow is.
pub fn mark_followers(catalog: &mut [Entry], dependencies: Dependencies) {
    let is_tunable = |entry: &&Entry| entry.variable.variability == Some(Variability::Tunable);
    let tunables: Vec<_> = catalog.iter().filter(is_tunable).cloned().collect();
    for entry in catalog {
        let follows = |tunable| dependencies.is_none_or(|known| depends(entry, tunable, known));
        if entry.variable.causality == Causality::CalculatedParameter
            && tunables.iter().any(follows)
        {
            entry.variable.variability = Some(Variability::Tunable);
        }
    }
}
