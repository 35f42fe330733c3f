//! Checks a plant's derivatives, dependencies and scheme against finite differences.

use std::collections::BTreeMap;

use model_description::{Causality, VariableType};

use super::model::built_in;
use crate::error::{Error, Result};
use crate::instance::SavedState;
use crate::instance::backend::{Backend, Host, Interface};
use crate::instance::catalog::{Entry, Section};
use crate::instance::export::Export;
use crate::plant::equations::Experiment;
use crate::plant::field::Role;
use crate::plant::real::Obstacle;

/// Of a long array, only so many elements are tried as knowns.
const MOST_ELEMENTS: usize = 8;
/// A root differs by this part of itself from one search to the next, which is no dependency.
const ROUNDING: f64 = 1e-8;
const MOST_SHOWN: usize = 10;

#[derive(Default)]
pub struct Review {
    pub warnings: Vec<String>,
    /// What the FMU must not declare, since it is wrong.
    pub wrong_derivatives: bool,
    pub wrong_dependencies: bool,
}

/// Reviews a plant, given serialized states along its sample run.
pub fn review(export: &Export, states: &[&[u8]]) -> Result<Review> {
    let fresh = built_in(export, Interface::CoSimulation)?;
    let mut warnings = Vec::new();
    let Some(dependencies) = fresh.dependencies(false) else { return Ok(Review::default()) };
    let obstacle = dependencies.clone().and(fresh.dependencies(true).unwrap_or(Ok(vec![]))).err();
    warnings.extend(obstacle.map(|obstacle| {
        let cause = match obstacle {
            Obstacle::PlainValue => "the equations call `.value()`; use a `Table` or `outside`",
            Obstacle::TooManyBranches => {
                "the equations branch too much; use `select` for some `if`s"
            }
            Obstacle::Panics => "the equations panic",
        };
        format!("everything is declared to depend on everything, because {cause}")
    }));

    let (catalog, mut mismatches) = (fresh.catalog()?, BTreeMap::new());
    if let Ok(dependencies) = &dependencies {
        warnings.extend(never_set(&*fresh, &catalog, dependencies)?);
    }
    warnings.extend(missed_edges(export)?);
    for bytes in states {
        let SavedState { time, records, .. } = SavedState::from_bytes(bytes, export.model_name())?;
        let (mut backend, mut host) = (built_in(export, Interface::CoSimulation)?, Host::silent());
        backend.load(&records, time)?;
        host.time = time;
        backend
            .check_scheme(&host)
            .map_err(|error| Error::new(format_args!("at t = {time}, {error}")))?;
        let point = Point {
            backend: &*backend,
            host,
            catalog: &catalog,
            dependencies: dependencies.as_deref().ok(),
        };
        point.find_mismatches(&mut mismatches)?;
    }
    let hidden = mismatches.len().saturating_sub(MOST_SHOWN);
    let [wrong_derivatives, wrong_dependencies] = [Wrong::Derivative, Wrong::Dependency]
        .map(|what| mismatches.keys().any(|key| key.0 == what));
    warnings.extend(mismatches.into_values().take(MOST_SHOWN));
    warnings.extend(
        (hidden > 0).then(|| format!("{hidden} more derivatives or dependencies are wrong")),
    );
    warnings.extend(wrong_derivatives.then(|| "the FMU therefore offers no derivatives".into()));
    warnings.extend(
        wrong_dependencies
            .then(|| "everything is therefore declared to depend on everything".into()),
    );
    Ok(Review { warnings, wrong_derivatives, wrong_dependencies })
}

/// A warning for each edge that is past from the first, through a whole run with the default inputs.
fn missed_edges(export: &Export) -> Result<Vec<String>> {
    let (mut backend, mut host) = (built_in(export, Interface::CoSimulation)?, Host::silent());
    let Experiment { stop_time, step, .. } = backend.capabilities().experiment;
    // A run that fails shows as much as it got to.
    let mut goes_on = backend.start(&host).is_ok() && backend.missed_edges().is_some();
    while goes_on && host.time < stop_time {
        goes_on = backend.step(&mut host, step).is_ok();
        host.time += step;
    }
    let mut places = backend.missed_edges().unwrap_or_default();
    places.sort();
    places.dedup();
    let warning = |place| {
        format!(
            "the condition at {place} is already past when it is first asked, and never comes about; to act on it at once, write `when.holds(…)`"
        )
    };
    Ok(places.into_iter().map(warning).collect())
}

/// A warning for each computed variable that is the constant 0, as after a forgotten function.
fn never_set(
    backend: &dyn Backend,
    catalog: &[Entry],
    dependencies: &[Vec<usize>],
) -> Result<Vec<String>> {
    let host = Host::silent();
    let values = backend.differentiate(&host, &[], &vec![0.0; dependencies.len()])?;
    let warning = |entry: &Entry| {
        let function = match (entry.field?.role, entry.section) {
            (Role::Calculated, _) => "calculate",
            (Role::Output | Role::Local, Section::Outputs) => "outputs",
            _ => return None,
        };
        // A field that `calculate` never sets is traced as depending on itself.
        let is_unset =
            |slot: usize| values[slot].re == 0.0 && dependencies[slot].iter().all(|&it| it == slot);
        let name = &entry.variable.name;
        entry
            .slots()
            .all(is_unset)
            .then(|| format!("`{name}` is always 0; does `{function}` set it?"))
    };
    Ok(catalog.iter().filter_map(warning).collect())
}

