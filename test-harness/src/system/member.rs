//! One component of a running system, and its ends of the wires.

use std::collections::VecDeque;
use std::rc::Rc;

use anyhow::{Context, Result};
use model_description::{Causality, Variability, Variable, VariableType};

use super::wiring::Wire;
use crate::files::value::Value;
use crate::importer::catalog::one_element;
use crate::importer::engine::Ramp;
use crate::importer::fmu::{Fmu, in_component};
use crate::importer::instance::Instance;
use crate::importer::link::Request;
use crate::importer::reporter::Reporter;
use crate::importer::selection::Selection;
use crate::importer::state::Snapshot;

pub struct Member<'f> {
    pub name: &'f str,
    pub instance: Instance<'f>,
    /// Only if it can't vary its step.
    pub clock: Option<Clock>,
    /// What was written from outside and when, while a fixed step was under way.
    pub postponed: VecDeque<(f64, Selection<'f>)>,
    /// One for each variability, since the standard has other rules for setting each.
    inlets: Vec<Port<'f>>,
    outlet: Option<Port<'f>>,
    ramp: Ramp,
}

/// The fixed steps of one component.
#[derive(Clone, Copy)]
pub struct Clock {
    pub start: f64,
    pub step: f64,
}

impl Clock {
    /// The end of the step that starts at about `time`.
    pub fn tick_after(self, time: f64) -> f64 {
        self.start + (((time - self.start) / self.step).round() + 1.0) * self.step
    }

    /// Times this close differ only by rounding.
    pub fn slack(self, time: f64) -> f64 {
        1e-9 * self.step + 8.0 * f64::EPSILON * time.abs()
    }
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
    /// Whether the instance can follow its values along a ramp.
    is_smooth: bool,
}

impl<'f> Member<'f> {
    pub fn new(
        name: &'f str,
        fmu: &'f Fmu,
        system: &Rc<Reporter>,
        library_copy: usize,
    ) -> Result<Self> {
        // Only in Event Mode does a Co-Simulation FMU announce its events.
        let has_events =
            !fmu.is_exchanged() && fmu.can_vary_step() && fmu.interface()?.has_event_mode;
        let request = Request {
            logging: system.logging,
            mutes: false,
            event_mode: has_events,
            early_return: has_events,
            library_copy,
        };
        let instance = Instance::reporting_to(system.for_component(name), fmu, request);
        let instance = instance.with_context(|| in_component(name))?;
        let (postponed, inlets, ramp) = Default::default();
        Ok(Self { name, instance, clock: None, postponed, inlets, outlet: None, ramp })
    }

