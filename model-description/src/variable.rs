//! The children of `<ModelVariables>`.
#![allow(missing_docs, reason = "the standard documents each attribute under the same name")]

use std::fmt;
use std::str::FromStr;

use serde::de::IntoDeserializer;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

/// A variable of any type. Numbers that may be of any type, such as `start`, stay text.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Variable {
    #[serde(skip)]
    pub variable_type: VariableType,
    #[serde(rename = "@name")]
    pub name: String,
    #[serde(rename = "@valueReference")]
    pub value_reference: u32,
    /// FMI 2 lets variables share a reference. All but the first keep it here, and get an unused one
    /// as their `value_reference`.
    #[serde(skip)]
    pub shared_reference: Option<u32>,
    #[serde(rename = "@description")]
    pub description: Option<String>,
    #[serde(rename = "@causality", default)]
    pub causality: Causality,
    #[serde(rename = "@variability")]
    pub variability: Option<Variability>,
    #[serde(rename = "@initial")]
    pub initial: Option<Initial>,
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
    /// The value reference of the state that this is the derivative of.
    #[serde(rename = "@derivative")]
    pub derivative: Option<u32>,
    /// Whether an event may make this state jump.
    #[serde(rename = "@reinit")]
    pub reinit: Option<bool>,
    #[serde(rename = "Dimension", default)]
    pub dimensions: Vec<Dimension>,
    /// Strings and binaries keep their start values here rather than in `start`.
    #[serde(rename = "Start", default)]
    pub start_elements: Vec<Start>,
    #[serde(rename = "Alias", default)]
    pub aliases: Vec<Alias>,
}

impl Variable {
    /// The reference to pass to the FMU's functions.
    pub fn reference_in_calls(&self) -> u32 {
        self.shared_reference.unwrap_or(self.value_reference)
    }

    /// The name, then the aliases.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&*self.name).chain(self.aliases.iter().map(|alias| &*alias.name))
    }

    /// The declared variability, or the standard's default.
    pub fn variability(&self) -> Variability {
        use Causality::{CalculatedParameter, Parameter, StructuralParameter};
        self.variability.unwrap_or(match self.causality {
            Parameter | CalculatedParameter | StructuralParameter => Variability::Fixed,
            _ if self.variable_type.is_float() => Variability::Continuous,
            _ => Variability::Discrete,
        })
    }

    /// The declared `initial`, or the standard's default. Time has none.
    pub fn initial(&self) -> Option<Initial> {
        use Causality::{Independent, Input, Parameter, StructuralParameter};
        self.initial.or(match self.causality {
            Independent => None,
            Parameter | StructuralParameter | Input => Some(Initial::Exact),
            _ if self.variability() == Variability::Constant => Some(Initial::Exact),
            _ => Some(Initial::Calculated),
        })
    }

    /// The start values as text: none, one for all elements, or one each.
    pub fn start_values(&self) -> Vec<&str> {
        match &self.start {
            Some(text) if self.variable_type == VariableType::String => vec![text],
            Some(list) => list.split_whitespace().collect(),
            None => self.start_elements.iter().map(|start| &*start.value).collect(),
        }
    }
}

/// The tag of a variable's element.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum VariableType {
    Float32,
    #[default]
    Float64,
    Int8,
    UInt8,
    Int16,
    UInt16,
    Int32,
    UInt32,
    Int64,
    UInt64,
    Boolean,
    String,
    Binary,
    Enumeration,
    Clock,
}

impl VariableType {
    pub fn is_float(self) -> bool {
        matches!(self, Self::Float32 | Self::Float64)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Causality {
    Parameter,
    CalculatedParameter,
    StructuralParameter,
    Input,
    Output,
    #[default]
    Local,
    Independent,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Variability {
    Constant,
    Fixed,
    Tunable,
    Discrete,
    Continuous,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Initial {
    Exact,
    Approx,
    Calculated,
}

/// Implements `Display` and `FromStr` with the spelling that the XML has.
macro_rules! spelled_as_in_xml {
    ($($type:ident),*) => {$(
        impl fmt::Display for $type {
            fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                self.serialize(formatter)
            }
        }

        impl FromStr for $type {
            type Err = serde::de::value::Error;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                Self::deserialize(text.into_deserializer())
            }
        }
    )*};
}

spelled_as_in_xml!(VariableType, Causality, Variability, Initial);

/// One axis of an array: a fixed size, or the structural parameter that holds the size.
#[skip_serializing_none]
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dimension {
    #[serde(rename = "@start")]
    pub start: Option<u64>,
    #[serde(rename = "@valueReference")]
    pub value_reference: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Start {
    #[serde(rename = "@value")]
    pub value: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Alias {
    #[serde(rename = "@name")]
    pub name: String,
}
