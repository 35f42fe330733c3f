//! The rules for modelDescription.xml.

use std::collections::HashSet;

use anyhow::{Result, anyhow, bail, ensure};
use model_description::{Causality, Initial, Unknown, Variability, Variable, VariableType};

use super::names::is_structured;
use super::verdict::{Breach, Sections};
use crate::files::value::Value;
use crate::importer::catalog::Catalog;
use crate::importer::fmu::Fmu;
use crate::studies::variables::states_and_rates;

pub fn description(fmu: &Fmu) -> Result<String> {
    let (description, catalog) = (fmu.description(), Catalog::new(fmu)?);
    let under = |sections: Sections, kept: Result<()>| {
        kept.map_err(|problem| Breach(format!("{problem:#}"), sections))
    };
    let each = |rule: &dyn Fn(&Variable) -> Result<()>| {
        description
            .model_variables
            .iter()
            .try_for_each(|it| rule(it).map_err(|problem| anyhow!("{} {problem}", it.name)))
    };
    under(["2.4.7", "2.2.7"], identities(fmu))?;
    under(["2.4.7.5.1", "2.2.9"], naming(fmu))?;
    under(["2.4.7.4", "2.2.7"], each(&kind))?;
    under(["2.4.7.5", "2.2.7"], each(&start))?;
    under(["2.4.3", "2.2.2"], each(&|it| unit(it, fmu)))?;
    under(["2.4.4", "2.2.3"], each(&|it| declared_type(it, fmu)))?;
    under(["2.4.7.2", "2.2.7"], each(&|it| shape(it, &catalog)))?;
    under(["2.4.2", "4.3.1"], interfaces(fmu))?;
    under(["2.4.8", "2.2.8"], structure(fmu))?;
    Ok(format!(
        "{} variables and the model structure follow the rules",
        description.model_variables.len()
    ))
}

fn naming(fmu: &Fmu) -> Result<()> {
    let description = fmu.description();
    let is_flat = description.variable_naming_convention.as_deref() != Some("structured");
    let mut names = description.model_variables.iter().flat_map(Variable::names);
    if let Some(name) = names.find(|name| !is_flat && !is_structured(name)) {
        bail!("{name} is no structured name, as variableNamingConvention says it is");
    }
    Ok(())
}

fn identities(fmu: &Fmu) -> Result<()> {
    let (description, variables) = (fmu.description(), &fmu.description().model_variables);
    let (mut names, mut references) = (HashSet::new(), HashSet::new());
    for variable in variables {
        let (name, reference) = (&variable.name, variable.value_reference);
        ensure!(variable.names().all(|name| names.insert(name)), "the name {name} is used twice");
        ensure!(references.insert(reference), "the value reference {reference} is used twice");
    }
    let independent = variables.iter().filter(|it| it.causality == Causality::Independent).count();
    let is_optional = description.is_fmi2() && independent == 0;
    ensure!(
        independent == 1 || is_optional,
        "it has {independent} independent variables rather than 1"
    );
    Ok(())
}

fn interfaces(fmu: &Fmu) -> Result<()> {
    let description = fmu.description();
    let interfaces =
        [&description.co_simulation, &description.model_exchange, &description.scheduled_execution];
    ensure!(interfaces.iter().any(|it| it.is_some()), "it declares no interface");
    for interface in interfaces.into_iter().flatten() {
        let identifier = &interface.model_identifier;
        let is_c = identifier.starts_with(|first: char| !first.is_ascii_digit())
            && identifier.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        ensure!(is_c, "modelIdentifier {identifier:?} is no C identifier");
        let consistent = interface.can_get_and_set_fmu_state || !interface.can_serialize_fmu_state;
        ensure!(consistent, "canSerializeFMUState needs canGetAndSetFMUState");
    }
    Ok(())
}

fn kind(variable: &Variable) -> Result<()> {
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
    Ok(())
}

fn unit(variable: &Variable, fmu: &Fmu) -> Result<()> {
    if let Some(unit) = fmu.description().unit_of(variable) {
        ensure!(
            fmu.description().unit_definitions.iter().any(|it| it.name == unit),
            "has the undefined unit {unit}"
        );
    }
    Ok(())
}

fn declared_type(variable: &Variable, fmu: &Fmu) -> Result<()> {
    let is_defined =
        variable.declared_type.is_none() || fmu.description().declared_type(variable).is_some();
    ensure!(is_defined, "has an undefined declaredType");
    Ok(())
}

