//! The root element and its small children.
#![allow(missing_docs, reason = "the standard documents each attribute under the same name")]

use serde::{Deserialize, Serialize};
use serde_with::{apply, skip_serializing_none};

use crate::{Unit, Variable, VariableType, list};

/// A whole `modelDescription.xml`. Fields are in the order that the schema demands.
#[apply(Vec => #[serde(default, skip_serializing_if = "Vec::is_empty")])]
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename = "fmiModelDescription", rename_all = "PascalCase")]
pub struct ModelDescription {
    #[serde(rename = "@fmiVersion")]
    pub fmi_version: String,
    #[serde(rename = "@modelName")]
    pub model_name: String,
    #[serde(rename = "@instantiationToken")]
    pub instantiation_token: String,
    #[serde(rename = "@description")]
    pub description: Option<String>,
    #[serde(rename = "@author")]
    pub author: Option<String>,
    #[serde(rename = "@version")]
    pub version: Option<String>,
    #[serde(rename = "@license")]
    pub license: Option<String>,
    #[serde(rename = "@generationTool")]
    pub generation_tool: Option<String>,
    #[serde(rename = "@variableNamingConvention")]
    pub variable_naming_convention: Option<String>,
    /// Only FMI 2 has this. FMI 3 lists them in the model structure.
    #[serde(skip)]
    pub number_of_event_indicators: Option<usize>,
    pub model_exchange: Option<Interface>,
    pub co_simulation: Option<Interface>,
    pub scheduled_execution: Option<Interface>,
    #[serde(with = "list")]
    pub unit_definitions: Vec<Unit>,
    #[serde(with = "list")]
    pub type_definitions: Vec<TypeDefinition>,
    #[serde(with = "list")]
    pub log_categories: Vec<Category>,
    pub default_experiment: Option<DefaultExperiment>,
    #[serde(with = "list")]
    pub model_variables: Vec<Variable>,
    pub model_structure: ModelStructure,
}

impl ModelDescription {
    /// Whether it was read from a description for FMI 2.
    pub fn is_fmi2(&self) -> bool {
        self.fmi_version.starts_with("2.")
    }

    /// The Co-Simulation interface, or else the one for Model Exchange.
    pub fn interface(&self) -> Option<&Interface> {
        self.co_simulation.as_ref().or(self.model_exchange.as_ref())
    }

    /// The variable that has this name or alias.
    pub fn variable(&self, name: &str) -> Option<&Variable> {
        self.model_variables.iter().find(|variable| variable.names().any(|known| known == name))
    }

    /// The variable that has this value reference.
    pub fn variable_at(&self, reference: u32) -> Option<&Variable> {
        self.model_variables.iter().find(|variable| variable.value_reference == reference)
    }

    /// The type definition that a variable names.
    pub fn declared_type(&self, variable: &Variable) -> Option<&TypeDefinition> {
        let name = variable.declared_type.as_ref()?;
        self.type_definitions.iter().find(|definition| definition.name == *name)
    }

    /// A variable's own unit, or else that of its declared type.
    pub fn unit_of<'a>(&'a self, variable: &'a Variable) -> Option<&'a str> {
        variable.unit.as_deref().or_else(|| self.declared_type(variable)?.unit.as_deref())
    }

    /// Whether a variable is a difference, to which the offset of a unit does not apply.
    pub fn is_relative(&self, variable: &Variable) -> bool {
        variable.relative_quantity.or_else(|| self.declared_type(variable)?.relative_quantity)
            == Some(true)
    }

    /// A variable's own nominal value, or else that of its declared type, if that is a usable size.
    pub fn nominal_of(&self, variable: &Variable) -> Option<f64> {
        let nominal = variable.nominal.or_else(|| self.declared_type(variable)?.nominal);
        nominal.filter(|it| it.is_normal()).map(f64::abs)
    }
}

