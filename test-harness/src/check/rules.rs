//! The rules that can be checked without running anything.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use anyhow::{Result, ensure};
use model_description::{
    Causality, Initial, ModelDescription, Unknown, Variability, Variable, VariableType,
};
use zip::CompressionMethod;

use super::skip_unless;
use crate::archive;
use crate::linearize::states_and_rates;

pub fn archive(path: &Path) -> Result<String> {
    skip_unless(!path.is_dir(), "this is an unpacked FMU")?;
    ensure!(path.extension().is_some_and(|it| it == "fmu"), "its name does not end in .fmu");
    let (mut archive, mut names) = (archive::open(path)?, Vec::new());
    for index in 0..archive.len() {
        let entry = archive.by_index_raw(index)?;
        let name = String::from_utf8_lossy(entry.name_raw()).into_owned();
        let plain =
            [CompressionMethod::STORE, CompressionMethod::DEFLATE].contains(&entry.compression());
        ensure!(
            plain && !entry.encrypted(),
            "{name} is neither stored nor deflated, or is encrypted"
        );
        ensure!(!entry.is_symlink(), "{name} is a link");
        ensure!(!name.contains('\\'), "{name} has a backslash");
        let relative =
            !name.starts_with('/') && name.split('/').all(|part| part != "." && part != "..");
        ensure!(relative, "{name} is not a plain relative path");
        names.push(name);
    }
    let has =
        |start: &str| names.iter().any(|name| name.starts_with(start) && !name.ends_with('/'));
    ensure!(has("modelDescription.xml"), "there is no modelDescription.xml at its root");
    ensure!(has("binaries/") || has("sources/"), "it has neither binaries nor sources");
    for (present, needed) in [
        ("documentation/licenses/", "documentation/licenses/license."),
        ("documentation/diagram.svg", "documentation/diagram.png"),
        ("terminalsAndIcons/icon.svg", "terminalsAndIcons/icon.png"),
        ("sources/", "sources/buildDescription.xml"),
    ] {
        ensure!(!has(present) || has(needed), "it has {present}, which needs {needed}");
    }
    Ok(format!("{} entries follow the layout and zip rules", names.len()))
}

pub fn description(description: &ModelDescription) -> Result<String> {
    let variables = &description.model_variables;
    let (mut names, mut references) = (HashSet::new(), HashSet::new());
    for variable in variables {
        let (name, reference) = (&variable.name, variable.value_reference);
        ensure!(variable.names().all(|name| names.insert(name)), "the name {name} is used twice");
        ensure!(references.insert(reference), "the value reference {reference} is used twice");
        attributes(variable, description).map_err(|problem| anyhow::anyhow!("{name} {problem}"))?;
    }
    let independent = variables.iter().filter(|it| it.causality == Causality::Independent).count();
    ensure!(independent == 1, "it has {independent} independent variables rather than 1");
    if let Some(interface) = &description.co_simulation {
        let identifier = &interface.model_identifier;
        let is_c = identifier.starts_with(|first: char| !first.is_ascii_digit())
            && identifier.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        ensure!(is_c, "modelIdentifier {identifier:?} is no C identifier");
        let consistent = interface.can_get_and_set_fmu_state || !interface.can_serialize_fmu_state;
        ensure!(consistent, "canSerializeFMUState needs canGetAndSetFMUState");
    }
    structure(description, &references)?;
    Ok(format!("{} variables and the model structure follow the rules", variables.len()))
}

fn attributes(variable: &Variable, description: &ModelDescription) -> Result<()> {
    use {Causality::*, Initial::*, Variability::*};
    let (causality, variability, initial) =
        (variable.causality, variable.variability(), variable.initial());
    let legal = match (causality, variability) {
        (Parameter | StructuralParameter, Fixed | Tunable) | (Input, Discrete | Continuous) => {
            initial == Some(Exact)
        }
        (CalculatedParameter | Local, Fixed | Tunable) => initial != Some(Exact),
        (Output | Local, Constant) => initial == Some(Exact),
        (Output | Local, Discrete | Continuous) => true,
        (Independent, Continuous) => initial.is_none(),
        _ => false,
    };
    ensure!(legal, "has an illegal mix of causality, variability and initial");
    ensure!(
        variability != Continuous || variable.variable_type.is_float(),
        "is continuous, but no float"
    );
    let needs_start =
        matches!(initial, Some(Exact | Approx)) && variable.variable_type != VariableType::Clock;
    let has_start = variable.start.is_some() || !variable.start_elements.is_empty();
    ensure!(
        has_start == needs_start,
        "{} a start value",
        if needs_start { "needs" } else { "may not have" }
    );
    if let Some(unit) = description.unit_of(variable) {
        let defined = description.unit_definitions.iter().any(|it| it.name == unit);
        ensure!(defined, "has the undefined unit {unit}");
    }
    let typed = variable.declared_type.is_none() || description.declared_type(variable).is_some();
    ensure!(typed, "has an undefined declaredType");
    for dimension in &variable.dimensions {
        let sized = dimension.value_reference.and_then(|it| description.variable_at(it)).is_some();
        ensure!(sized != dimension.start.is_some(), "has a Dimension without exactly one size");
    }
    Ok(())
}

fn structure(description: &ModelDescription, references: &HashSet<u32>) -> Result<()> {
    let (variables, structure) = (&description.model_variables, &description.model_structure);
    let lists =
        [&structure.outputs, &structure.continuous_state_derivatives, &structure.initial_unknowns];
    for unknown in lists.into_iter().flatten() {
        for reference in unknown.dependencies.iter().flatten().chain([&unknown.value_reference]) {
            ensure!(
                references.contains(reference),
                "ModelStructure names the unknown reference {reference}"
            );
        }
    }
    let with = |causality| variables.iter().filter(move |it| it.causality == causality);
    let listed =
        |list: &[Unknown]| list.iter().map(|it| it.value_reference).collect::<BTreeSet<_>>();
    let (outputs, initial_unknowns) =
        (listed(&structure.outputs), listed(&structure.initial_unknowns));
    for variable in variables {
        let agrees = outputs.contains(&variable.value_reference)
            == (variable.causality == Causality::Output);
        ensure!(agrees, "{} must be listed as an Output exactly if it is one", variable.name);
    }
    if variables.iter().any(|it| it.variable_type == VariableType::Clock) {
        // A clocked variable may be listed or not, as the FMU likes.
        return Ok(());
    }
    let (states, rates) = states_and_rates(description)?;
    for variable in with(Causality::Output)
        .chain(with(Causality::CalculatedParameter))
        .chain(states)
        .chain(rates)
    {
        let is_unknown = variable.initial() != Some(Initial::Exact);
        let agrees = initial_unknowns.contains(&variable.value_reference) == is_unknown;
        ensure!(
            agrees,
            "{} must be listed as an InitialUnknown exactly if it is computed",
            variable.name
        );
    }
    Ok(())
}
