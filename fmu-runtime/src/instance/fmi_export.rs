//! The backend of a model that is written with the `fmi-export` crate.

use std::any::Any;
use std::fmt;
use std::marker::PhantomData;
use std::path::PathBuf;
use std::sync::Arc;

use fmi::fmi3::{Fmi3Error, Fmi3Status, binding};
pub use fmi_export::fmi3::Model;
use fmi_export::fmi3::{Context, ModelGetSet, UserModel};
use model_description::{Causality, ModelDescription, Variable, VariableType};

use super::backend::{Backend, Capabilities, Host, Origin};
use crate::ensure;
use crate::error::{Error, Result};
use crate::instance::catalog::{Entry, Section};
use crate::instance::log::Category;
use crate::plant::equations::Experiment;
use crate::plant::field::Range;

/// Tells whether a type is `Clone`: where the inherent constant applies, it hides the trait's.
pub struct Cloner<M>(PhantomData<M>);

impl<M: Clone> Cloner<M> {
    /// How to copy the model.
    pub const CLONE: Option<fn(&M) -> M> = Some(M::clone);
}

/// The fallback of [`Cloner`].
pub trait NotClone<M> {
    /// The model can't be copied.
    const CLONE: Option<fn(&M) -> M> = None;
}

impl<M> NotClone<M> for Cloner<M> {}

/// A `#[derive(FmuModel)]` model, called in the order that `fmi-export` itself would.
pub struct Foreign<M> {
    model: M,
    clone: Option<fn(&M) -> M>,
    catalog: Arc<Result<Vec<Entry>>>,
    context: ModelContext,
    calculated: bool,
}

impl<M: Model + UserModel + ModelGetSet<M> + 'static> Foreign<M> {
    /// The model with its start values.
    pub fn create(origin: &Origin, clone: Option<fn(&M) -> M>) -> Result<Box<dyn Backend>> {
        let mut model = M::default();
        model.set_start_values();
        let context = ModelContext { host: Host::silent(), resources: origin.resources.clone() };
        Ok(Box::new(Self {
            model,
            clone,
            catalog: Arc::new(catalog::<M>()),
            context,
            calculated: false,
        }))
    }

    fn calculate(&mut self) -> Result {
        if !self.calculated {
            self.model.calculate_values(&self.context).map_err(failure("calculate_values"))?;
            self.calculated = true;
        }
        Ok(())
    }

    /// Its accessors count value references from 0, leaving out time.
    fn get(&self, variable: &Variable, values: &mut [f64]) -> Result {
        let reference = variable.value_reference - 1;
        if variable.variable_type == VariableType::Float64 {
            self.model
                .get_float64(reference, values, &self.context)
                .map_err(failure("a getter"))?;
            return Ok(());
        }
        let mut flags = vec![false; values.len()];
        self.model
            .get_boolean(reference, &mut flags, &self.context)
            .map_err(failure("a getter"))?;
        values.iter_mut().zip(flags).for_each(|(value, flag)| *value = flag.into());
        Ok(())
    }

    /// An array moves whole, so its other elements are fetched first.
    fn write_one(&mut self, slot: usize, value: f64) -> Result {
        let catalog = Arc::clone(&self.catalog);
        let entry = catalog.iter().flatten().find(|entry| entry.slots().contains(&slot));
        let entry = entry.ok_or_else(|| Error::new("no variable has this slot"))?;
        if entry.shape.is_empty() {
            return self.set(&entry.variable, &[value]);
        }
        let mut whole = vec![0.0; entry.slots().len()];
        self.get(&entry.variable, &mut whole)?;
        whole[slot - entry.slot] = value;
        self.set(&entry.variable, &whole)
    }

    fn set(&mut self, variable: &Variable, values: &[f64]) -> Result {
        let reference = variable.value_reference - 1;
        let outcome = if variable.variable_type == VariableType::Float64 {
            self.model.set_float64(reference, values, &self.context)
        } else {
            let flags: Vec<_> = values.iter().map(|&value| value != 0.0).collect();
            self.model.set_boolean(reference, &flags, &self.context)
        };
        outcome.map(drop).map_err(failure("a setter"))
    }
}

fn failure(function: &str) -> impl Fn(Fmi3Error) -> Error {
    move |error| Error::new(format_args!("{function} of the model failed: {error}"))
}

