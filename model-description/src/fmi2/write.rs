//! From FMI 3.0's types to FMI 2.0's elements.

use std::collections::HashMap;

use super::schema::{self, Attributes, Root, ScalarVariable, Structure};
use crate::{Causality, Interface, ModelDescription, Unknown, Variability, Variable, VariableType};

/// The error says what FMI 2.0 can't hold.
pub fn write(description: &ModelDescription) -> Result<Root, String> {
    let (source, variables) = (description.clone(), &description.model_variables);
    let indices = Indices(variables.iter().map(|it| it.value_reference).zip(1..).collect());
    let scalars = variables.iter().map(|variable| scalar(variable, &indices));
    let structure = &source.model_structure;
    // After initialization, FMI 2.0 lists only the knowns that can still change.
    let can_change = |index: usize| variables[index - 1].variability() != Variability::Fixed;
    if !source.type_definitions.is_empty() {
        return Err("type definitions can't be written as FMI 2".into());
    }
    Ok(Root {
        fmi_version: "2.0".into(),
        model_name: source.model_name,
        guid: source.instantiation_token,
        description: source.description,
        author: source.author,
        version: source.version,
        license: source.license,
        generation_tool: source.generation_tool,
        variable_naming_convention: source.variable_naming_convention,
        number_of_event_indicators: source
            .number_of_event_indicators
            .or(Some(structure.event_indicators.len())),
        model_exchange: source.model_exchange.map(|it| schema::Interface {
            completed_integrator_step_not_needed: !it.needs_completed_integrator_step,
            ..interface(it)
        }),
        co_simulation: source.co_simulation.map(interface),
        unit_definitions: source.unit_definitions,
        type_definitions: Vec::new(),
        log_categories: source.log_categories,
        default_experiment: source.default_experiment,
        model_variables: scalars.collect::<Result<_, _>>()?,
        model_structure: Structure {
            outputs: indices.unknowns(&structure.outputs, &can_change)?,
            derivatives: indices.unknowns(&structure.continuous_state_derivatives, &can_change)?,
            initial_unknowns: indices.unknowns(&structure.initial_unknowns, &|_| true)?,
        },
    })
}

fn interface(source: Interface) -> schema::Interface {
    let files: Vec<_> =
        source.source_files.into_iter().map(|name| schema::SourceFile { name }).collect();
    schema::Interface {
        model_identifier: source.model_identifier,
        needs_execution_tool: source.needs_execution_tool,
        completed_integrator_step_not_needed: false,
        can_handle_variable_communication_step_size: source
            .can_handle_variable_communication_step_size,
        max_output_derivative_order: source.max_output_derivative_order,
        can_be_instantiated_only_once_per_process: source.can_be_instantiated_only_once_per_process,
        // A library for FMI 3.0 has its own allocator.
        can_not_use_memory_management_functions: true,
        can_get_and_set_fmu_state: source.can_get_and_set_fmu_state,
        can_serialize_fmu_state: source.can_serialize_fmu_state,
        provides_directional_derivative: source.provides_directional_derivatives,
        source_files: (!files.is_empty()).then_some(schema::SourceFiles { files }),
    }
}

fn scalar(variable: &Variable, indices: &Indices) -> Result<ScalarVariable, String> {
    let (variability, source) = (variable.variability(), variable.clone());
    let attributes = Some(Attributes {
        unit: source.unit,
        display_unit: source.display_unit,
        relative_quantity: source.relative_quantity,
        min: source.min,
        max: source.max,
        nominal: source.nominal,
        start: source.start,
        derivative: source.derivative.map(|state| indices.of(state)).transpose()?,
        reinit: source.reinit,
        ..Attributes::default()
    });
    let untyped = ScalarVariable {
        name: source.name,
        value_reference: variable.reference_in_calls(),
        description: source.description,
        causality: source.causality,
        variability: Some(variability),
        initial: source.initial.filter(|_| source.causality != Causality::Input),
        ..ScalarVariable::default()
    };
    match (source.variable_type, source.dimensions.is_empty()) {
        (VariableType::Float64, true) => Ok(ScalarVariable { real: attributes, ..untyped }),
        (VariableType::Boolean, true) => Ok(ScalarVariable { boolean: attributes, ..untyped }),
        _ => Err(format!("{} is no Float64 or Boolean scalar, as FMI 2 needs", variable.name)),
    }
}

/// The index of each value reference.
struct Indices(HashMap<u32, usize>);

impl Indices {
    fn of(&self, reference: u32) -> Result<usize, String> {
        let index = self.0.get(&reference).copied();
        index.ok_or_else(|| format!("no variable has the value reference {reference}"))
    }

    fn unknowns(
        &self,
        unknowns: &[Unknown],
        is_known: &dyn Fn(usize) -> bool,
    ) -> Result<Vec<schema::Unknown>, String> {
        let knowns = |references: &Vec<u32>| {
            let indices = references.iter().map(|&reference| self.of(reference));
            indices.filter(|index| index.as_ref().map_or(true, |&it| is_known(it))).collect()
        };
        let unknown = |unknown: &Unknown| {
            let dependencies = unknown.dependencies.as_ref().map(knowns).transpose()?;
            Ok(schema::Unknown { index: self.of(unknown.value_reference)?, dependencies })
        };
        unknowns.iter().map(unknown).collect()
    }
}