/// `<CoSimulation>`, `<ModelExchange>` or `<ScheduledExecution>`: the library and what it can do.
#[apply(bool => #[serde(default, skip_serializing_if = "std::ops::Not::not")])]
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Interface {
    #[serde(rename = "@modelIdentifier")]
    pub model_identifier: String,
    #[serde(rename = "@needsExecutionTool")]
    pub needs_execution_tool: bool,
    #[serde(rename = "@canBeInstantiatedOnlyOncePerProcess")]
    pub can_be_instantiated_only_once_per_process: bool,
    #[serde(rename = "@canGetAndSetFMUState")]
    pub can_get_and_set_fmu_state: bool,
    #[serde(rename = "@canSerializeFMUState")]
    pub can_serialize_fmu_state: bool,
    #[serde(rename = "@providesDirectionalDerivatives")]
    pub provides_directional_derivatives: bool,
    #[serde(rename = "@providesAdjointDerivatives")]
    pub provides_adjoint_derivatives: bool,
    #[serde(rename = "@canHandleVariableCommunicationStepSize")]
    pub can_handle_variable_communication_step_size: bool,
    #[serde(rename = "@fixedInternalStepSize")]
    pub fixed_internal_step_size: Option<f64>,
    #[serde(rename = "@hasEventMode")]
    pub has_event_mode: bool,
    #[serde(rename = "@mightReturnEarlyFromDoStep")]
    pub might_return_early_from_do_step: bool,
    #[serde(rename = "@maxOutputDerivativeOrder")]
    pub max_output_derivative_order: Option<u32>,
    #[serde(rename = "@needsCompletedIntegratorStep")]
    pub needs_completed_integrator_step: bool,
    /// Only FMI 2 lists these here. FMI 3 has `sources/buildDescription.xml`.
    #[serde(skip)]
    pub source_files: Vec<String>,
}

/// A named type that variables refer to, such as `<Float64Type>` or `<EnumerationType>`.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TypeDefinition {
    #[serde(skip)]
    pub variable_type: VariableType,
    #[serde(rename = "@name")]
    pub name: String,
    #[serde(rename = "@unit")]
    pub unit: Option<String>,
    #[serde(rename = "@relativeQuantity")]
    pub relative_quantity: Option<bool>,
    #[serde(rename = "@min")]
    pub min: Option<String>,
    #[serde(rename = "@max")]
    pub max: Option<String>,
    #[serde(rename = "@nominal")]
    pub nominal: Option<f64>,
    #[serde(rename = "Item", default)]
    pub items: Vec<Item>,
}

/// One value of an enumeration.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Item {
    #[serde(rename = "@name")]
    pub name: String,
    #[serde(rename = "@value")]
    pub value: i64,
}

/// A log category.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Category {
    #[serde(rename = "@name")]
    pub name: String,
    #[serde(rename = "@description")]
    pub description: Option<String>,
}

/// The run that an importer makes when its user asks for nothing else.
#[skip_serializing_none]
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DefaultExperiment {
    #[serde(rename = "@startTime")]
    pub start_time: Option<f64>,
    #[serde(rename = "@stopTime")]
    pub stop_time: Option<f64>,
    #[serde(rename = "@tolerance")]
    pub tolerance: Option<f64>,
    #[serde(rename = "@stepSize")]
    pub step_size: Option<f64>,
}

/// What the FMU computes, and from what.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ModelStructure {
    #[serde(rename = "Output")]
    pub outputs: Vec<Unknown>,
    #[serde(rename = "ContinuousStateDerivative")]
    pub continuous_state_derivatives: Vec<Unknown>,
    #[serde(rename = "InitialUnknown")]
    pub initial_unknowns: Vec<Unknown>,
    #[serde(rename = "EventIndicator")]
    pub event_indicators: Vec<Unknown>,
}

/// A computed variable and the knowns that it depends on.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unknown {
    #[serde(rename = "@valueReference")]
    pub value_reference: u32,
    /// `None` means every known; an empty list means none.
    #[serde(rename = "@dependencies")]
    pub dependencies: Option<Vec<u32>>,
}