fn catalog<M: Model>() -> Result<Vec<Entry>> {
    let variables = M::build_toplevel_metadata().model_variables;
    let variables = fmi::schema::serialize(&variables, true).map_err(Error::new)?;
    let root = r#"fmiModelDescription fmiVersion="3.0" modelName="" instantiationToken="""#;
    let xml = format!("<{root}>{variables}<ModelStructure/></fmiModelDescription>");
    let mut entries = vec![Entry::time()];
    for variable in ModelDescription::from_xml(&xml).map_err(Error::new)?.model_variables {
        let (name, kind) = (&variable.name, variable.variable_type);
        let supported = matches!(kind, VariableType::Float64 | VariableType::Boolean);
        ensure!(supported, "`{name}` is of type {kind}, but only f64 and bool can be exported");
        let sizes = variable.dimensions.iter().map(|dimension| Some(dimension.start? as usize));
        let shape = sizes.collect::<Option<_>>();
        let shape = shape.ok_or_else(|| Error::new(format_args!("`{name}` has no fixed size")))?;
        let section = match variable.causality {
            Causality::Independent => continue,
            Causality::Input | Causality::Parameter => Section::Settings,
            _ => Section::Outputs,
        };
        let slot = entries.last().map_or(0, |last| last.slots().end);
        let (range, internal, field) = (Range::FINITE, false, None);
        entries.push(Entry { variable, shape, slot, section, range, internal, salt: 0, field });
    }
    Ok(entries)
}

impl<M: Model + UserModel + ModelGetSet<M> + 'static> Backend for Foreign<M> {
    fn capabilities(&self) -> Capabilities {
        Capabilities {
            experiment: Experiment::DEFAULT,
            longest_step: 1e5,
            rollback: self.clone.is_some(),
            serialization: false,
            has_equations: false,
            needs_fixed_step: false,
            needs_own_process: false,
        }
    }

    fn catalog(&self) -> Result<Vec<Entry>> {
        (*self.catalog).clone()
    }

    fn read(&mut self, host: &Host, sections: u8, values: &mut [f64]) -> Result {
        self.context.host = host.clone();
        if Section::Outputs.is_in(sections) {
            self.calculate()?;
        }
        let entries = self.catalog.iter().flatten().skip(1).filter(|it| it.section.is_in(sections));
        entries
            .into_iter()
            .try_for_each(|entry| self.get(&entry.variable, &mut values[entry.slots()]))
    }

    fn write(&mut self, host: &Host, slots: &[u32], values: &[f64]) -> Result {
        (self.context.host, self.calculated) = (host.clone(), false);
        slots
            .iter()
            .zip(values)
            .try_for_each(|(&slot, &value)| self.write_one(slot as usize, value))
    }

    fn start(&mut self, host: &Host) -> Result {
        (self.context.host, self.calculated) = (host.clone(), false);
        self.calculate()?;
        self.model.configurate(&self.context).map_err(failure("configurate"))
    }

    fn step(&mut self, host: &mut Host, step: f64) -> Result {
        (self.context.host, self.calculated) = (host.clone(), false);
        let (mut time, mut left, end) = (host.time, step, host.time + step);
        loop {
            let outcome = self.model.do_step(&mut self.context, time, left, false);
            let outcome = outcome.map_err(failure("do_step"))?;
            let reached = outcome.last_successful_time;
            host.last_step.terminates = outcome.terminate_simulation;
            if !(outcome.early_return || outcome.terminate_simulation) || reached >= end {
                return Ok(());
            }
            let hands_over = outcome.terminate_simulation || host.event_handling.early_return;
            ensure!(
                reached > time || hands_over && reached == time,
                "the model's do_step from t = {time} ends early at t = {reached}"
            );
            if hands_over {
                host.last_step.ended_at = Some(reached);
                return Ok(());
            }
            // This importer takes only whole steps.
            (time, left, self.context.host.time) = (reached, end - reached, reached);
        }
    }

    fn duplicate(&self) -> Result<Box<dyn Backend>> {
        let clone = self.clone.ok_or_else(|| Error::new("the model is not Clone"))?;
        let (catalog, context) = (Arc::clone(&self.catalog), self.context.clone());
        Ok(Box::new(Self { model: clone(&self.model), catalog, context, ..*self }))
    }
}

#[derive(Clone)]
struct ModelContext {
    host: Host,
    resources: PathBuf,
}

impl<M: UserModel> Context<M> for ModelContext {
    fn logging_on(&self, _: M::LoggingCategory) -> bool {
        self.host.log.is_on(Category::Events)
    }

    fn set_logging(&mut self, _: M::LoggingCategory, on: bool) {
        self.host.log.turn(Category::Events, on);
    }

    fn log(&self, status: Fmi3Status, _: M::LoggingCategory, message: fmt::Arguments) {
        let failed = binding::fmi3Status::from(status) >= binding::fmi3Status_fmi3Discard;
        self.host.log.write(if failed { Category::Errors } else { Category::Events }, message);
    }

    fn early_return_allowed(&self) -> bool {
        self.host.event_handling.early_return
    }

    fn resource_path(&self) -> &PathBuf {
        &self.resources
    }

    fn initialize(&mut self, start_time: f64, stop_time: Option<f64>) {
        (self.host.time, self.host.stop_time) = (start_time, stop_time);
    }

    fn time(&self) -> f64 {
        self.host.time
    }

    fn set_time(&mut self, time: f64) {
        self.host.time = time;
    }

    fn stop_time(&self) -> Option<f64> {
        self.host.stop_time
    }

    fn as_any_mut(&mut self) -> &mut dyn Any {
        self
    }
}
