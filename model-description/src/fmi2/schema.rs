//! The elements that FMI 2.0 spells differently, in the order that its schema demands.

use serde::{Deserialize, Serialize};
use serde_with::{apply, skip_serializing_none};

use crate::{Category, Causality, DefaultExperiment, Initial, Item, Unit, Variability, list};

#[apply(Vec => #[serde(default, skip_serializing_if = "Vec::is_empty")])]
#[skip_serializing_none]
#[derive(Serialize, Deserialize)]
#[serde(rename = "fmiModelDescription", rename_all = "PascalCase")]
pub struct Root {
    #[serde(rename = "@fmiVersion")]
    pub fmi_version: String,
    #[serde(rename = "@modelName")]
    pub model_name: String,
    #[serde(rename = "@guid")]
    pub guid: String,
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
    #[serde(rename = "@numberOfEventIndicators")]
    pub number_of_event_indicators: Option<usize>,
    pub model_exchange: Option<Interface>,
    pub co_simulation: Option<Interface>,
    #[serde(with = "list")]
    pub unit_definitions: Vec<Unit>,
    #[serde(with = "list")]
    pub type_definitions: Vec<SimpleType>,
    #[serde(with = "list")]
    pub log_categories: Vec<Category>,
    pub default_experiment: Option<DefaultExperiment>,
    #[serde(with = "list")]
    pub model_variables: Vec<ScalarVariable>,
    #[serde(default)]
    pub model_structure: Structure,
}

#[apply(bool => #[serde(default, skip_serializing_if = "std::ops::Not::not")])]
#[skip_serializing_none]
#[derive(Serialize, Deserialize)]
pub struct Interface {
    #[serde(rename = "@modelIdentifier")]
    pub model_identifier: String,
    #[serde(rename = "@needsExecutionTool")]
    pub needs_execution_tool: bool,
    #[serde(rename = "@completedIntegratorStepNotNeeded")]
    pub completed_integrator_step_not_needed: bool,
    #[serde(rename = "@canHandleVariableCommunicationStepSize")]
    pub can_handle_variable_communication_step_size: bool,
    #[serde(rename = "@maxOutputDerivativeOrder")]
    pub max_output_derivative_order: Option<u32>,
    #[serde(rename = "@canBeInstantiatedOnlyOncePerProcess")]
    pub can_be_instantiated_only_once_per_process: bool,
    #[serde(rename = "@canNotUseMemoryManagementFunctions")]
    pub can_not_use_memory_management_functions: bool,
    #[serde(rename = "@canGetAndSetFMUstate")]
    pub can_get_and_set_fmu_state: bool,
    #[serde(rename = "@canSerializeFMUstate")]
    pub can_serialize_fmu_state: bool,
    #[serde(rename = "@providesDirectionalDerivative")]
    pub provides_directional_derivative: bool,
    #[serde(rename = "SourceFiles")]
    pub source_files: Option<SourceFiles>,
}

#[derive(Serialize, Deserialize)]
pub struct SourceFiles {
    #[serde(rename = "File", default)]
    pub files: Vec<SourceFile>,
}

#[derive(Serialize, Deserialize)]
pub struct SourceFile {
    #[serde(rename = "@name")]
    pub name: String,
}

/// It has exactly one child, which names its type.
#[skip_serializing_none]
#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct ScalarVariable {
    #[serde(rename = "@name")]
    pub name: String,
    #[serde(rename = "@valueReference")]
    pub value_reference: u32,
    #[serde(rename = "@description")]
    pub description: Option<String>,
    #[serde(rename = "@causality", default)]
    pub causality: Causality,
    #[serde(rename = "@variability")]
    pub variability: Option<Variability>,
    #[serde(rename = "@initial")]
    pub initial: Option<Initial>,
    pub real: Option<Attributes>,
    pub integer: Option<Attributes>,
    pub boolean: Option<Attributes>,
    pub string: Option<Attributes>,
    pub enumeration: Option<Attributes>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct SimpleType {
    #[serde(rename = "@name")]
    pub name: String,
    pub real: Option<Attributes>,
    pub integer: Option<Attributes>,
    pub boolean: Option<Attributes>,
    pub string: Option<Attributes>,
    pub enumeration: Option<Attributes>,
}

impl list::Element for SimpleType {
    fn tag(&self) -> &'static str {
        "SimpleType"
    }
}

impl list::Element for ScalarVariable {
    fn tag(&self) -> &'static str {
        "ScalarVariable"
    }
}

#[skip_serializing_none]
#[derive(Default, Serialize, Deserialize)]
pub struct Attributes {
    #[serde(rename = "@declaredType")]
    pub declared_type: Option<String>,
    #[serde(rename = "@unit")]
    pub unit: Option<String>,
    #[serde(rename = "@displayUnit")]
    pub display_unit: Option<String>,
    #[serde(rename = "@relativeQuantity")]
    pub relative_quantity: Option<bool>,
    #[serde(rename = "@min")]
    pub min: Option<String>,
    #[serde(rename = "@max")]
    pub max: Option<String>,
    #[serde(rename = "@nominal")]
    pub nominal: Option<f64>,
    #[serde(rename = "@start")]
    pub start: Option<String>,
    /// The state's index.
    #[serde(rename = "@derivative")]
    pub derivative: Option<usize>,
    #[serde(rename = "@reinit")]
    pub reinit: Option<bool>,
    #[serde(rename = "Item", default)]
    pub items: Vec<Item>,
}

#[apply(Vec => #[serde(default, with = "list", skip_serializing_if = "Vec::is_empty")])]
#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Structure {
    pub outputs: Vec<Unknown>,
    pub derivatives: Vec<Unknown>,
    pub initial_unknowns: Vec<Unknown>,
}

/// An index is a variable's place in the list of all, counted from 1.
#[skip_serializing_none]
#[derive(Serialize, Deserialize)]
pub struct Unknown {
    #[serde(rename = "@index")]
    pub index: usize,
    #[serde(rename = "@dependencies")]
    pub dependencies: Option<Vec<usize>>,
}

impl list::Element for Unknown {
    fn tag(&self) -> &'static str {
        "Unknown"
    }
}
