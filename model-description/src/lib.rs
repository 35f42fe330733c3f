//! The `modelDescription.xml` of FMI 3.0 as Rust types, read and written. That of FMI 2.0 is
//! translated to and from the same types.
//!
//! Fields carry the standard's names in snake case. Reading ignores annotations, and any
//! attribute that has no field.
#![forbid(unsafe_code)]

mod document;
mod fmi2;
mod list;
mod name;
mod unit;
mod variable;
mod xml;

pub use document::{
    Category, DefaultExperiment, Interface, Item, ModelDescription, ModelStructure, TypeDefinition,
    Unknown,
};
pub use model_description_units::{UnitError, per_second};
pub use name::{array_name, element_names};
pub use unit::{BaseUnit, DisplayUnit, Unit};
pub use variable::{
    Alias, Causality, Dimension, Initial, Start, Variability, Variable, VariableType,
};
pub use xml::{Error, MAX_DEPTH};
