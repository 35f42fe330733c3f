//! A system, and the master that runs it behind the calls of one FMU.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use model_description::Variable;

use super::control::Control;
use super::coupling::{Coupling, Hold};
use super::description::Origin;
use super::layout::Layout;
use super::member::{Contact, Member};
use super::order::Order;
use super::routes::Routes;
use super::wiring::{Pin, Wire};
use crate::files::value::Value;
use crate::importer::Given;
use crate::importer::assembly::{Assembly, Master};
use crate::importer::catalog::is_settable;
use crate::importer::copies::Copies;
use crate::importer::fmu::Fmu;
use crate::importer::instance::Experiment;
use crate::importer::link::Link;
use crate::importer::selection::Selection;
use crate::importer::stepping::Arrival;

/// The values of variables, by their value references in the whole.
pub type Held = BTreeMap<usize, Vec<Value>>;

pub struct System {
    pub layout: Layout,
    pub origins: Vec<Origin>,
    pub lengths: Vec<usize>,
    /// Of every connector, and of every variable that is bound.
    pub starts: Held,
    /// In the order of their targets.
    pub wires: Vec<Wire>,
    pub first_values: Vec<Value>,
    pub order: Order,
    /// `None` if no component drives another.
    pub usual_step: Option<f64>,
    pub notes: Vec<String>,
}

struct SystemMaster<'f> {
    system: &'f System,
    link: Rc<Link>,
    coupling: Coupling<'f>,
    control: Option<Control<'f>>,
    routes: Routes<'f>,
    /// The values of time and the connectors. Those of driven connectors are on their wires.
    held: Held,
    experiment: Experiment,
    time: f64,
    /// The shortest default step of the components, until a far longer one has had its warning.
    usual_step: Option<f64>,
    /// `None` outside Initialization Mode.
    is_settled: Option<bool>,
    /// After the members, which have them loaded.
    _copies: Vec<Copies>,
}

impl Assembly for System {
    fn components(&self) -> Vec<(&str, &Fmu)> {
        self.layout.components.iter().map(|(name, fmu)| (name.as_str(), &**fmu)).collect()
    }

    fn notes(&self) -> &[String] {
        &self.notes
    }

    fn sources(&self) -> &[PathBuf] {
        &self.layout.sources.paths
    }

    fn instantiate(&self, link: Rc<Link>, copies: &[PathBuf]) -> Result<Box<dyn Master + '_>> {
        let (mut members, mut own_copies, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
        for (index, (name, fmu)) in self.layout.components.iter().enumerate() {
            // Instances of one library may share variables, so each further one gets a copy.
            let is_repeated = copies.is_empty() && !seen.insert(Arc::as_ptr(fmu));
            let own = is_repeated.then(|| Copies::of(&fmu.library_paths()?)).transpose()?;
            members.push(Member::new(
                name,
                fmu,
                &link,
                own.as_ref().map_or(copies.get(index), |it| it.paths.first()),
            )?);
            own_copies.extend(own);
        }
        let mut master = SystemMaster {
            system: self,
            link,
            coupling: Coupling::new(members, &self.wires, &self.order, &self.first_values),
            control: None,
            routes: Routes::default(),
            held: BTreeMap::new(),
            experiment: Experiment::default(),
            time: 0.0,
            usual_step: self.usual_step,
            is_settled: None,
            _copies: own_copies,
        };
        master.bind()?;
        Ok(Box::new(master))
    }
}

impl System {
    /// The component that has a variable, and the variable as that knows it.
    fn find(&self, reference: usize) -> Option<(usize, &Variable)> {
        let Origin::Component(component, position) = self.origins[reference] else { return None };
        Some((
            component,
            &self.layout.components[component].1.description().model_variables[position],
        ))
    }

    fn wire_into(&self, reference: usize, element: usize) -> Option<usize> {
        self.wires.binary_search_by_key(&Pin { reference, element }, |wire| wire.to).ok()
    }
}

impl<'f> SystemMaster<'f> {
    fn bind(&mut self) -> Result<()> {
        let mut assignments = vec![Vec::new(); self.coupling.members.len()];
        for (&reference, values) in &self.system.starts {
            match self.system.find(reference) {
                Some((member, variable)) => {
                    assignments[member].push((variable.name.as_str(), Given::Values(values)))
                }
                None => drop(self.held.insert(reference, values.clone())),
            }
        }
        self.coupling
            .members
            .iter_mut()
            .zip(assignments)
            .try_for_each(|(member, all)| member.with(|it| it.assign(&all)))
    }

