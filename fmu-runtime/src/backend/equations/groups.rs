//! Finds held plants that would not do what they do on their own: a `#[group]`, whose functions
//! don't run by themselves, and a `#[part]` that needs its own `step`.

use crate::backend::seam::Finding;
use crate::field::{Field, Hooks};
use crate::plant::Plant;
use crate::real::Watched;
use crate::rules::{has_events, has_own_step};
use crate::variables::{Variables, numbers};

/// A holder that forwards by hand stays valid, so only what is surely skipped counts as an error.
pub fn skipped_hooks<P: Plant<Watched>>(plant: &P) -> Vec<Finding> {
    let (values, mut findings) = (numbers(plant), Vec::new());
    visit_held_plants(P::FIELDS, 0, &mut |field, hooks, first| {
        let own = &values[first..first + field.len];
        if field.is_part && (hooks.needs_own_step)(own) {
            let text = format!(
                "the #[part] at {} has its own `step`, which can't run in a part. Move what that \
                 does to `rates` and `events`, then remove it or set `RATES_ARE_COMPLETE`",
                field.location
            );
            findings.push(Finding { is_error: true, text });
        }
        if field.is_part || !holds_group(P::State::FIELDS, hooks.state) {
            return;
        }
        let calculated = (hooks.calculated)(own);
        let skips = if own.iter().zip(calculated).any(|(a, b)| a.to_bits() != b.to_bits()) {
            Some("its `calculate` never runs")
        } else if (hooks.has_events)(own) && !has_events(plant) && !has_own_step(plant) {
            Some("its `events` never run")
        } else {
            None
        };
        let text = format!(
            "the #[group] at {} is a plant, and {}. Write `#[part] {}: Part<…<T>>`, take its state \
             out of yours, and set its inputs in `wire`",
            field.location,
            skips.unwrap_or("only what you forward to it runs"),
            if field.name.is_empty() { "name" } else { field.name },
        );
        findings.push(Finding { is_error: skips.is_some(), text });
    });
    findings
}

fn visit_held_plants(
    fields: &[Field],
    mut first: usize,
    visit: &mut dyn FnMut(&Field, &Hooks, usize),
) {
    for field in fields {
        field.hooks.iter().for_each(|hooks| visit(field, hooks, first));
        visit_held_plants(field.members, first, visit);
        first += field.len;
    }
}

/// Whether the fields, or a group among them, are those of the wanted struct.
fn holds_group(fields: &[Field], wanted: &[Field]) -> bool {
    let places = |fields: &[Field]| fields.iter().map(|field| field.location).collect::<Vec<_>>();
    !wanted.is_empty() && places(fields) == places(wanted)
        || fields.iter().any(|field| holds_group(field.members, wanted))
}
