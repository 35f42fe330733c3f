//! The content of modelDescription.xml.

use model_description::{
    Category, DefaultExperiment, Dimension, ModelDescription, Unit, Variable, VariableType,
};

use super::model::built_in;
use super::{mistakes, structure, tunables};
use crate::error::{Error, Result};
use crate::instance::backend::{Backend, Host, Interface};
use crate::instance::catalog::Entry;
use crate::instance::export::Export;
use crate::instance::log;
use crate::plant::field::Field;

/// How arrays appear.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    Scalars,
    Arrays,
}

pub fn describe(export: &Export, interface: Interface, layout: Layout) -> Result<ModelDescription> {
    let mut backend = built_in(export, interface)?;
    let mut catalog = export.catalog(&*backend)?;
    let [stepping, initializing] = [false, true].map(|it| backend.dependencies(it)?.ok());
    mistakes::refuse(&catalog, stepping.as_deref())?;
    for name in export.tunables() {
        tunables::refuse_unsound(name, &catalog, initializing.as_deref())?;
    }
    tunables::mark_followers(&mut catalog, stepping.as_deref());

    let starts = start_values(&mut *backend, &catalog)?;
    let visible = catalog.iter().filter(|entry| !entry.internal);
    let published: Vec<_> = visible.flat_map(|entry| publish(entry, &catalog, layout)).collect();
    let model_variables: Vec<_> = published.iter().map(|one| one.with_values(&starts)).collect();

    let (capabilities, offered) =
        (backend.capabilities(), interface_element(export, &*backend, interface)?);
    let text = |text: &str| (!text.is_empty()).then(|| text.to_owned());
    let category = |category: log::Category| Category {
        name: category.name().into(),
        description: text(category.description()),
    };
    Ok(ModelDescription {
        fmi_version: "3.0".into(),
        model_name: export.model_name().into(),
        instantiation_token: export.token(interface),
        description: text(export.description),
        author: text(&export.authors.replace(':', ", ")),
        version: text(export.version),
        license: text(export.license),
        generation_tool: text(concat!("fmu-runtime ", env!("CARGO_PKG_VERSION"))),
        variable_naming_convention: text("structured"),
        model_exchange: (interface == Interface::ModelExchange).then(|| offered.clone()),
        co_simulation: (interface == Interface::CoSimulation).then_some(offered),
        unit_definitions: units(&model_variables, &catalog)?,
        log_categories: log::Category::declared().map(category).collect(),
        default_experiment: Some(DefaultExperiment {
            start_time: Some(0.0),
            stop_time: Some(capabilities.experiment.stop_time),
            tolerance: Some(capabilities.experiment.tolerance),
            step_size: Some(capabilities.experiment.step),
        }),
        model_structure: structure::of(&published, stepping.as_deref(), initializing.as_deref()),
        model_variables,
        ..ModelDescription::default()
    })
}

fn interface_element(
    export: &Export,
    backend: &dyn Backend,
    interface: Interface,
) -> Result<model_description::Interface> {
    let (capabilities, is_stepped) = (backend.capabilities(), interface == Interface::CoSimulation);
    Ok(model_description::Interface {
        model_identifier: mistakes::c_identifier(export)?,
        can_get_and_set_fmu_state: capabilities.rollback,
        can_serialize_fmu_state: capabilities.serialization,
        provides_directional_derivatives: capabilities.has_equations,
        provides_adjoint_derivatives: capabilities.has_equations,
        can_handle_variable_communication_step_size: is_stepped && !capabilities.needs_fixed_step,
        can_be_instantiated_only_once_per_process: capabilities.needs_own_process,
        has_event_mode: is_stepped,
        might_return_early_from_do_step: is_stepped,
        max_output_derivative_order: (is_stepped && capabilities.has_equations).then_some(1),
        needs_completed_integrator_step: !is_stepped,
        ..Default::default()
    })
}

/// The variables of one entry in a layout: itself, or its elements.
fn publish(entry: &Entry, catalog: &[Entry], layout: Layout) -> Vec<Entry> {
    if layout == Layout::Arrays {
        return vec![entry.clone()];
    }
    let state = entry.variable.derivative;
    let state = state
        .and_then(|state| catalog.iter().find(|other| other.variable.value_reference == state));
    let state_references = state.map(Entry::element_references);
    let elements = entry.element_names().into_iter().zip(entry.element_references());
    let element = |(index, (name, value_reference)): (usize, _)| {
        let derivative = state_references.as_ref().and_then(|states| states.get(index).copied());
        let nominal = entry.nominal_of(index);
        let variable =
            Variable { name, value_reference, derivative, nominal, ..entry.variable.clone() };
        Entry { variable, shape: Vec::new(), slot: entry.slot + index, ..*entry }
    };
    elements.enumerate().map(element).collect()
}

fn start_values(backend: &mut dyn Backend, catalog: &[Entry]) -> Result<Vec<f64>> {
    let host = Host::silent();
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
        let range = self.field.map_or(self.range, Field::published_range);
        Variable {
            start: self.has_start().then(start),
            min: (range.min > f64::MIN).then(|| text(&range.min)),
            max: (range.max < f64::MAX).then(|| text(&range.max)),
            dimensions: self.shape.iter().map(dimension).collect(),
            ..self.variable.clone()
        }
    }
}

fn units(variables: &[Variable], catalog: &[Entry]) -> Result<Vec<Unit>> {
    let definitions: Vec<_> = catalog.iter().filter_map(|it| it.field?.unit_definition).collect();
    let parse = |name| Unit::parse_with(name, &definitions).map_err(Error::new);
    let mut units: Vec<Unit> = Vec::new();
    for variable in variables {
        let Some(name) = &variable.unit else { continue };
        let known = units.iter().position(|unit| unit.name == *name).unwrap_or(units.len());
        if known == units.len() {
            units.push(parse(name)?);
        }
        if let Some(display) = &variable.display_unit {
            units[known].display_as(&parse(display)?).map_err(Error::new)?;
        }
    }
    Ok(units)
}
