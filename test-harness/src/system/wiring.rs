//! From connections to wires. A wire takes one value from where it arises to one place that needs
//! it, through any connectors of systems on the way.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use model_description::{Causality, Unit, Variability, Variable, VariableType};

use super::description::Origin;
use super::layout::{Connection, Layout};
use super::ssp::{Transformation, unit_in};
use crate::files::value::Value;
use crate::importer::catalog::{Catalog, unknown_name};
use crate::importer::selection::Signal;

/// One element of a variable of the whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Pin {
    pub reference: usize,
    pub element: usize,
}

#[derive(Clone)]
pub struct Wire {
    pub from: Pin,
    pub to: Pin,
    /// The names of the two.
    pub names: [String; 2],
    pub steps: Vec<Transformation>,
    /// The target's type and range.
    pub kind: VariableType,
    pub range: [f64; 2],
    pub is_continuous: bool,
}

impl Wire {
    pub fn carry(&self, value: &Value) -> Value {
        Transformation::apply(&self.steps, value, self.kind)
    }
}

/// The variables of a whole system, before any is known to be driven.
pub struct Board<'a> {
    pub layout: &'a Layout,
    pub origins: &'a [Origin],
    pub catalog: Catalog<'a>,
}

/// A value that a connection or a binding names.
pub struct Terminal<'a> {
    pub pin: Pin,
    pub name: String,
    pub variable: &'a Variable,
}