    fn connect_members(&mut self) -> Result<()> {
        let mut contacts: Vec<[Vec<_>; 2]> =
            self.coupling.members.iter().map(|_| Default::default()).collect();
        for (index, wire) in self.system.wires.iter().enumerate() {
            for (side, Pin { reference, element }) in [wire.from, wire.to].into_iter().enumerate() {
                let Some((member, variable)) = self.system.find(reference) else { continue };
                let length = self.coupling.members[member].instance.catalog.len_of(variable);
                ensure!(
                    length == self.system.lengths[reference],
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

    fn settle(&mut self) -> Result<()> {
        if self.is_settled == Some(false) {
            self.coupling.settle()?;
            self.is_settled = Some(true);
        }
        Ok(())
    }

    fn refuse_driven(&self, selection: &Selection) -> Result<()> {
        for (variable, _) in selection.wholes.iter().filter(|it| !is_settable(it.0)) {
            if let Some(wire) = self.system.wire_into(variable.value_reference as usize, 0) {
                bail!("{} is driven by {}", variable.name, self.system.wires[wire].names[0]);
            }
        }
        Ok(())
    }

    fn start_control(&mut self) {
        let Some(tolerance) = self.experiment.tolerance.filter(|_| !self.system.wires.is_empty())
        else {
            return;
        };
        match self.coupling.members.iter().find_map(|member| member.obstacle_to_retries(true)) {
            Some(obstacle) => self
                .link
                .warn(format!("the tolerance has no effect on the coupling error, as {obstacle}")),
            None => self.control = Some(Control::new(&self.coupling, tolerance, self.experiment)),
        }
    }
}

impl Master for SystemMaster<'_> {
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
        self.connect_members()?;
        (self.experiment, self.time, self.is_settled) =
            (experiment, experiment.start_time, Some(false));
        self.coupling.members.iter_mut().try_for_each(|member| {
            member.take_parameters(&self.coupling.after)?;
            let usual =
                member.instance.fmu().description().default_experiment.and_then(|it| it.tolerance);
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
        self.coupling.judge_loops(&self.link)?;
        self.is_settled = None;
        let Coupling { members, wires, before, after, .. } = &mut self.coupling;
        for member in members {
            member.with(|it| it.exit_initialization())?;
            member.give(wires, after)?;
        }
        before.clone_from_slice(after);
        self.start_control();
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
                *value = match self.system.wire_into(*reference, element) {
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
        let route = self.routes.of(selection, &self.system.origins, &self.coupling.members);
        for leg in &mut route.legs {
            leg.places.iter().for_each(|&(outer, inner)| {
                leg.selection.values[inner].clone_from(&selection.values[outer])
            });
            self.coupling.members[leg.member].with(|it| it.write_when_allowed(&leg.selection))?;
            self.coupling.members[leg.member].doubt_arrays();
        }
        for (reference, span) in &route.own {
            let values = &selection.values[span.clone()];
            self.held.insert(*reference, values.into());
            for (index, wire) in
                self.system.wires.iter().enumerate().filter(|it| it.1.from.reference == *reference)
            {
                self.coupling.after[index] = wire.carry(&values[wire.from.element]);
                self.coupling.before[index] = self.coupling.after[index].clone();
            }
        }
        Ok(())
    }

    fn step(&mut self, time: f64, step: f64) -> Result<Arrival> {
        let end = time + step;
        if let Some(usual) =
            self.usual_step.take_if(|usual| step > 1.5 * *usual && self.control.is_none())
        {
            self.link.warn(format!(
                "the components exchange values only every {step} s, though one's default step is {usual} s; \
                 a shorter output interval or a tolerance limits the coupling error"
            ));
        }
        self.time = match &mut self.control {
            Some(control) => control.advance(&mut self.coupling, time, end, &self.link)?,
            None => self.coupling.advance(time, step, Hold::Whole).map(|()| end)?,
        };
        let Some(ended) = self.coupling.members.iter().find(|member| member.has_ended()) else {
            return Ok(Arrival::default());
        };
        self.link.warn(format!(
            "the component {} ended the run at t = {}",
            ended.name,
            ended.instance.time()
        ));
        Ok(Arrival {
            early_at: Some(self.time).filter(|&it| it < end),
            event_waits: false,
            terminates: true,
        })
    }

    fn terminate(&mut self) -> Result<()> {
        self.coupling.members.iter_mut().try_for_each(|member| member.with(|it| it.terminate()))
    }

    fn reset(&mut self) -> Result<()> {
        let mut members = std::mem::take(&mut self.coupling.members);
        let outcome = members.iter_mut().try_for_each(|member| member.with(|it| it.reset()));
        let System { wires, order, first_values, .. } = self.system;
        self.coupling = Coupling::new(members, wires, order, first_values);
        (self.control, self.routes, self.time, self.is_settled) =
            (None, Routes::default(), 0.0, None);
        outcome.and_then(|()| self.bind())
    }
}
