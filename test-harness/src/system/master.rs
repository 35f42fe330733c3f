//! Runs a system behind the calls of one FMU.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};

use super::assembled::System;
use super::coupling::Coupling;
use super::description::Origin;
use super::member::{Clock, Contact, Member};
use super::routes::Routes;
use super::start_values::Held;
use super::stepper::{Settings, Stepper};
use super::terminals::Pin;
use super::wiring::Wire;
use crate::files::value::Value;
use crate::importer::assignment::Given;
use crate::importer::catalog::is_settable;
use crate::importer::engine::{
    Arrival, COUPLING_TOLERANCE, DEFAULT_STEPS, Engine, EventMode, Experiment, Ramp, Step,
};
use crate::importer::link::Link;
use crate::importer::reporter::Reporter;
use crate::importer::selection::Selection;

pub struct Master<'f> {
    system: &'f System,
    coupling: Coupling<'f>,
    reporter: Rc<Reporter>,
    /// `None` until the system runs.
    stepper: Option<Stepper<'f>>,
    routes: Routes<'f>,
    /// The values of time and the connectors. Those of driven connectors are on their wires.
    held: Held,
    /// The wires that each variable feeds from outside.
    outside: HashMap<usize, Vec<usize>>,
    experiment: Experiment,
    time: f64,
    /// `None` outside Initialization Mode.
    is_settled: Option<bool>,
}

impl<'f> Master<'f> {
    pub fn new(system: &'f System, reporter: Rc<Reporter>, own_copy: usize) -> Result<Self> {
        let (mut members, mut uses) = (Vec::new(), HashMap::new());
        for (name, fmu) in &system.layout.components {
            // Instances of one library may share variables, so each further one gets a copy.
            let copy = uses
                .entry(Arc::as_ptr(fmu))
                .and_modify(|it| *it += 1)
                .or_insert(own_copy * system.layout.components.len());
            members.push(Member::new(name, fmu, &reporter, *copy)?);
        }
        Self::of_members(system, members, reporter)
    }

    fn of_members(
        system: &'f System,
        mut members: Vec<Member<'f>>,
        reporter: Rc<Reporter>,
    ) -> Result<Self> {
        let (mut assignments, mut held) = (vec![Vec::new(); members.len()], BTreeMap::new());
        for (&reference, values) in &system.starts {
            match system.find(reference) {
                Some((member, variable)) => {
                    assignments[member].push((variable.name.as_str(), Given::Values(values)))
                }
                None => drop(held.insert(reference, values.clone())),
            }
        }
        members
            .iter_mut()
            .zip(assignments)
            .try_for_each(|(member, all)| member.with(|it| it.assign(&all)))?;
        let mut outside = HashMap::<_, Vec<_>>::new();
        for (index, wire) in
            system.wires.iter().enumerate().filter(|it| system.find(it.1.from.reference).is_none())
        {
            outside.entry(wire.from.reference).or_default().push(index);
        }
        Ok(Self {
            system,
            coupling: Coupling::new(members, &system.wires, &system.order, &system.first_values),
            reporter,
            stepper: None,
            routes: Routes::default(),
            held,
            outside,
            experiment: Experiment::default(),
            time: 0.0,
            is_settled: None,
        })
    }

    fn connect_members(&mut self) -> Result<()> {
        let mut contacts: Vec<[Vec<_>; 2]> =
            self.coupling.members.iter().map(|_| Default::default()).collect();
        for (index, wire) in self.coupling.wires.iter().enumerate() {
            // A wire from a pin to itself brings an input's ramp from outside.
            let is_ramp = wire.from == wire.to;
            for (side, Pin { reference, element }) in
                [wire.from, wire.to].into_iter().enumerate().skip(is_ramp.into())
            {
                let Some((member, variable)) = self.system.find(reference) else { continue };
                ensure!(
                    is_ramp || self.length_of(reference) == self.system.lengths[reference],
                    "{} is connected, so its array can't change its size",
                    wire.names[side]
                );
                contacts[member][side].push(Contact { wire: index, variable, element });
            }
        }
        for (member, [outputs, inputs]) in self.coupling.members.iter_mut().zip(contacts) {
            member.connect(inputs, &outputs);
        }
        Ok(())
    }

    fn length_of(&self, reference: usize) -> usize {
        match self.system.find(reference) {
            Some((member, variable)) => {
                self.coupling.members[member].instance.catalog.len_of(variable)
            }
            None => self.system.lengths[reference],
        }
    }

    /// Gives a member's input wires from outside, on the elements that no other wire drives.
    fn wire_from_outside(&mut self, reference: usize, ramp: &Ramp, first_place: usize) {
        let (mut wires, length) = (Vec::new(), self.length_of(reference));
        if let Some((member, variable)) = self.system.find(reference) {
            let name = format!("{}.{}", self.coupling.members[member].name, variable.name);
            for pin in (0..length)
                .map(|element| Pin { reference, element })
                .filter(|&it| self.system.wire_into(it).is_none())
            {
                wires.push(self.coupling.wires.len());
                let wire = Wire {
                    from: pin,
                    to: pin,
                    names: ["the input".into(), name.clone()],
                    steps: Vec::new(),
                    kind: variable.variable_type,
                    range: [f64::NEG_INFINITY, f64::INFINITY],
                    is_continuous: true,
                };
                self.coupling.add_wire(
                    wire,
                    &Value::Float(ramp.value(first_place + pin.element, self.time)),
                );
            }
        }
        self.outside.insert(reference, wires);
    }