    /// Does something with the instance, and puts the member's name on any error.
    #[inline]
    pub fn with<T>(&mut self, action: impl FnOnce(&mut Instance<'f>) -> Result<T>) -> Result<T> {
        action(&mut self.instance).with_context(|| in_component(self.name))
    }

    pub fn connect(&mut self, mut inputs: Vec<Contact<'f>>, outputs: &[Contact<'f>]) {
        let is_exchanged = self.instance.fmu().is_exchanged();
        let kind = |it: &Contact| {
            let variability = it.variable.variability();
            let is_smooth = variability == Variability::Continuous
                && it.variable.variable_type == VariableType::Float64;
            (is_smooth && is_exchanged, variability as u8)
        };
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
            let (is_partial, is_smooth) =
                (!selection.partial_arrays().is_empty(), kind(&contacts[0]).0);
            Port { selection, places, is_written: false, is_partial, is_smooth }
        };
        inputs.sort_by_key(kind);
        // Fixed parameters that were written may not be written again.
        let mut fixed = self.inlets.drain(..).find(Port::is_fixed);
        let ports = inputs.chunk_by(|a, b| kind(a) == kind(b)).map(port);
        self.inlets = ports.map(|new| fixed.take_if(|_| new.is_fixed()).unwrap_or(new)).collect();
        self.outlet = (!outputs.is_empty()).then(|| port(outputs));
    }

    pub fn disconnect(&mut self) {
        (self.inlets, self.outlet, self.postponed) = Default::default();
    }

    pub fn input_wires(&self) -> impl Iterator<Item = usize> {
        self.inlets.iter().flat_map(|port| &port.places).map(|it| it.0)
    }

    pub fn drives_a_wire(&self) -> bool {
        self.outlet.is_some()
    }

    /// Sets the wired variables whose values have changed.
    #[inline]
    pub fn take<'v>(&mut self, value_of: impl Fn(usize) -> &'v Value) -> Result<()> {
        self.take_at(|_| true, value_of)
    }

    /// The same for parameters alone, which many FMUs want before they initialize.
    pub fn take_parameters(&mut self, values: &[Value]) -> Result<()> {
        self.take_at(
            |port| port.selection.wholes[0].0.causality != Causality::Input,
            |wire| &values[wire],
        )
    }

    #[inline]
    fn take_at<'v>(
        &mut self,
        is_meant: impl Fn(&Port) -> bool,
        value_of: impl Fn(usize) -> &'v Value,
    ) -> Result<()> {
        let mut ports = self.inlets.iter_mut().filter(|port| is_meant(port));
        ports
            .try_for_each(|port| port.write(&mut self.instance, &value_of))
            .with_context(|| in_component(self.name))
    }

    /// Lets the inputs that can move along a ramp do so, from one set of values to another. The rest take `held`.
    pub fn follow(
        &mut self,
        times: [f64; 2],
        [from, to]: [&[Value]; 2],
        held: &[Value],
    ) -> Result<()> {
        self.take_at(|port| !port.is_smooth, |wire| &held[wire])?;
        let Some(port) = self.inlets.last_mut().filter(|port| port.is_smooth) else {
            return Ok(());
        };
        port.complete(&mut self.instance).with_context(|| in_component(self.name))?;
        let (ramp, number) = (&mut self.ramp, |value: &Value| value.number().unwrap_or(f64::NAN));
        (ramp.times, port.is_written) = (times, false);
        ramp.references.clone_from(&port.selection.batches[0].references);
        ramp.values.clear();
        ramp.values.extend(port.selection.values.iter().map(|it| [number(it); 2]));
        port.places
            .iter()
            .for_each(|&(wire, place)| ramp.values[place] = [from, to].map(|it| number(&it[wire])));
        self.instance.follow(ramp).map(drop).with_context(|| in_component(self.name))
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

    /// `length` is that of the step, but for rounding.
    #[inline]
    pub fn step(&mut self, length: f64, end: f64) -> Result<()> {
        if !self.has_ended() && self.with(|instance| instance.step(length))? {
            self.instance.time = end;
        }
        Ok(())
    }

    /// Passes on what was written from outside until its step began.
    pub fn write_postponed(&mut self, until: f64) -> Result<()> {
        while let Some((_, selection)) = self.postponed.pop_front_if(|it| it.0 <= until) {
            self.with(|instance| instance.write(&selection))?;
            self.doubt_arrays();
        }
        Ok(())
    }

    /// When its outputs may next jump, as far as it has said.
    pub fn next_event(&self) -> Option<f64> {
        match self.clock {
            _ if self.has_ended() => None,
            Some(clock) => Some(clock.tick_after(self.instance.time())),
            None => self.instance.progress().next_event,
        }
    }

    pub fn has_ended(&self) -> bool {
        self.instance.progress().has_ended
    }

    pub fn can_roll_back(&self) -> bool {
        self.instance.fmu().interface().is_ok_and(|it| it.can_get_and_set_fmu_state)
    }

    /// Whether its outputs can be read straight after its inputs are set, with no step between.
    pub fn answers_at_once(&self) -> bool {
        self.instance.fmu().is_exchanged()
    }

    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<()> {
        self.inlets.iter_mut().for_each(|port| port.is_written &= port.is_fixed());
        self.with(|instance| instance.restore(snapshot))
    }

    /// Follows a write from outside, which may have covered the wired elements of an array.
    pub fn doubt_arrays(&mut self) {
        self.inlets.iter_mut().for_each(|port| port.is_written &= !port.is_partial);
    }
}

impl<'f> Port<'f> {
    fn is_fixed(&self) -> bool {
        self.selection.wholes[0].0.variability() == Variability::Fixed
    }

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
        self.complete(instance)?;
        instance.write(&self.selection)
    }

    /// Fills in the elements that no wire is on.
    fn complete(&mut self, instance: &mut Instance<'f>) -> Result<()> {
        if self.is_partial {
            instance.recall_arrays(&self.selection)?;
            instance.complete_arrays(&mut self.selection);
        }
        Ok(())
    }
}
