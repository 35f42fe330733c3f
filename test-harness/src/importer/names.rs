//! Finds a variable at once, however many there are.

use std::collections::HashMap;

use model_description::{ModelDescription, VariableType, array_name};

/// Positions in the description's list of variables.
#[derive(Default)]
pub struct Names {
    pub by_name: HashMap<String, usize>,
    pub by_reference: HashMap<u32, usize>,
    /// The scalars that are the elements of an array.
    pub by_array: HashMap<String, Vec<usize>>,
    /// How names of variables and arrays are spelt, by their lower case.
    pub spellings: HashMap<String, Vec<String>>,
}

impl Names {
    pub fn of(description: &ModelDescription) -> Self {
        let mut names = Self::default();
        for (position, variable) in description.model_variables.iter().enumerate() {
            names.by_reference.entry(variable.value_reference).or_insert(position);
            for name in variable.names() {
                names.by_name.entry(name.into()).or_insert(position);
                array_name(name)
                    .into_iter()
                    .for_each(|it| names.by_array.entry(it).or_default().push(position));
            }
        }
        for name in names.by_name.keys().chain(names.by_array.keys()) {
            names.spellings.entry(name.to_ascii_lowercase()).or_default().push(name.clone());
        }
        names
    }
}

/// The name for each way in which a log message refers to a variable: `#12#`, or in FMI 2 `#r12#`.
pub fn in_messages(description: &ModelDescription) -> HashMap<String, String> {
    let pairs = description.model_variables.iter().rev().map(|variable| {
        let letter = match variable.variable_type {
            _ if !description.is_fmi2() => "",
            VariableType::Float64 => "r",
            VariableType::Boolean => "b",
            VariableType::String => "s",
            _ => "i",
        };
        (format!("{letter}{}", variable.reference_in_calls()), variable.name.clone())
    });
    pairs.collect()
}