    fn settle(&mut self) -> Result<()> {
        if self.is_settled == Some(false) {
            self.coupling.settle()?;
            self.is_settled = Some(true);
        }
        Ok(())
    }

    fn refuse_driven(&self, selection: &Selection) -> Result<()> {
        for (variable, _) in selection.wholes.iter().filter(|it| !is_settable(it.0)) {
            if let Some(wire) = self
                .system
                .wire_into(Pin { reference: variable.value_reference as usize, element: 0 })
            {
                bail!("{} is driven by {}", variable.name, self.system.wires[wire].names[0]);
            }
        }
        Ok(())
    }

    fn span(&self) -> f64 {
        self.experiment.span(self.system.usual)
    }

    /// The user's fixed step, or else the one in the system's file. A tolerance overrides that.
    fn fixed_step(&self) -> Option<f64> {
        self.experiment.step_size.or(self
            .system
            .layout
            .step_size
            .filter(|_| self.experiment.tolerance.is_none()))
    }

    fn settings(&self) -> Settings {
        let varies = |pin: Pin| {
            self.system
                .find(pin.reference)
                .is_some_and(|it| self.coupling.members[it.0].clock.is_none())
        };
        let default_steps = self
            .coupling
            .members
            .iter()
            .filter(|it| it.clock.is_none())
            .filter_map(|it| it.instance.fmu().default_step());
        Settings {
            span: self.span(),
            tolerance: self.experiment.tolerance.unwrap_or(COUPLING_TOLERANCE),
            default_step: default_steps.chain(self.system.layout.step_size).reduce(f64::min),
            fixed: self.fixed_step().map(|step| Clock { start: self.experiment.start_time, step }),
            is_coupled: self.system.wires.iter().any(|wire| varies(wire.from) && varies(wire.to)),
        }
    }
}

