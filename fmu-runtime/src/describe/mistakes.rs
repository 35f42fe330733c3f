//! The mistakes in a declaration that the derive macro can't see, as it reads one struct at a time.

use model_description::{Causality, Variability};
use rustc_hash::FxHashMap;

use super::structure::{Dependencies, owners};
use crate::ensure;
use crate::error::{Error, Result};
use crate::instance::catalog::{Entry, Section};
use crate::instance::export::Export;
use crate::plant::field::Role;

pub fn refuse(catalog: &[Entry], dependencies: Dependencies) -> Result {
    let varying = |it: &&Entry| it.variable.causality == Causality::Input || it.is_discrete();
    let (of_slots, mut owners) = (owners(catalog), FxHashMap::default());
    for entry in catalog {
        let mut references = entry.element_references();
        references.push(entry.variable.value_reference);
        references.dedup();
        for reference in references {
            if let Some(first) = owners.insert(reference, entry) {
                let problem = if first.variable.name == entry.variable.name {
                    format!("has the same name as {}; rename it", located(first))
                } else {
                    format!(
                        "has the same value reference (a hash of the name) as {}; give the newer \
                         one the option `salt = {}`",
                        located(first),
                        entry.salt.max(first.salt).wrapping_add(1)
                    )
                };
                return Err(mistake(entry, &problem));
            }
        }
        if let Some(problem) = misplacement(entry) {
            return Err(mistake(entry, problem));
        }
        let Some(dependencies) = dependencies else { continue };
        let sources = dependencies[entry.slots()].iter().flatten().map(|&slot| of_slots[slot]);
        if let Some(problem) = miswiring(entry, sources.clone(), dependencies) {
            return Err(mistake(entry, &problem));
        }
        if entry.variable.variability == Some(Variability::Constant)
            && let Some(source) = sources.clone().next()
        {
            let source = &source.variable.name;
            let problem = format!("is a #[constant], but follows `{source}`; make it an #[output]");
            return Err(mistake(entry, &problem));
        }
        if entry.section == Section::Settings
            && !entry.is_wired()
            && !entry.field.is_some_and(|field| field.wired)
            && !entry.is_settable()
            && let Some(source) = sources.clone().find(varying)
        {
            let source = if source.is_discrete() { "a discrete variable" } else { "an input" };
            let problem = format!("is calculated from {source}; only parameters may be used");
            return Err(mistake(entry, &problem));
        }
    }
    Ok(())
}

/// The library's name, which FMI also uses as a prefix in C.
pub fn c_identifier(export: &Export) -> Result<String> {
    let (package, name) = (export.package, export.model_name().replace('-', "_"));
    ensure!(
        name.starts_with(|first: char| !first.is_ascii_digit()) && name.is_ascii(),
        "the package name `{package}` gives no C identifier; use ASCII, and put a letter first, \
         after any `fmu-`"
    );
    Ok(name)
}

/// Finds a wrong use of a wired input. Its own slot stands for its value before `wire`, on which
/// nothing may depend.
fn miswiring<'a>(
    entry: &Entry,
    sources: impl Iterator<Item = &'a Entry> + Clone,
    dependencies: &[Vec<usize>],
) -> Option<String> {
    if entry.variable.causality == Causality::Input {
        let is_own = entry.slots().all(|slot| {
            entry.field.is_some_and(|it| it.is_choice()) || dependencies[slot] == [slot]
        });
        return (!is_own).then(|| {
            "is an input, but the plant sets it in some cases; wire it always or never".into()
        });
    }
    if entry.is_wired() && sources.clone().any(|source| source.slot == entry.slot) {
        return Some(format!(
            "is wired in only some cases, or from itself; set it in all. {}",
            how_to_close_a_loop(entry)
        ));
    }
    let stale = sources.clone().find(|source| source.is_wired())?;
    let name = &stale.variable.name;
    Some(match stale.is_algebraic() {
        true => format!(
            "uses `{name}` before its part has found it; read it through that part's `outputs()`"
        ),
        false => format!(
            "uses `{name}` before `wire` has set it. Wire a part before reading its outputs. {}",
            how_to_close_a_loop(stale)
        ),
    })
}

fn how_to_close_a_loop(input: &Entry) -> String {
    let (name, unknown) = (&input.variable.name, input.field.map_or("unknown", |field| field.name));
    format!(
        "If this is a loop, give the holder an unknown for it:\n\
         \x20   #[algebraic] pub {unknown}: T,    // among its fields\n\
         \x20   self.{name} = self.{unknown};    // first in `wire`\n\
         \x20   fn residuals(&self, state: &Self::State, time: T) -> impl Variables<T> {{\n\
         \x20       self.{unknown} - (/* what `wire` now gives `{name}` */)\n\
         \x20   }}"
    )
}

fn misplacement(entry: &Entry) -> Option<&'static str> {
    let field = entry.field?;
    let is_setting = !matches!(entry.variable.causality, Causality::Output | Causality::Local);
    match entry.section {
        _ if !entry.variable.name.is_ascii() => Some("needs an ASCII name; use the `name` option"),
        Section::Settings | Section::Outputs if field.steady && !is_setting => {
            Some("is `steady`, so belongs in the state")
        }
        Section::Settings if field.discrete || entry.is_wired() => None,
        _ if field.discrete => Some("is discrete, so belongs in the plant's own struct"),
        _ if field.algebraic => Some("is algebraic, so belongs in the plant's own struct"),
        Section::State if field.is_choice() => Some(
            "is a Boolean or an enum, and can't be integrated; make it discrete, in the plant's own struct",
        ),
        _ if entry.internal => None,
        Section::Settings if !is_setting => {
            Some("belongs in the state or the outputs, unless it is discrete")
        }
        Section::State | Section::Outputs if is_setting => {
            Some("belongs in the plant's own struct")
        }
        Section::State if field.role == Role::Constant => Some("belongs in the outputs"),
        Section::State => None,
        _ if matches!(field.role, Role::Parameter | Role::Tunable) => None,
        _ if !field.start.is_empty() && !entry.has_start() => Some("is computed, so has no start"),
        _ => None,
    }
}

fn located(entry: &Entry) -> String {
    let place = entry.field.map(|field| format!(" at {}", field.location)).unwrap_or_default();
    format!("`{}`{place}", entry.variable.name)
}

fn mistake(entry: &Entry, problem: &str) -> Error {
    Error::new(format_args!("{} {problem}", located(entry)))
}
