//! From connections to wires. A wire takes one value from where it arises to one place that needs
//! it, through any connectors of systems on the way.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Context, Result, bail, ensure};
use model_description::{Causality, Unit, Variability, Variable, VariableType};

use super::layout::{Connection, End};
use super::ssp::Transformation;
use super::terminals::{Pin, Terminal, Terminals};
use crate::files::value::Value;
use crate::importer::catalog::unknown_name;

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

/// What one connection does for one value.
struct Hop<'a> {
    connection: &'a Connection,
    from: Terminal<'a>,
    to: Terminal<'a>,
}

/// What a connector's value means. One that declares no unit takes this on from what it is connected to.
#[derive(Clone, Default, PartialEq)]
pub struct Meaning {
    pub unit: Option<Unit>,
    pub is_difference: bool,
}

pub struct Wiring<'a> {
    terminals: &'a Terminals<'a>,
    /// By target.
    hops: BTreeMap<Pin, Hop<'a>>,
    /// For each connector that nothing drives, what its value means to all that it feeds.
    roots: HashMap<Pin, Meaning>,
}

impl<'a> Wiring<'a> {
    pub fn new(terminals: &'a Terminals<'a>) -> Result<Self> {
        let mut wiring = Self { terminals, hops: BTreeMap::new(), roots: HashMap::new() };
        for connection in &terminals.layout.connections {
            in_connection(connection, wiring.add(connection))?;
        }
        wiring.roots = wiring.meanings_of_roots()?;
        Ok(wiring)
    }

    fn add(&mut self, connection: &'a Connection) -> Result<()> {
        let end = |End { owner, name, is_inside }: &'a End| {
            let found = self.terminals.named(name, |it| it == owner).pop();
            let found = found.ok_or_else(|| {
                unknown_name(name, self.terminals.whole.description.model_variables.iter())
            })?;
            anyhow::Ok((self.takes_a_value(&found[0], *is_inside), name, found))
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
        for (from, to) in sources.into_iter().zip(targets) {
            if let Some(other) = self.hops.get(&to.pin) {
                bail!("{} is driven by both {} and {}", to.name, other.from.name, from.name);
            }
            self.hops.insert(to.pin, Hop { connection, from, to });
        }
        Ok(())
    }

    /// `None` for a connector that may do either.
    fn takes_a_value(&self, terminal: &Terminal, is_inside: bool) -> Option<bool> {
        use Causality::{Input, Local, Parameter, StructuralParameter};
        let causality = terminal.variable.causality;
        let is_open = self.terminals.is_connector(terminal.pin) && causality == Local;
        (!is_open)
            .then_some(matches!(causality, Input | Parameter | StructuralParameter) != is_inside)
    }