struct Point<'a> {
    backend: &'a dyn Backend,
    host: Host,
    catalog: &'a [Entry],
    dependencies: Option<&'a [Vec<usize>]>,
}

/// One message for each pair of variables, under their first slots.
type Mismatches = BTreeMap<(Wrong, [usize; 2]), String>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Wrong {
    Derivative,
    Dependency,
}

impl Point<'_> {
    fn find_mismatches(&self, mismatches: &mut Mismatches) -> Result {
        // The elements of an array of parts share their declarations.
        let mut declared = BTreeMap::<_, Vec<_>>::new();
        for known in self.catalog.iter().filter(|entry| is_known(entry)) {
            let name: String = known.variable.name.split(['[', ']']).step_by(2).collect();
            declared.entry(name).or_default().extend(known.slots().map(|slot| (known, slot)));
        }
        for slots in declared.values() {
            let mut tried = slots.iter().step_by(slots.len().div_ceil(MOST_ELEMENTS));
            tried.try_for_each(|&(known, slot)| self.try_known(known, slot, mismatches))?;
        }
        Ok(())
    }

    fn try_known(&self, known: &Entry, slot: usize, mismatches: &mut Mismatches) -> Result {
        let count = self.catalog.last().map_or(0, |last| last.slots().end);
        let along = |size: f64| {
            (0..count).map(|it| if it == slot { size } else { 0.0 }).collect::<Vec<_>>()
        };
        let centre = self.backend.differentiate(&self.host, &[], &along(1.0))?;
        let (value, is_parameter) =
            (centre[slot].re, known.variable.causality == Causality::Parameter);
        let size = if is_parameter && value != 0.0 { value.abs() } else { value.abs().max(1e-2) };
        let nudges = [1e-6, -1e-6, 4e-6, -4e-6].map(|share| share * size);
        if !nudges.iter().all(|nudge| known.range.admits(value + nudge)) {
            return Ok(());
        }
        let moved =
            |&nudge: &f64| self.backend.differentiate(&self.host, &along(nudge), &along(0.0));
        let around = nudges.iter().map(moved).collect::<Result<Vec<_>>>()?;

        for unknown in self.catalog.iter().filter(|entry| is_unknown(entry)) {
            for row in unknown.slots() {
                let (declared, level) = (centre[row].eps, centre[row].re.abs());
                let slopes =
                    [0, 1, 2, 3].map(|at| (around[at][row].re - centre[row].re) / nudges[at]);
                let measured = 0.5 * (slopes[0] + slopes[1]);
                // Differences that disagree among themselves show a kink, and prove nothing.
                if !slopes.iter().all(|slope| (slope - measured).abs() <= 1e-4 * measured.abs()) {
                    continue;
                }
                let noise =
                    if declared == 0.0 { 1e-6 * level + 1e-12 } else { 1e-5 * level.max(1.0) }
                        / size;
                let omits = |all: &[Vec<usize>]| {
                    measured.abs() > ROUNDING * level / size
                        && all[row].binary_search(&slot).is_err()
                };
                let is_wrong = (declared - measured).abs() > 1e-3 * measured.abs() + noise;
                let (slots, time) = ([unknown.slot, known.slot], self.host.time);
                let names = || (unknown.name_of(row), known.name_of(slot));
                if is_wrong {
                    mismatches.entry((Wrong::Derivative, slots)).or_insert_with(|| {
                        let (unknown, known) = names();
                        format!(
                            "at t = {time}, the derivative of `{unknown}` by `{known}` is {declared:.4e}, \
                             but differences give {measured:.4e}; look for a wrong slope in `apply` or `outside_with_slopes`"
                        )
                    });
                }
                if self.dependencies.is_some_and(omits) {
                    mismatches.entry((Wrong::Dependency, slots)).or_insert_with(|| {
                        let (unknown, known) = names();
                        format!(
                            "`{unknown}` changes with `{known}`, but is not declared to; give each function \
                             in `apply` a name of its own"
                        )
                    });
                }
            }
        }
        Ok(())
    }
}

fn is_number(entry: &Entry) -> bool {
    entry.variable.variable_type == VariableType::Float64 && !entry.is_discrete()
}

fn is_known(entry: &Entry) -> bool {
    let is_given = entry.is_settable() || entry.section == Section::State || entry.slot == 0;
    is_number(entry) && is_given && !entry.range.whole
}

fn is_unknown(entry: &Entry) -> bool {
    is_number(entry) && !is_known(entry) && !entry.is_settable() && !entry.internal
}