impl Engine for Master<'_> {
    fn link(&self) -> Option<&Link> {
        None
    }

    fn event_mode(&self) -> EventMode {
        EventMode::Absent
    }

    fn configure(&mut self, sizes: &[Selection]) -> Result<()> {
        let mut assignments = vec![Vec::new(); self.coupling.members.len()];
        for selection in sizes {
            for (variable, span) in &selection.wholes {
                let Some((member, own)) = self.system.find(variable.value_reference as usize)
                else {
                    continue;
                };
                assignments[member]
                    .push((own.name.as_str(), Given::Values(&selection.values[span.clone()])));
            }
        }
        self.routes = Routes::default();
        self.coupling
            .members
            .iter_mut()
            .zip(assignments)
            .try_for_each(|(member, all)| member.with(|it| it.configure(&all)))
    }

    fn enter_initialization(&mut self, experiment: Experiment) -> Result<()> {
        ensure!(experiment.tolerance.is_none_or(|it| it > 0.0), "the tolerance must be above 0");
        ensure!(experiment.step_size.is_none_or(|it| it > 0.0), "the step size must be above 0");
        self.connect_members()?;
        (self.experiment, self.time, self.is_settled) =
            (experiment, experiment.start_time, Some(false));
        let usual_step = self
            .fixed_step()
            .or(self.system.usual.step_size)
            .unwrap_or(self.span() / DEFAULT_STEPS);
        self.coupling.members.iter_mut().try_for_each(|member| {
            let fmu = member.instance.fmu();
            let own_step = match fmu.can_vary_step() {
                true => fmu
                    .interface()?
                    .fixed_internal_step_size
                    .filter(|&it| it > 0.0 && experiment.step_size.is_none()),
                false => fmu.default_step().or(Some(usual_step)),
            };
            member.clock = own_step.map(|step| Clock { start: experiment.start_time, step });
            member.take_parameters(&self.coupling.after)?;
            let usual = fmu.description().default_experiment.and_then(|it| it.tolerance);
            member.with(|it| {
                it.enter_initialization(Experiment {
                    tolerance: experiment.tolerance.or(usual),
                    ..experiment
                })
            })
        })
    }

    fn exit_initialization(&mut self) -> Result<()> {
        self.settle()?;
        self.coupling.judge_stages(self.fixed_step().is_none(), &self.reporter)?;
        self.is_settled = None;
        let Coupling { members, wires, before, after, .. } = &mut self.coupling;
        for member in members {
            member.with(|it| it.exit_initialization())?;
            member.give(wires, after)?;
        }
        let has_jumped = before != after;
        before.clone_from_slice(after);
        let settings = self.settings();
        let stepper = self.stepper.insert(Stepper::new(&mut self.coupling, settings)?);
        if has_jumped {
            stepper.expect_jump(&self.coupling);
        }
        Ok(())
    }

    fn read(&mut self, selection: &mut Selection) -> Result<()> {
        self.settle()?;
        let route = self.routes.of(selection, &self.system.origins, &self.coupling.members);
        for leg in &mut route.legs {
            self.coupling.members[leg.member].with(|it| it.read(&mut leg.selection))?;
            leg.places.iter().for_each(|&(outer, inner)| {
                selection.values[outer].clone_from(&leg.selection.values[inner])
            });
        }
        for (reference, span) in &route.own {
            for (element, value) in selection.values[span.clone()].iter_mut().enumerate() {
                *value = match self.system.wire_into(Pin { reference: *reference, element }) {
                    Some(wire) => self.coupling.after[wire].clone(),
                    None if self.system.origins[*reference] == Origin::Time => {
                        Value::Float(self.time)
                    }
                    None => self.held[reference][element].clone(),
                };
            }
        }
        Ok(())
    }

    fn write(&mut self, selection: &Selection) -> Result<()> {
        self.refuse_driven(selection)?;
        self.is_settled = self.is_settled.map(|_| false);
        self.coupling.ramped.clear();
        let route = self.routes.of(selection, &self.system.origins, &self.coupling.members);
        for leg in &mut route.legs {
            leg.places.iter().for_each(|&(outer, inner)| {
                leg.selection.values[inner].clone_from(&selection.values[outer])
            });
            let member = &mut self.coupling.members[leg.member];
            if member.clock.is_some() && self.stepper.is_some() {
                member.postponed.push_back((self.time, leg.selection.clone()));
            } else {
                member.with(|it| it.write_when_allowed(&leg.selection))?;
                member.doubt_arrays();
            }
        }
        for (variable, span) in &selection.wholes {
            let (reference, values) =
                (variable.value_reference as usize, &selection.values[span.clone()]);
            self.held.entry(reference).and_modify(|held| values.clone_into(held));
            for &wire in self.outside.get(&reference).into_iter().flatten() {
                self.coupling.set(wire, &values[self.coupling.wires[wire].from.element]);
            }
        }
        self.stepper.iter_mut().for_each(|stepper| stepper.expect_jump(&self.coupling));
        Ok(())
    }

    fn follow(&mut self, ramp: &Ramp) -> Result<bool> {
        let (wires_before, mut first_place, mut has_jumped) = (self.coupling.wires.len(), 0, false);
        self.coupling.ramp.clone_from(ramp);
        self.coupling.ramped.clear();
        for reference in ramp.references.iter().map(|&it| it as usize) {
            if !self.outside.contains_key(&reference) {
                self.wire_from_outside(reference, ramp, first_place);
            }
            for &wire in &self.outside[&reference] {
                let (place, before) = (
                    first_place + self.coupling.wires[wire].from.element,
                    self.coupling.before[wire].clone(),
                );
                self.coupling.set(wire, &Value::Float(ramp.value(place, self.time)));
                has_jumped |= before != self.coupling.before[wire];
                self.coupling.ramped.push((wire, place));
            }
            first_place += self.length_of(reference);
        }
        if self.coupling.wires.len() > wires_before {
            self.connect_members()?;
        }
        self.stepper
            .iter_mut()
            .filter(|_| has_jumped)
            .for_each(|stepper| stepper.expect_jump(&self.coupling));
        Ok(true)
    }

    fn step(&mut self, step: Step) -> Result<Arrival> {
        let Some(stepper) = &mut self.stepper else { bail!("the system is not running") };
        self.time = stepper.advance(&mut self.coupling, step)?;
        let Coupling { ramp, ramped, members, .. } = &self.coupling;
        let mut values = ramp.at(self.time);
        for reference in
            ramp.references.iter().map(|&it| it as usize).filter(|_| !ramped.is_empty())
        {
            let own: Vec<_> =
                values.by_ref().take(self.length_of(reference)).map(Value::Float).collect();
            self.held.entry(reference).and_modify(|held| *held = own);
        }
        let Some(ended) = members.iter().find(|member| member.has_ended()) else {
            return Ok(Arrival::default());
        };
        self.reporter.warn(format!(
            "the component {} ended the run at t = {}",
            ended.name,
            ended.instance.time()
        ));
        Ok(Arrival {
            early_at: Some(self.time).filter(|&it| it < step.to),
            event_waits: false,
            terminates: true,
        })
    }

    fn terminate(&mut self) -> Result<()> {
        self.coupling.members.iter_mut().try_for_each(|member| member.with(|it| it.terminate()))?;
        self.stepper.iter().try_for_each(|stepper| stepper.report(&self.coupling, &self.reporter))
    }

    fn reset(&mut self) -> Result<()> {
        self.coupling.members.iter_mut().try_for_each(|member| member.with(|it| it.reset()))?;
        let mut members = std::mem::take(&mut self.coupling.members);
        members.iter_mut().for_each(Member::disconnect);
        Self::of_members(self.system, members, self.reporter.clone()).map(|fresh| *self = fresh)
    }
}