    /// The hops that lead to a pin, from where the value arises.
    fn way_to(&self, mut pin: Pin) -> Result<Vec<&Hop<'a>>> {
        let mut way = Vec::<&Hop>::new();
        while let Some(hop) = self.hops.get(&pin) {
            ensure!(
                way.len() < self.hops.len(),
                "the connections to {} go round in a circle, and have no source",
                way[0].to.name
            );
            way.push(hop);
            pin = hop.from.pin;
        }
        way.reverse();
        Ok(way)
    }

    fn meanings_of_roots(&self) -> Result<HashMap<Pin, Meaning>> {
        let mut fed = HashMap::<_, Vec<_>>::new();
        for &pin in self.hops.keys().filter(|&&pin| !self.terminals.is_connector(pin)) {
            let way = self.way_to(pin)?;
            let converting = way.iter().take_while(|hop| hop.converts());
            let unit = converting.into_iter().find_map(|hop| hop.to.units[1].clone());
            let is_difference = self.is_difference(&way[way.len() - 1].to);
            fed.entry(way[0].from.pin).or_default().push(Meaning { unit, is_difference });
        }
        fed.retain(|&root, _| self.terminals.is_connector(root));
        let shared = |all: Vec<Meaning>| {
            let mut units = all.iter().filter_map(|it| it.unit.as_ref());
            let unit = units.next().filter(|first| units.all(|it| it.name == first.name)).cloned();
            Meaning { unit, is_difference: all.iter().all(|it| it.is_difference) }
        };
        Ok(fed.into_iter().map(|(root, all)| (root, shared(all))).collect())
    }

    fn is_difference(&self, terminal: &Terminal) -> bool {
        self.terminals.whole.description.is_relative(terminal.variable)
    }

    /// A connector whose variables differ in their units takes that of the value that is bound to it.
    pub fn adopt_unit(&mut self, pin: Pin, unit: Option<&Unit>) {
        if let Some(Meaning { unit: own @ None, .. }) = self.roots.get_mut(&pin) {
            *own = unit.cloned();
        }
    }

    pub fn meaning_at(&self, terminal: &Terminal) -> Result<Meaning> {
        let way = self.way_to(terminal.pin)?;
        let first = self.meaning_at_source(way.first().map_or(terminal, |hop| &hop.from));
        let unit = way.iter().fold(first.unit, |unit, hop| {
            hop.to.units[0].clone().or(unit.filter(|_| hop.converts()))
        });
        Ok(Meaning { unit, is_difference: first.is_difference || self.is_difference(terminal) })
    }

    fn meaning_at_source(&self, source: &Terminal) -> Meaning {
        let inferred = self.roots.get(&source.pin).cloned().unwrap_or_default();
        Meaning {
            unit: source.units[0].clone().or(inferred.unit),
            is_difference: self.is_difference(source) || inferred.is_difference,
        }
    }

    /// A wire to each pin that is driven, in the order of those pins.
    pub fn wires(&self) -> Result<Vec<Wire>> {
        self.hops.keys().map(|&pin| Ok(self.wires_to(pin)?.remove(0))).collect()
    }

    /// The wire to a pin, and then the rest of it from each connector on the way.
    pub fn wires_to(&self, pin: Pin) -> Result<Vec<Wire>> {
        let way = self.way_to(pin)?;
        let Some((first, last)) = way.first().zip(way.last()) else { return Ok(Vec::new()) };
        let (mut meaning, target) = (self.meaning_at_source(&first.from), &last.to);
        meaning.is_difference |= self.is_difference(target);
        let mut variables = way.iter().map(|hop| hop.from.variable).chain([target.variable]);
        let is_continuous = variables
            .all(|it| it.variability() == Variability::Continuous && it.variable_type.is_float());
        let mut wires = Vec::<Wire>::new();
        for Hop { connection, from, to } in &way {
            let steps = self.steps(connection, [from, to], &mut meaning);
            let steps = in_connection(
                connection,
                steps.with_context(|| format!("can't connect {} to {}", from.name, to.name)),
            )?;
            wires.push(Wire {
                from: from.pin,
                to: pin,
                names: [from.name.clone(), target.name.clone()],
                steps: Vec::new(),
                kind: target.variable.variable_type,
                range: self.terminals.catalog.range_of(target.variable),
                is_continuous,
            });
            wires.iter_mut().for_each(|wire| wire.steps.extend_from_slice(&steps));
        }
        Ok(wires)
    }

    /// `meaning` follows the value along.
    fn steps(
        &self,
        connection: &Connection,
        [from, to]: [&Terminal; 2],
        meaning: &mut Meaning,
    ) -> Result<Vec<Transformation>> {
        check_types(from.variable, to.variable)?;
        let description = &self.terminals.whole.description;
        let own = Transformation::within(
            &connection.element,
            [(from.variable, description), (to.variable, description)],
        )?;
        if !converts(connection) || !to.variable.variable_type.is_float() {
            meaning.unit.clone_from(&to.units[0]);
            return Ok(own.into_iter().collect());
        }
        let mut convert = |unit: &Option<Unit>| {
            let step = Transformation::of_units(
                meaning.unit.as_ref(),
                unit.as_ref(),
                meaning.is_difference,
            );
            meaning.unit = unit.clone().or(meaning.unit.take());
            step
        };
        let steps = [convert(&from.units[1])?, convert(&to.units[1])?, own, convert(&to.units[0])?];
        Ok(steps.into_iter().flatten().collect())
    }

    /// Every connector's element that a connection has at one end.
    pub fn connectors(&self) -> impl Iterator<Item = &Terminal<'a>> {
        self.hops
            .values()
            .flat_map(|hop| [&hop.from, &hop.to])
            .filter(|it| self.terminals.is_connector(it.pin))
    }
}

impl Hop<'_> {
    fn converts(&self) -> bool {
        converts(self.connection)
    }
}

fn converts(connection: &Connection) -> bool {
    !connection.element.is_true("suppressUnitConversion")
}

fn in_connection<T>(connection: &Connection, result: Result<T>) -> Result<T> {
    result.with_context(|| connection.element.place()).with_context(|| connection.file.clone())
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
