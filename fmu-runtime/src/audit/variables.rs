//! When the standard lets a variable be got or set, where that is stricter than an instance is.

use model_description::{Causality, Variability, VariableType};
use rustc_hash::FxHashMap;

use crate::instance::Mode;
use crate::instance::catalog::{Entry, Section};

/// One value that an importer can reach.
pub struct Scalar {
    pub name: String,
    pub section: Section,
    pub causality: Causality,
    pub is_boolean: bool,
    is_continuous: bool,
    has_start: bool,
}

/// By slot.
pub struct Variables(pub FxHashMap<usize, Scalar>);

impl Variables {
    pub fn of(catalog: &[Entry]) -> Self {
        let mut scalars = FxHashMap::default();
        for entry in catalog.iter().filter(|entry| !entry.internal) {
            let scalar = |name| Scalar {
                name,
                section: entry.section,
                causality: entry.variable.causality,
                is_boolean: entry.variable.variable_type == VariableType::Boolean,
                is_continuous: entry.variable.variability() == Variability::Continuous,
                has_start: entry.has_start(),
            };
            scalars.extend(entry.slots().zip(entry.element_names().into_iter().map(scalar)));
        }
        Self(scalars)
    }

    /// The first violation among these slots, with that variable's name in front.
    pub fn violation(
        &self,
        slots: &[usize],
        about: impl Fn(&Scalar) -> Option<&'static str>,
    ) -> Option<String> {
        let mut scalars = slots.iter().filter_map(|slot| self.0.get(slot));
        scalars.find_map(|scalar| Some(format!("{} {}", scalar.name, about(scalar)?)))
    }
}

impl Scalar {
    pub fn against_get(&self, mode: Mode, is_fmi2: bool) -> Option<&'static str> {
        let is_unknown = self.causality == Causality::CalculatedParameter
            || matches!(self.section, Section::Rates | Section::State);
        match mode {
            Mode::Instantiated if is_fmi2 => Some("can't be got before Initialization Mode"),
            Mode::Instantiated if !self.has_start => {
                Some("has no start value to get before Initialization Mode")
            }
            Mode::Initialization
                if is_fmi2 && !is_unknown && self.causality != Causality::Output =>
            {
                Some(
                    "is no output, state or initial unknown, and only those can be got in Initialization Mode",
                )
            }
            _ => None,
        }
    }

    pub fn against_set(&self, mode: Mode, is_fmi2: bool) -> Option<&'static str> {
        match mode {
            Mode::Instantiated if is_fmi2 && self.causality == Causality::Input => {
                Some("is an input, and can't be set before Initialization Mode")
            }
            Mode::Event if self.section == Section::State => {
                Some("is a state, and can't be set in Event Mode")
            }
            Mode::Continuous if !self.is_continuous => {
                Some("is not continuous, and so must be set in Event Mode")
            }
            _ => None,
        }
    }
}
