//! The description of a whole system, as if it were one FMU for Co-Simulation.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result, ensure};
use model_description::{
    Alias, Causality, DefaultExperiment, Dimension, Initial, Interface, ModelDescription, Start,
    TypeDefinition, Unknown, Variability, Variable, VariableType,
};

use super::layout::Layout;
use crate::files::value::Value;
use crate::importer::assembly::in_component;
use crate::importer::fmu::Fmu;

/// Where a variable of the whole is. Its value reference is its position in a list of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Time,
    Connector,
    /// A component, and a position among its variables.
    Component(usize, usize),
}

impl Origin {
    pub fn component(self) -> Option<usize> {
        if let Self::Component(component, _) = self { Some(component) } else { None }
    }
}

/// Every variable has the causality that it has in its own FMU or nested system.
pub fn describe(layout: &Layout) -> Result<(ModelDescription, Vec<Origin>)> {
    let mut interfaces = Vec::new();
    for (name, fmu) in &layout.components {
        interfaces.push((fmu.interface().with_context(|| in_component(name))?, &**fmu));
    }
    let is_variable = |(it, fmu): &(&Interface, &Fmu)| {
        it.can_handle_variable_communication_step_size || fmu.is_exchanged()
    };
    let step_of = |(it, fmu): &(&Interface, &Fmu)| {
        let usual = fmu.description().default_experiment.and_then(|it| it.step_size);
        usual.or(it.fixed_internal_step_size).filter(|&step| step > 0.0)
    };
    let mut whole = ModelDescription {
        fmi_version: "3.0".into(),
        model_name: layout.name.clone(),
        description: layout.description.clone(),
        co_simulation: Some(Interface {
            can_handle_variable_communication_step_size: interfaces.iter().all(is_variable),
            ..Interface::default()
        }),
        default_experiment: Some(DefaultExperiment {
            step_size: interfaces.iter().filter_map(step_of).reduce(f64::min),
            ..layout.experiment
        }),
        ..ModelDescription::default()
    };
    let time = Variable {
        name: "time".into(),
        causality: Causality::Independent,
        unit: Some("s".into()),
        ..Variable::default()
    };
    let time = Some(time).filter(|_| layout.connectors.iter().all(|it| it.name != "time"));
    let own = time
        .map(|it| (it, Origin::Time))
        .into_iter()
        .chain(layout.connectors.iter().map(|it| (it.clone(), Origin::Connector)));
    let mut origins = Vec::new();
    for (variable, origin) in own {
        whole.model_variables.push(Variable { value_reference: origins.len() as u32, ..variable });
        origins.push(origin);
    }
    for (index, (name, fmu)) in layout.components.iter().enumerate() {
        add_component(&mut whole, &mut origins, index, name, fmu.description());
    }
    let mut seen = HashSet::new();
    whole.unit_definitions.retain(|unit| seen.insert(unit.name.clone()));
    let mut seen = HashSet::new();
    for Variable { name, .. } in &whole.model_variables {
        ensure!(seen.insert(name), "two of its variables or connectors are named {name}");
    }
    Ok((whole, origins))
}

fn add_component(
    whole: &mut ModelDescription,
    origins: &mut Vec<Origin>,
    index: usize,
    name: &str,
    own: &ModelDescription,
) {
    let scoped = |local: &String| format!("{name}.{local}");
    let kept = own
        .model_variables
        .iter()
        .enumerate()
        .filter(|it| it.1.causality != Causality::Independent);
    let references: HashMap<_, _> =
        kept.clone().map(|it| it.1.value_reference).zip(origins.len() as u32..).collect();
    let moved = |reference: Option<u32>| references.get(&reference?).copied();
    for (position, variable) in kept {
        // A user may well write der(auv.u) for auv.der(u).
        let rate = variable.name.strip_prefix("der(").map(|rest| format!("der({name}.{rest}"));
        whole.model_variables.push(Variable {
            name: scoped(&variable.name),
            value_reference: origins.len() as u32,
            shared_reference: None,
            variability: Some(variable.variability()),
            declared_type: variable.declared_type.as_ref().map(scoped),
            derivative: moved(variable.derivative),
            dimensions: variable
                .dimensions
                .iter()
                .map(|it| Dimension { value_reference: moved(it.value_reference), ..*it })
                .collect(),
            aliases: variable
                .aliases
                .iter()
                .map(|it| scoped(&it.name))
                .chain(rate)
                .map(|name| Alias { name })
                .collect(),
            ..variable.clone()
        });
        origins.push(Origin::Component(index, position));
    }
    let types = own
        .type_definitions
        .iter()
        .map(|it| TypeDefinition { name: scoped(&it.name), ..it.clone() });
    whole.type_definitions.extend(types);
    whole.unit_definitions.extend(own.unit_definitions.iter().cloned());
    let rates = own
        .model_structure
        .continuous_state_derivatives
        .iter()
        .filter_map(|it| moved(Some(it.value_reference)));
    let rates = rates.map(|value_reference| Unknown { value_reference, dependencies: None });
    whole.model_structure.continuous_state_derivatives.extend(rates);
}

pub fn set_start(variable: &mut Variable, values: &[Value]) {
    let texts = values.iter().map(Value::to_string);
    (variable.start, variable.start_elements) = match variable.variable_type {
        VariableType::String | VariableType::Binary => {
            (None, texts.map(|value| Start { value }).collect())
        }
        _ => (Some(texts.collect::<Vec<_>>().join(" ")), Vec::new()),
    };
}

/// Makes a variable one that the system calculates, and a user can only read.
pub fn make_driven(variable: &mut Variable, is_output: bool) {
    variable.variability = Some(variable.variability());
    variable.causality = match variable.variability() {
        Variability::Fixed | Variability::Tunable => Causality::CalculatedParameter,
        _ if is_output => Causality::Output,
        _ => Causality::Local,
    };
    variable.initial = Some(Initial::Calculated);
    (variable.start, variable.start_elements) = (None, Vec::new());
}

/// What a variable has that declares no start value.
pub fn zero(kind: VariableType) -> Value {
    Value::from_number(0.0, kind).unwrap_or(Value::Text(String::new()))
}