fn start(variable: &Variable) -> Result<()> {
    let needs_start = matches!(variable.initial(), Some(Initial::Exact | Initial::Approx))
        && variable.variable_type != VariableType::Clock;
    let has_start = variable.start.is_some() || !variable.start_elements.is_empty();
    ensure!(
        has_start == needs_start,
        "{} a start value",
        if needs_start { "needs" } else { "may not have" }
    );
    let is_text = matches!(variable.variable_type, VariableType::String | VariableType::Binary);
    let is_misplaced =
        if is_text { variable.start.is_some() } else { !variable.start_elements.is_empty() };
    ensure!(
        !is_misplaced,
        "has its start in the wrong place: only a String or a Binary has Start elements, and they have no attribute"
    );
    Ok(())
}

fn shape(variable: &Variable, catalog: &Catalog) -> Result<()> {
    let is_structural = |it: &Variable| it.causality == Causality::StructuralParameter;
    ensure!(
        !is_structural(variable) || variable.dimensions.is_empty(),
        "is structural, so may have no Dimension"
    );
    for dimension in &variable.dimensions {
        let has_one = dimension.value_reference.is_some() != dimension.start.is_some();
        ensure!(has_one, "has a Dimension without exactly one size");
        let can_size = |it: &Variable| {
            it.variable_type == VariableType::UInt64
                && (is_structural(it) || it.variability() == Variability::Constant)
        };
        let is_sized = dimension
            .value_reference
            .is_none_or(|it| catalog.fmu.variable_at(it).is_some_and(can_size));
        ensure!(is_sized, "has a Dimension that names no UInt64 structural parameter or constant");
    }
    let (starts, elements) = (variable.start_values(), catalog.len_of(variable));
    ensure!(elements > 0, "has a Dimension of size 0");
    let is_absent = starts.is_empty() && variable.start.is_none();
    ensure!(
        is_absent || [1, elements].contains(&starts.len()),
        "has {} start values for {elements} elements",
        starts.len()
    );
    starts.into_iter().try_for_each(|start| {
        Value::declared(start, variable).map(drop).map_err(|it| anyhow!("has a bad start: {it}"))
    })
}

fn structure(fmu: &Fmu) -> Result<()> {
    let (variables, structure) =
        (&fmu.description().model_variables, &fmu.description().model_structure);
    let listed = |kind: &str, list: &[Unknown]| {
        let mut references = HashSet::new();
        for unknown in list {
            for &reference in
                unknown.dependencies.iter().flatten().chain([&unknown.value_reference])
            {
                ensure!(
                    fmu.variable_at(reference).is_some(),
                    "ModelStructure names the unknown reference {reference}"
                );
            }
            let name = fmu.variable_at(unknown.value_reference).map_or("", |it| &it.name);
            ensure!(references.insert(unknown.value_reference), "{name} is listed twice as {kind}");
        }
        Ok(references)
    };
    let outputs = listed("an Output", &structure.outputs)?;
    let initial_unknowns = listed("an InitialUnknown", &structure.initial_unknowns)?;
    listed("a derivative", &structure.continuous_state_derivatives)?;
    listed("an EventIndicator", &structure.event_indicators)?;
    // A clocked variable may be an InitialUnknown or not, as the FMU likes.
    let has_clocks = variables.iter().any(|it| it.variable_type == VariableType::Clock);
    let (states, rates) = states_and_rates(fmu)?;
    let moving: HashSet<_> = states.into_iter().chain(rates).map(|it| it.value_reference).collect();
    for variable @ Variable { name, value_reference, causality, .. } in variables {
        let is_output = *causality == Causality::Output;
        ensure!(
            outputs.contains(value_reference) == is_output,
            "{name} must be listed as an Output exactly if it is one"
        );
        let is_exposed = is_output
            || *causality == Causality::CalculatedParameter
            || moving.contains(value_reference);
        let belongs =
            is_exposed && matches!(variable.initial(), Some(Initial::Approx | Initial::Calculated));
        let is_listed = initial_unknowns.contains(value_reference);
        ensure!(
            has_clocks || is_listed || !belongs,
            "{name} must be listed as an InitialUnknown, as it is computed"
        );
        ensure!(
            has_clocks || belongs || !is_listed,
            "{name} may not be an InitialUnknown: it is no computed output, state or derivative, nor a calculated parameter"
        );
    }
    Ok(())
}
