//! `<ModelStructure>`, from the slots that each slot is computed from.

use model_description::{Causality, Initial, ModelStructure, Unknown};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::instance::catalog::{Entry, Section};

/// For each slot, the slots that it depends on. `None` if that is not known.
pub type Dependencies<'a> = Option<&'a [Vec<usize>]>;

const MOST_LISTED: usize = 400;

/// The entry of each slot.
pub fn owners(catalog: &[Entry]) -> Vec<&Entry> {
    catalog.iter().flat_map(|entry| entry.slots().map(move |_| entry)).collect()
}

pub fn of(
    variables: &[Entry],
    stepping: Dependencies,
    initializing: Dependencies,
) -> ModelStructure {
    let states: FxHashSet<_> = variables.iter().filter_map(|it| it.variable.derivative).collect();
    let owners = variables.iter().flat_map(|entry| entry.slots().map(move |slot| (slot, entry)));
    let owners: FxHashMap<_, _> = owners.collect();

    // Leaving a list out says "on everything", which is nearly so, and keeps the file from growing with the square of the plant.
    let most_listed = MOST_LISTED.max(variables.len() / 20);

    let is_output = |entry: &Entry| entry.variable.causality == Causality::Output;
    let is_rate = |entry: &Entry| entry.variable.derivative.is_some();
    let is_initial_unknown = |entry: &Entry| {
        let calculated = entry.variable.causality == Causality::CalculatedParameter;
        let is_state = states.contains(&entry.variable.value_reference);
        entry.variable.initial() != Some(Initial::Exact)
            && (calculated || is_output(entry) || is_rate(entry) || is_state)
    };
    let list = |belongs: &dyn Fn(&Entry) -> bool, initial: bool| {
        let knowns_of = |entry: &Entry, dependencies: &[Vec<usize>]| {
            let slots = dependencies[entry.slots()].iter().flatten();
            let mut knowns: Vec<_> = slots.filter_map(|slot| owners.get(slot)).collect();
            // A discrete variable is known by its start value, and after that only changes in steps.
            knowns.retain(|known| initial || !known.is_discrete());
            knowns.sort_by_key(|known| known.slot);
            knowns.dedup_by_key(|known| known.slot);
            knowns.iter().map(|known| known.variable.value_reference).collect()
        };
        let dependencies = if initial { initializing } else { stepping };
        let unknown = |entry: &Entry| Unknown {
            value_reference: entry.variable.value_reference,
            dependencies: dependencies
                .map(|dependencies| knowns_of(entry, dependencies))
                .filter(|it: &Vec<_>| it.len() <= most_listed),
        };
        variables.iter().filter(|entry| belongs(entry)).map(unknown).collect()
    };
    // Any switch may be the nearest, so an indicator may depend on any known.
    let indicators = variables.iter().filter(|entry| entry.section == Section::Indicators);
    let on_all =
        |it: &Entry| Unknown { value_reference: it.variable.value_reference, dependencies: None };
    ModelStructure {
        event_indicators: indicators.map(on_all).collect(),
        outputs: list(&is_output, false),
        continuous_state_derivatives: list(&is_rate, false),
        initial_unknowns: list(&is_initial_unknown, true),
    }
}

pub fn depends(unknown: &Entry, known: &Entry, dependencies: &[Vec<usize>]) -> bool {
    dependencies[unknown.slots()].iter().flatten().any(|slot| known.slots().contains(slot))
}
