//! The values that a system starts with: bound ones, declared ones, and those that connectors pass on.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Context, Result};
use model_description::{Causality, Variable};

use super::bindings::Binding;
use super::description::zero;
use super::ssp::Transformation;
use super::terminals::{Pin, Terminal, Terminals};
use super::wiring::{Meaning, Wire, Wiring};
use crate::files::value::Value;
use crate::importer::catalog::is_settable;

/// The values of variables, by their value references in the whole.
pub type Held = BTreeMap<usize, Vec<Value>>;
pub type Bound = BTreeMap<Pin, Value>;

/// For each owner that has its name, the elements that a binding sets.
pub fn targets<'a>(terminals: &Terminals<'a>, binding: &Binding) -> Vec<Vec<Terminal<'a>>> {
    let mut found = terminals.named(&binding.name, |owner| owner.starts_with(&binding.scope));
    for all in &mut found {
        all.retain(|it| is_settable(it.variable) || terminals.is_connector(it.pin));
    }
    found.retain(|all| !all.is_empty());
    found
}

/// The bound values of the variables that are wanted.
pub fn bind(
    terminals: &Terminals,
    is_wanted: fn(&Variable) -> bool,
    meaning_at: &dyn Fn(&Terminal) -> Result<Meaning>,
) -> Result<Bound> {
    let mut bound = Bound::new();
    for binding in &terminals.layout.bindings {
        let mut set = |all: &Vec<Terminal>| {
            binding.check_count(all.len())?;
            for (index, terminal) in all.iter().enumerate() {
                let Meaning { unit, is_difference } = meaning_at(terminal)?;
                let meaning = (unit.as_ref(), is_difference);
                bound.insert(
                    terminal.pin,
                    binding.value(
                        index,
                        terminal.variable,
                        meaning,
                        &terminals.whole.description,
                    )?,
                );
            }
            anyhow::Ok(())
        };
        let set_all = targets(terminals, binding)
            .iter()
            .filter(|all| is_wanted(all[0].variable))
            .try_for_each(&mut set);
        set_all.with_context(|| format!("can't bind the parameter {}", binding.name))?;
    }
    Ok(bound)
}

/// The start values of every connector and every bound variable, and the first value of each wire.
pub fn starts(
    terminals: &Terminals,
    wiring: &Wiring,
    bound: &Bound,
    wires: &[Wire],
) -> Result<(Held, Vec<Value>)> {
    let (variables, origins) =
        (&terminals.whole.description.model_variables, &terminals.whole.origins);
    let connectors = (0..variables.len()).filter(|&it| origins[it].component().is_none());
    let kept: Vec<_> = connectors.chain(bound.keys().map(|pin| pin.reference)).collect();
    let mut known = HashMap::new();
    for reference in kept.iter().copied().chain(wires.iter().map(|wire| wire.to.reference)) {
        if let std::collections::hash_map::Entry::Vacant(entry) = known.entry(reference) {
            let variable = &variables[reference];
            let declared = terminals
                .catalog
                .starts_of(variable)
                .transpose()
                .with_context(|| variable.name.clone())?;
            entry.insert(declared.unwrap_or_else(|| {
                vec![zero(variable.variable_type); terminals.catalog.len_of(variable)]
            }));
        }
    }
    let set = |known: &mut HashMap<_, Vec<Value>>, pin: Pin, value: Value| {
        known.get_mut(&pin.reference).into_iter().for_each(|it| it[pin.element] = value.clone())
    };
    bound.iter().for_each(|(&pin, value)| set(&mut known, pin, value.clone()));

    // The outermost value that is bound on the way counts, and else the target's own.
    let mut first_values = Vec::new();
    for wire in wires {
        let on_the_way =
            wiring.wires_to(wire.to)?.iter().find_map(|it| Some(it.carry(bound.get(&it.from)?)));
        let own = || known[&wire.to.reference][wire.to.element].clone();
        first_values.push(on_the_way.unwrap_or_else(own));
    }
    // A connector that is given no value has the one that leaves its first variable as it is.
    let is_open =
        |wire: &Wire| terminals.is_connector(wire.from) && !bound.contains_key(&wire.from);
    for (wire, value) in wires.iter().zip(&first_values).rev() {
        let back: Option<Vec<_>> = wire.steps.iter().rev().map(Transformation::inverse).collect();
        if let Some(back) = back.filter(|_| is_open(wire) && !terminals.is_connector(wire.to)) {
            set(
                &mut known,
                wire.from,
                Transformation::apply(&back, value, variables[wire.from.reference].variable_type),
            );
        }
    }
    // It then drives its other variables too, unless it is a parameter.
    for (wire, value) in wires.iter().zip(&mut first_values).filter(|it| is_open(it.0)) {
        if variables[wire.from.reference].causality != Causality::Parameter
            || terminals.is_connector(wire.to)
        {
            *value = wire.carry(&known[&wire.from.reference][wire.from.element]);
        }
    }
    Ok((kept.into_iter().filter_map(|it| Some((it, known.remove(&it)?))).collect(), first_values))
}
