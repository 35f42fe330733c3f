//! The list of a model's variables, and where each one's values sit.
//!
//! All values of a model form one list of `f64`, whose indices are called slots. Slot 0 is time.

use std::ops::Range as Slots;

use model_description::{
    Causality, Initial, Variability, Variable, VariableType, element_names, per_second,
};

use crate::plant::field::{Field, Path, Range, Role, walk};
use crate::plant::hash::{CRC, scrambled};

/// Slots that are computed together, and only when one of them is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Section {
    Settings = 1,
    State = 2,
    Rates = 4,
    Outputs = 8,
    Indicators = 16,
}

impl Section {
    #[inline]
    pub fn is_in(self, sections: u8) -> bool {
        sections & self as u8 != 0
    }
}

/// One variable, scalar or array.
#[derive(Clone, Debug)]
pub struct Entry {
    /// All of its description but its dimensions, start values and range.
    pub variable: Variable,
    pub shape: Vec<usize>,
    pub slot: usize,
    pub section: Section,
    pub range: Range,
    /// Whether importers are not to know of it.
    pub internal: bool,
    /// Unless it is 0, it replaces the CRC in its value references by another hash.
    pub salt: u32,
    /// Its declaration, if it has one of ours.
    pub field: Option<&'static Field>,
}

/// A name's value reference, and its key in saved states. It follows from the name alone, so
/// neither changes when variables are added or moved. It has 31 bits, since some importers keep it
/// in an `int`.
pub fn reference_of(name: &str) -> u32 {
    CRC.checksum(name.as_bytes()) & 0x7fff_ffff
}

/// Two names of one length whose CRCs collide still collide with any suffix, so a salt uses another
/// hash.
fn salted_reference(name: &str, salt: u32) -> u32 {
    if salt == 0 {
        return reference_of(name);
    }
    name.bytes().fold(u64::from(salt), |hash, byte| scrambled(hash) ^ u64::from(byte)) as u32
        & 0x7fff_ffff
}

impl Entry {
    pub fn time() -> Self {
        let variable = Variable {
            name: "time".into(),
            description: Some("Simulation time".into()),
            causality: Causality::Independent,
            variability: Some(Variability::Continuous),
            unit: Some("s".into()),
            ..Variable::default()
        };
        Self::undeclared(variable, 0, Section::Settings)
    }

    /// A scalar that the runtime adds.
    fn undeclared(variable: Variable, slot: usize, section: Section) -> Self {
        let (shape, range) = (Vec::new(), Range::FINITE);
        Self { variable, shape, slot, section, range, internal: false, salt: 0, field: None }
    }

    pub fn slots(&self) -> Slots<usize> {
        self.slot..self.slot + self.shape.iter().product::<usize>()
    }

    pub fn element_names(&self) -> Vec<String> {
        element_names(&self.variable.name, &self.shape)
    }

    pub fn name_of(&self, slot: usize) -> String {
        self.element_names().swap_remove(slot - self.slot)
    }

    /// The value reference of each element. A scalar is its own element.
    pub fn element_references(&self) -> Vec<u32> {
        if self.shape.is_empty() {
            return vec![self.variable.value_reference];
        }
        self.references_of(&self.variable.name, &self.shape)
    }

    /// The same for a variable with this one's salt.
    pub fn references_of(&self, name: &str, shape: &[usize]) -> Vec<u32> {
        element_names(name, shape).iter().map(|name| salted_reference(name, self.salt)).collect()
    }

    pub fn has_start(&self) -> bool {
        matches!(self.variable.initial(), Some(Initial::Exact | Initial::Approx))
    }

    /// Whether events change it.
    pub fn is_discrete(&self) -> bool {
        self.field.is_some_and(|field| field.discrete)
    }

    /// The nominal value of one element, if one is declared.
    pub fn nominal_of(&self, element: usize) -> Option<f64> {
        let declared = self.field.map_or(&[][..], |field| field.nominal);
        declared
            .get(element)
            .copied()
            .filter(|&nominal| nominal != 1.0)
            .or_else(|| self.variable.nominal.filter(|_| declared.len() <= 1))
    }

    pub fn is_settable(&self) -> bool {
        self.has_start() && self.variable.variability() != Variability::Constant
    }

    /// Whether wiring sets it: a part's input that the part's holder sets, or an algebraic unknown.
    pub fn is_wired(&self) -> bool {
        let is_driven_input = self.field.is_some_and(|field| field.role == Role::Input)
            && self.variable.causality == Causality::Local;
        is_driven_input || self.is_algebraic()
    }

    pub fn is_algebraic(&self) -> bool {
        self.field.is_some_and(|field| field.algebraic)
    }

