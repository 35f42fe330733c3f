//! The description of a whole system, as if it were one FMU for Co-Simulation.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use model_description::{
    Alias, Causality, DefaultExperiment, Dimension, DisplayUnit, Initial, Interface,
    ModelDescription, Start, TypeDefinition, Unit, Unknown, Variability, Variable, VariableType,
};

use super::layout::Layout;
use crate::files::value::Value;
use crate::importer::fmu::in_component;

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

/// The variables of the whole.
pub struct Whole {
    /// Every variable has the causality that it has in its own FMU or nested system.
    pub description: ModelDescription,
    pub origins: Vec<Origin>,
    /// For each variable, the name of its component or system, and a dot.
    pub owners: Vec<String>,
}

pub fn describe(layout: &Layout) -> Result<Whole> {
    for (name, fmu) in &layout.components {
        fmu.interface().with_context(|| in_component(name))?;
    }
    let default_steps = layout.components.iter().filter_map(|it| it.1.default_step());
    let mut whole = ModelDescription {
        fmi_version: "3.0".into(),
        model_name: layout.name.clone(),
        description: layout.description.clone(),
        co_simulation: Some(Interface {
            can_handle_variable_communication_step_size: true,
            ..Interface::default()
        }),
        default_experiment: Some(DefaultExperiment {
            step_size: default_steps.reduce(f64::min),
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
    let time = Some(time).filter(|_| layout.connectors.iter().all(|it| it.1.name != "time"));
    let connectors =
        layout.connectors.iter().map(|(owner, it)| (it.clone(), Origin::Connector, owner.clone()));
    let (mut origins, mut owners) = (Vec::new(), Vec::new());
    for (variable, origin, owner) in
        time.map(|it| (it, Origin::Time, String::new())).into_iter().chain(connectors)
    {
        whole.model_variables.push(Variable { value_reference: origins.len() as u32, ..variable });
        origins.push(origin);
        owners.push(owner);
    }
    for (index, (name, fmu)) in layout.components.iter().enumerate() {
        add_component(&mut whole, &mut origins, index, name, fmu.description());
        owners.resize(origins.len(), format!("{name}."));
    }
    let mut of_connectors: Vec<_> = layout.units.values().cloned().collect();
    of_connectors.sort_by(|a, b| a.name.cmp(&b.name));
    whole.unit_definitions = merged(whole.unit_definitions.into_iter().chain(of_connectors));
    rename_puns(&mut whole.model_variables, &owners)?;
    Ok(Whole { description: whole, origins, owners })
}

/// One definition for each name, with the display units of all.
fn merged(all: impl Iterator<Item = Unit>) -> Vec<Unit> {
    let mut units = Vec::<Unit>::new();
    for unit in all {
        match units.iter_mut().find(|it| it.name == unit.name) {
            Some(known) => {
                let is_new = |it: &&DisplayUnit| !known.display_units.contains(it);
                let new: Vec<_> = unit.display_units.iter().filter(is_new).cloned().collect();
                known.display_units.extend(new);
            }
            None => units.push(unit),
        }
    }
    units
}

/// SSP lets a connector `b.y` stand beside the variable `y` of `b`. The later one becomes `'b'.y`.
fn rename_puns(variables: &mut [Variable], owners: &[String]) -> Result<()> {
    let mut first_owners = HashMap::new();
    for (Variable { name, .. }, owner) in variables.iter_mut().zip(owners) {
        if let Some(first) = first_owners.insert(name.clone(), owner) {
            ensure!(first != owner, "two of its variables or connectors are named {name}");
            *name = renamed_pun(owner, name);
        }
    }
    Ok(())
}

pub fn renamed_pun(owner: &str, name: &str) -> String {
    format!("'{}'.{}", owner.trim_end_matches('.'), &name[owner.len()..])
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
