//! A model's description, made from the model itself so that the two can't disagree.

mod mistakes;
mod structure;

use std::path::Path;

use model_description::{
    Category, DefaultExperiment, Dimension, Interface, ModelDescription, Unit, Variable,
    VariableType,
};

use crate::backend::{Backend, Host};
use crate::catalog::Entry;
use crate::error::{Error, Result};
use crate::export::Export;
use crate::field::Range;
use crate::log::{self, Log};

/// How arrays appear.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    Scalars,
    Arrays,
}

pub fn describe(export: &Export, layout: Layout) -> Result<ModelDescription> {
    let mut backend = (export.create)(Path::new(""));
    let mut catalog = backend.catalog()?;
    let (stepping, initializing) = (backend.dependencies(false), backend.dependencies(true));
    mistakes::refuse(&catalog, stepping.as_deref())?;
    structure::mark_tunable(&mut catalog, stepping.as_deref());

    let starts = start_values(&mut *backend, &catalog)?;
    let visible = catalog.iter().filter(|entry| !entry.internal);
    let published: Vec<_> = visible.flat_map(|entry| publish(entry, &catalog, layout)).collect();
    let model_variables: Vec<_> = published.iter().map(|one| one.with_values(&starts)).collect();

    let abilities = backend.abilities();
    let text = |text: &str| (!text.is_empty()).then(|| text.to_owned());
    let category = |category: log::Category| Category {
        name: category.name().into(),
        description: text(category.description()),
    };
    Ok(ModelDescription {
        fmi_version: "3.0".into(),
        model_name: export.model_name().into(),
        instantiation_token: export.token(),
        description: text(export.description),
        author: text(&export.authors.replace(':', ", ")),
        version: text(export.version),
        license: text(export.license),
        generation_tool: text(concat!("fmu-runtime ", env!("CARGO_PKG_VERSION"))),
        variable_naming_convention: text("structured"),
        co_simulation: Some(Interface {
            model_identifier: export.model_name().replace('-', "_"),
            can_get_and_set_fmu_state: abilities.rollback,
            can_serialize_fmu_state: abilities.serialization,
            provides_directional_derivatives: abilities.derivatives,
            provides_adjoint_derivatives: abilities.derivatives,
            can_handle_variable_communication_step_size: true,
            ..Interface::default()
        }),
        unit_definitions: units(&model_variables)?,
        log_categories: log::Category::ALL.map(category).into(),
        default_experiment: Some(DefaultExperiment {
            start_time: Some(0.0),
            stop_time: Some(abilities.experiment.stop_time),
            tolerance: Some(abilities.experiment.tolerance),
            step_size: Some(abilities.experiment.step),
        }),
        model_structure: structure::of(&published, stepping.as_deref(), initializing.as_deref()),
        model_variables,
        ..ModelDescription::default()
    })
}

/// The variables of one entry in a layout: itself, or its elements.
fn publish(entry: &Entry, catalog: &[Entry], layout: Layout) -> Vec<Entry> {
    if layout == Layout::Arrays {
        return vec![entry.clone()];
    }
    let state = entry.variable.derivative;
    let state = catalog.iter().find(|other| Some(other.variable.value_reference) == state);
    let state_references = state.map(Entry::element_references);
    let elements = entry.element_names().into_iter().zip(entry.element_references());
    let element = |(index, (name, value_reference)): (usize, _)| {
        let derivative = state_references.as_ref().and_then(|states| states.get(index).copied());
        let nominal = entry.nominal_of(index);
        let variable =
            Variable { name, value_reference, derivative, nominal, ..entry.variable.clone() };
        Entry { variable, shape: Vec::new(), slot: entry.slot + index, ..entry.clone() }
    };
    elements.enumerate().map(element).collect()
}

fn start_values(backend: &mut dyn Backend, catalog: &[Entry]) -> Result<Vec<f64>> {
    let host = Host::new(Log::new(|_, _| (), false));
    let mut values = vec![0.0; catalog.iter().map(|entry| entry.slots().len()).sum()];
    let with_start = catalog.iter().filter(|entry| entry.has_start());
    backend.read(&host, with_start.fold(0, |all, entry| all | entry.section as u8), &mut values)?;
    Ok(values)
}

impl Entry {
    fn with_values(&self, starts: &[f64]) -> Variable {
        let text = |&value: &f64| match self.variable.variable_type {
            VariableType::Boolean => (value != 0.0).to_string(),
            // `Debug` turns to an exponent for very large and small numbers; `Display` never does.
            _ => format!("{value:?}").trim_end_matches(".0").to_owned(),
        };
        let start = || starts[self.slots()].iter().map(text).collect::<Vec<_>>().join(" ");
        let dimension =
            |&size: &usize| Dimension { start: Some(size as u64), value_reference: None };
        Variable {
            // FMI's `min` includes the bound itself.
            description: self.variable.description.clone().map(|about| match self.range {
                Range { min, min_excluded: true, .. } => format!("{about}; above {min}"),
                _ => about,
            }),
            start: self.has_start().then(start),
            min: (self.range.min > f64::MIN).then(|| text(&self.range.min)),
            max: (self.range.max < f64::MAX).then(|| text(&self.range.max)),
            dimensions: self.shape.iter().map(dimension).collect(),
            ..self.variable.clone()
        }
    }
}

fn units(variables: &[Variable]) -> Result<Vec<Unit>> {
    let mut units: Vec<Unit> = Vec::new();
    for name in variables.iter().filter_map(|variable| variable.unit.as_ref()) {
        if units.iter().all(|unit| unit.name != *name) {
            units.push(Unit::parse(name).map_err(Error::new)?);
        }
    }
    Ok(units)
}
