//! From FMI 2.0's elements to FMI 3.0's types.

use std::collections::HashSet;

use super::schema::{self, Attributes, Root, ScalarVariable, SimpleType};
use crate::{
    Interface, ModelDescription, ModelStructure, Start, TypeDefinition, Unknown, Variability,
    Variable, VariableType,
};

/// The error says what is wrong with the elements.
pub fn read(root: Root) -> Result<ModelDescription, String> {
    let references = References::of(&root.model_variables);
    let variables = root.model_variables.into_iter().zip(&references.0);
    let variables = variables.map(|(scalar, &unique)| variable(scalar, unique, &references));
    let structure = root.model_structure;
    Ok(ModelDescription {
        fmi_version: root.fmi_version,
        model_name: root.model_name,
        instantiation_token: root.guid,
        description: root.description,
        author: root.author,
        version: root.version,
        license: root.license,
        generation_tool: root.generation_tool,
        variable_naming_convention: root.variable_naming_convention,
        number_of_event_indicators: root.number_of_event_indicators.or(Some(0)),
        model_exchange: root.model_exchange.map(|it| Interface {
            needs_completed_integrator_step: !it.completed_integrator_step_not_needed,
            ..interface(it)
        }),
        co_simulation: root.co_simulation.map(interface),
        scheduled_execution: None,
        unit_definitions: root.unit_definitions,
        type_definitions: root
            .type_definitions
            .into_iter()
            .map(definition)
            .collect::<Result<_, _>>()?,
        log_categories: root.log_categories,
        default_experiment: root.default_experiment,
        model_variables: variables.collect::<Result<_, _>>()?,
        model_structure: ModelStructure {
            outputs: references.unknowns(structure.outputs)?,
            continuous_state_derivatives: references.unknowns(structure.derivatives)?,
            initial_unknowns: references.unknowns(structure.initial_unknowns)?,
            event_indicators: Vec::new(),
        },
    })
}

fn interface(source: schema::Interface) -> Interface {
    Interface {
        model_identifier: source.model_identifier,
        needs_execution_tool: source.needs_execution_tool,
        can_be_instantiated_only_once_per_process: source.can_be_instantiated_only_once_per_process,
        can_get_and_set_fmu_state: source.can_get_and_set_fmu_state,
        can_serialize_fmu_state: source.can_serialize_fmu_state,
        provides_directional_derivatives: source.provides_directional_derivative,
        can_handle_variable_communication_step_size: source
            .can_handle_variable_communication_step_size,
        max_output_derivative_order: source.max_output_derivative_order,
        source_files: source
            .source_files
            .into_iter()
            .flat_map(|it| it.files)
            .map(|it| it.name)
            .collect(),
        ..Interface::default()
    }
}

fn only_child(
    name: &str,
    children: [Option<Attributes>; 5],
) -> Result<(VariableType, Attributes), String> {
    use VariableType::{Boolean, Enumeration, Float64, Int32, String};
    let kinds = [Float64, Int32, Boolean, String, Enumeration].into_iter().zip(children);
    let mut present = kinds.filter_map(|(kind, child)| Some((kind, child?)));
    present
        .next()
        .filter(|_| present.next().is_none())
        .ok_or_else(|| format!("{name} needs exactly one type"))
}

fn definition(it: SimpleType) -> Result<TypeDefinition, String> {
    let (variable_type, Attributes { unit, relative_quantity, nominal, min, max, items, .. }) =
        only_child(&it.name, [it.real, it.integer, it.boolean, it.string, it.enumeration])?;
    Ok(TypeDefinition {
        variable_type,
        name: it.name,
        unit,
        relative_quantity,
        min,
        max,
        nominal,
        items,
    })
}

fn variable(it: ScalarVariable, unique: u32, references: &References) -> Result<Variable, String> {
    let (variable_type, mut typed) =
        only_child(&it.name, [it.real, it.integer, it.boolean, it.string, it.enumeration])?;
    let text = typed.start.take_if(|_| variable_type == VariableType::String);
    Ok(Variable {
        variable_type,
        name: it.name,
        value_reference: unique,
        shared_reference: (unique != it.value_reference).then_some(it.value_reference),
        description: it.description,
        causality: it.causality,
        // Exporters spell out the default, which is continuous, for every type.
        variability: it
            .variability
            .filter(|&it| it != Variability::Continuous || variable_type.is_float()),
        initial: it.initial,
        declared_type: typed.declared_type,
        unit: typed.unit,
        display_unit: typed.display_unit,
        relative_quantity: typed.relative_quantity,
        min: typed.min,
        max: typed.max,
        nominal: typed.nominal,
        start: typed.start,
        derivative: typed.derivative.map(|index| references.at(index)).transpose()?,
        reinit: typed.reinit,
        start_elements: Vec::from_iter(text.map(|value| Start { value })),
        ..Variable::default()
    })
}

/// A reference for each variable that no other has.
struct References(Vec<u32>);

impl References {
    fn of(variables: &[ScalarVariable]) -> Self {
        let declared: HashSet<_> = variables.iter().map(|it| it.value_reference).collect();
        let mut unused = (0..u32::MAX).rev().filter(|reference| !declared.contains(reference));
        let mut taken = HashSet::new();
        let unique = |it: &ScalarVariable| match taken.insert(it.value_reference) {
            true => Some(it.value_reference),
            false => unused.next(),
        };
        Self(variables.iter().filter_map(unique).collect())
    }

    fn at(&self, index: usize) -> Result<u32, String> {
        let reference = self.0.get(index.wrapping_sub(1)).copied();
        reference.ok_or_else(|| format!("no variable has the index {index}"))
    }

    fn unknowns(&self, unknowns: Vec<schema::Unknown>) -> Result<Vec<Unknown>, String> {
        let knowns =
            |indices: Vec<usize>| indices.into_iter().map(|index| self.at(index)).collect();
        let unknown = |it: schema::Unknown| {
            let dependencies = it.dependencies.map(knowns).transpose()?;
            Ok(Unknown { value_reference: self.at(it.index)?, dependencies })
        };
        unknowns.into_iter().map(unknown).collect()
    }
}
