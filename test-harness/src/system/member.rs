//! One component of a running system, and its ends of the wires.

use std::path::PathBuf;
use std::rc::Rc;

use anyhow::{Context, Result};
use model_description::{Causality, Variability, Variable};

use super::wiring::Wire;
use crate::files::value::Value;
use crate::importer::assembly::in_component;
use crate::importer::catalog::one_element;
use crate::importer::fmu::Fmu;
use crate::importer::instance::Instance;
use crate::importer::link::{Link, Request};
use crate::importer::selection::Selection;
use crate::importer::state::Snapshot;

pub struct Member<'f> {
    pub name: &'f str,
    pub instance: Instance<'f>,
    /// One for each variability, since the standard has other rules for setting each.
    inlets: Vec<Port<'f>>,
    outlet: Option<Port<'f>>,
}

/// An element of one of the member's variables, and the wire that is on it.
pub struct Contact<'f> {
    pub wire: usize,
    pub variable: &'f Variable,
    pub element: usize,
}

struct Port<'f> {
    selection: Selection<'f>,
    /// Each wire, and its place in the selection.
    places: Vec<(usize, usize)>,
    /// Whether the instance has the selection's values.
    is_written: bool,
    /// Whether it has only some elements of an array.
    is_partial: bool,
}

impl<'f> Member<'f> {
    pub fn new(
        name: &'f str,
        fmu: &'f Fmu,
        system: &Rc<Link>,
        copy: Option<&PathBuf>,
    ) -> Result<Self> {
        let request = Request { logging: system.request.logging, ..Request::default() };
        let instance = Instance::requested(fmu, request, copy.map_or(&[], std::slice::from_ref));
        let instance = instance.with_context(|| in_component(name))?;
        instance.link.system.get_or_init(|| (name.into(), system.clone()));
        Ok(Self { name, instance, inlets: Vec::new(), outlet: None })
    }

    /// Does something with the instance, and puts the member's name on any error.
    #[inline]
    pub fn with<T>(&mut self, action: impl FnOnce(&mut Instance<'f>) -> Result<T>) -> Result<T> {
        action(&mut self.instance).with_context(|| in_component(self.name))
    }

    pub fn connect(&mut self, mut inputs: Vec<Contact<'f>>, outputs: &[Contact<'f>]) {
        let port = |contacts: &[Contact<'f>]| {
            let signals = contacts
                .iter()
                .map(|it| one_element(it.variable, it.variable.name.clone(), it.element));
            let selection = self.instance.catalog.selection(signals.collect());
            let places = contacts
                .iter()
                .zip(selection.places())
                .map(|(it, (_, place))| (it.wire, place))
                .collect();
            Port {
                places,
                is_written: false,
                is_partial: !selection.partial_arrays().is_empty(),
                selection,
            }
        };
        inputs.sort_by_key(|it| it.variable.variability() as u8);
        self.inlets = inputs
            .chunk_by(|a, b| a.variable.variability() == b.variable.variability())
            .map(port)
            .collect();
        self.outlet = (!outputs.is_empty()).then(|| port(outputs));
    }

    /// Sets the wired variables whose values have changed.
    #[inline]
    pub fn take<'v>(&mut self, value_of: impl Fn(usize) -> &'v Value) -> Result<()> {
        self.inlets
            .iter_mut()
            .try_for_each(|port| port.write(&mut self.instance, &value_of))
            .with_context(|| in_component(self.name))
    }

    /// The same for parameters alone, which many FMUs want before they initialize.
    pub fn take_parameters(&mut self, values: &[Value]) -> Result<()> {
        let mut ports = self
            .inlets
            .iter_mut()
            .filter(|port| port.selection.wholes[0].0.causality != Causality::Input);
        ports
            .try_for_each(|port| port.write(&mut self.instance, |wire| &values[wire]))
            .with_context(|| in_component(self.name))
    }

    /// Puts its outputs on their wires.
    #[inline]
    pub fn give(&mut self, wires: &[Wire], values: &mut [Value]) -> Result<()> {
        let Some(Port { selection, places, .. }) = &mut self.outlet else { return Ok(()) };
        self.instance.read(selection).with_context(|| in_component(self.name))?;
        places
            .iter()
            .for_each(|&(wire, place)| values[wire] = wires[wire].carry(&selection.values[place]));
        Ok(())
    }

    #[inline]
    pub fn step(&mut self, time: f64, step: f64) -> Result<()> {
        if !self.has_ended() {
            self.instance.time = time;
        }
        self.with(|instance| instance.step(step).map(drop))
    }

    pub fn has_ended(&self) -> bool {
        self.instance.progress().has_ended
    }

    /// Why it can't take a step again, or one of another length.
    pub fn obstacle_to_retries(&self, of_any_length: bool) -> Option<String> {
        let (fmu, name) = (self.instance.fmu(), self.name);
        let interface = fmu.interface().ok()?;
        let is_variable =
            interface.can_handle_variable_communication_step_size || fmu.is_exchanged();
        let rigid = (of_any_length && !is_variable).then(|| format!("{name} can't vary its step"));
        (!interface.can_get_and_set_fmu_state).then(|| format!("{name} can't roll back")).or(rigid)
    }

    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<()> {
        let can_change =
            |port: &&mut Port| port.selection.wholes[0].0.variability() != Variability::Fixed;
        self.inlets.iter_mut().filter(can_change).for_each(|port| port.is_written = false);
        self.with(|instance| instance.restore(snapshot))
    }

    /// Follows a write from outside, which may have covered the wired elements of an array.
    pub fn doubt_arrays(&mut self) {
        self.inlets.iter_mut().for_each(|port| port.is_written &= !port.is_partial);
    }
}

impl<'f> Port<'f> {
    #[inline]
    fn write<'v>(
        &mut self,
        instance: &mut Instance<'f>,
        value_of: impl Fn(usize) -> &'v Value,
    ) -> Result<()> {
        for &(wire, place) in &self.places {
            self.is_written &= self.selection.values[place] == *value_of(wire);
            self.selection.values[place].clone_from(value_of(wire));
        }
        if std::mem::replace(&mut self.is_written, true) {
            return Ok(());
        }
        if self.is_partial {
            instance.recall_arrays(&self.selection)?;
            instance.complete_arrays(&mut self.selection);
        }
        instance.write(&self.selection)
    }
}