    fn declared(path: &Path, slot: usize, section: Section, is_driven: bool) -> Self {
        let (field, role, name) = (path.field, path.role(), path.name());
        let discrete = (field.discrete || !field.modes.is_empty()).then_some(Variability::Discrete);
        let (causality, variability) = match role {
            Role::Input if is_driven => (Causality::Local, discrete),
            _ if is_driven && section == Section::Settings => {
                (Causality::CalculatedParameter, Some(Variability::Fixed))
            }
            Role::Input => (Causality::Input, discrete),
            Role::Parameter => (Causality::Parameter, Some(Variability::Fixed)),
            Role::Tunable => (Causality::Parameter, Some(Variability::Tunable)),
            Role::Calculated => (Causality::CalculatedParameter, Some(Variability::Fixed)),
            Role::Output => (Causality::Output, discrete),
            Role::Constant => (Causality::Output, Some(Variability::Constant)),
            Role::Local | Role::Internal | Role::Group => (Causality::Local, discrete),
        };
        let internal = role == Role::Internal;
        let starts_exactly =
            field.discrete || section == Section::State && path.has_settable_start() && !is_driven;
        let variable = Variable {
            variable_type: if field.boolean {
                VariableType::Boolean
            } else {
                VariableType::Float64
            },
            value_reference: salted_reference(&name, path.salt()),
            name,
            description: Some(path.description()),
            causality,
            variability,
            initial: starts_exactly.then_some(Initial::Exact),
            unit: field.unit.map(str::to_owned),
            display_unit: field.display_unit.map(str::to_owned),
            // FMI has one nominal for a whole array, and the smallest is the safe one.
            nominal: field.nominal.iter().copied().reduce(f64::min).filter(|&it| it != 1.0),
            ..Variable::default()
        };
        let shape = field.shape.sizes().to_vec();
        Self {
            variable,
            shape,
            slot,
            section,
            range: field.range,
            internal,
            salt: path.salt(),
            field: Some(field),
        }
    }

    fn rate(&self, slot: usize) -> Self {
        let state = &self.variable;
        let name = format!("der({})", state.name);
        let variable = Variable {
            value_reference: salted_reference(&name, self.salt),
            name,
            description: Some(format!("Rate of change of {}", state.name)),
            unit: per_second(state.unit.as_deref().unwrap_or("1")),
            derivative: Some(state.value_reference),
            ..Variable::default()
        };
        let (shape, internal, salt) = (self.shape.clone(), self.internal, self.salt);
        Self { shape, internal, salt, ..Self::undeclared(variable, slot, Section::Rates) }
    }
}

pub fn next_slot(entries: &[Entry]) -> usize {
    entries.last().map_or(0, |last| last.slots().end)
}

/// Gives the fields the next slots. `is_driven` says by its index whether a value is set for a part.
pub fn append(
    entries: &mut Vec<Entry>,
    fields: &'static [Field],
    section: Section,
    is_driven: &dyn Fn(usize) -> bool,
) {
    walk(fields, |path, first| {
        entries.push(Entry::declared(path, next_slot(entries), section, is_driven(first)));
    });
}

/// Time, then the entries of a plant, its state, the state's rates and its outputs. `driven` has
/// the index of each setting that the plant sets for a part, and `is_given` says which states the importer may set.
pub fn of_plant(
    settings: &'static [Field],
    state: &'static [Field],
    outputs: &'static [Field],
    driven: &[usize],
    is_given: &[bool],
) -> Vec<Entry> {
    let mut entries = vec![Entry::time()];
    append(&mut entries, settings, Section::Settings, &|at| driven.binary_search(&at).is_ok());
    let first_state = entries.len();
    append(&mut entries, state, Section::State, &|at| !is_given[at]);
    for state in first_state..entries.len() {
        entries.push(entries[state].rate(next_slot(&entries)));
    }
    append(&mut entries, outputs, Section::Outputs, &|_| false);
    entries
}

/// For Model Exchange: makes every state and its rate visible, and adds event indicators with these
/// names and descriptions.
pub fn extend_for_model_exchange(entries: &mut Vec<Entry>, indicators: &[[&str; 2]]) {
    for entry in entries.iter_mut() {
        entry.internal &= !matches!(entry.section, Section::State | Section::Rates);
        entry.variable.reinit = (entry.section == Section::State).then_some(true);
    }
    for &[name, description] in indicators {
        let variable = Variable {
            name: name.into(),
            value_reference: reference_of(name),
            description: Some(description.into()),
            ..Variable::default()
        };
        entries.push(Entry::undeclared(variable, next_slot(entries), Section::Indicators));
    }
}