impl<'a> Board<'a> {
    /// The elements of a variable, of an array in either layout, or just the one that is named.
    pub fn terminals(&self, name: &str) -> Vec<Terminal<'a>> {
        let is_pattern = name.contains(['*', '?']) && self.catalog.fmu.variable(name).is_none();
        let signals = if is_pattern { Vec::new() } else { self.catalog.find(name) };
        let terminals = |Signal { variable, elements, span, .. }: Signal<'a>| {
            let reference = variable.value_reference as usize;
            elements.into_iter().zip(span).map(move |(name, element)| Terminal {
                pin: Pin { reference, element },
                name,
                variable,
            })
        };
        signals.into_iter().flat_map(terminals).collect()
    }

    /// The unit of the values in a variable, and then the one that its connector declares.
    pub fn units(&self, connector: &str, terminal: &Terminal) -> [Option<Unit>; 2] {
        let own = match self.origins[terminal.pin.reference] {
            Origin::Component(component, position) => {
                let fmu = &self.layout.components[component].1;
                unit_in(fmu, &fmu.description().model_variables[position])
            }
            _ => None,
        };
        let units = &self.layout.units;
        let declared = units.get(connector).or_else(|| units.get(&terminal.variable.name)).cloned();
        // A connector that repeats the variable's unit means the FMU's definition of it.
        let declared = declared.filter(|it| own.as_ref().is_none_or(|own| own.name != it.name));
        [own.clone().or(declared.clone()), declared.or(own)]
    }

    pub fn wires(&self) -> Result<Vec<Wire>> {
        let mut feeds = BTreeMap::<Pin, Wire>::new();
        for connection in &self.layout.connections {
            let mut add = || {
                for wire in self.wires_of(connection)? {
                    if let Some(other) = feeds.get(&wire.to) {
                        bail!(
                            "{} is driven by both {} and {}",
                            wire.names[1],
                            other.names[0],
                            wire.names[0]
                        );
                    }
                    feeds.insert(wire.to, wire);
                }
                Ok(())
            };
            add()
                .with_context(|| connection.element.place())
                .with_context(|| connection.file.clone())?;
        }
        feeds.values().map(|wire| self.traced(wire, &feeds)).collect()
    }

    /// Follows a wire back through connectors and parameters that are themselves driven.
    fn traced(&self, wire: &Wire, feeds: &BTreeMap<Pin, Wire>) -> Result<Wire> {
        let mut wire = wire.clone();
        for _ in 0..=feeds.len() {
            let Some(before) = feeds.get(&wire.from) else { return Ok(wire) };
            (wire.from, wire.names[0]) = (before.from, before.names[0].clone());
            wire.is_continuous &= before.is_continuous;
            wire.steps.splice(..0, before.steps.iter().cloned());
        }
        bail!("the connections to {} go round in a circle, and have no source", wire.names[1])
    }

    fn wires_of(&self, connection: &Connection) -> Result<Vec<Wire>> {
        let end = |(name, is_inside): &'_ (String, bool)| {
            let terminals = self.terminals(name);
            let first = terminals.first().ok_or_else(|| {
                unknown_name(name, self.catalog.fmu.description().model_variables.iter())
            })?;
            anyhow::Ok((self.takes_a_value(first, *is_inside), name.clone(), terminals))
        };
        let mut ends = [end(&connection.ends[0])?, end(&connection.ends[1])?];
        // Start and end say nothing of the direction.
        if ends[0].0 == Some(true) || ends[1].0 == Some(false) {
            ends.reverse();
        }
        let [(takes, source, sources), (gives, target, targets)] = ends;
        ensure!(
            takes != Some(true),
            "{target} and {source} both take a value, so they can't be connected"
        );
        ensure!(
            gives != Some(false),
            "{target} and {source} both give a value, so they can't be connected"
        );
        ensure!(
            sources.len() == targets.len(),
            "{source} has {} values, but {target} has {}",
            sources.len(),
            targets.len()
        );
        let wire = |(from, to): (Terminal, Terminal)| {
            let steps = self.steps(connection, [(&source, &from), (&target, &to)]);
            let steps = steps.with_context(|| format!("can't connect {source} to {target}"))?;
            let (kind, range) = (to.variable.variable_type, self.catalog.range_of(to.variable));
            let is_continuous =
                [&from, &to].iter().all(|it| it.variable.variability() == Variability::Continuous)
                    && kind.is_float();
            Ok(Wire {
                from: from.pin,
                to: to.pin,
                names: [from.name, to.name],
                steps,
                kind,
                range,
                is_continuous,
            })
        };
        sources.into_iter().zip(targets).map(wire).collect()
    }

    /// `None` for a connector that may do either.
    fn takes_a_value(&self, terminal: &Terminal, is_inside: bool) -> Option<bool> {
        use Causality::{Input, Local, Parameter, StructuralParameter};
        let causality = terminal.variable.causality;
        let is_open =
            self.origins[terminal.pin.reference] == Origin::Connector && causality == Local;
        (!is_open)
            .then_some(matches!(causality, Input | Parameter | StructuralParameter) != is_inside)
    }

    fn steps(
        &self,
        connection: &Connection,
        [from, to]: [(&str, &Terminal); 2],
    ) -> Result<Vec<Transformation>> {
        let (source, target) = (from.1.variable, to.1.variable);
        check_types(source, target)?;
        let description = self.catalog.fmu.description();
        let own = Transformation::within(
            &connection.element,
            [(source, description), (target, description)],
        )?;
        if connection.element.is_true("suppressUnitConversion") || !target.variable_type.is_float()
        {
            return Ok(own.into_iter().collect());
        }
        let ([first, second], [last, third]) = (self.units(from.0, from.1), self.units(to.0, to.1));
        let convert = |from: &Option<Unit>, to: &Option<Unit>| {
            Transformation::of_units(from.as_ref(), to.as_ref())
        };
        Ok([convert(&first, &second)?, convert(&second, &third)?, own, convert(&third, &last)?]
            .into_iter()
            .flatten()
            .collect())
    }
}

pub fn check_types(source: &Variable, target: &Variable) -> Result<()> {
    let family = |variable: &Variable| match variable.variable_type {
        kind if kind.is_float() => VariableType::Float64,
        kind @ (VariableType::Boolean
        | VariableType::String
        | VariableType::Binary
        | VariableType::Clock) => kind,
        _ => VariableType::Int64,
    };
    ensure!(
        family(source) == family(target),
        "one is {} and the other {}",
        source.variable_type,
        target.variable_type
    );
    ensure!(
        target.causality != Causality::StructuralParameter,
        "a connection to a structural parameter is not supported"
    );
    Ok(())
}
