//! Opens a system: binds its start values, wires it, and orders its components.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use model_description::{Causality, Initial, ModelDescription, Variable};

use super::description::{self, Origin, zero};
use super::layout::Layout;
use super::master::{Held, System};
use super::order::order;
use super::sources::is_system;
use super::wiring::{Board, Pin, Wire};
use crate::files::value::Value;
use crate::importer::catalog::{Catalog, is_settable};
use crate::importer::fmu::Fmu;

impl Fmu {
    /// Opens an archive, or a folder that holds an unpacked one. It runs as Co-Simulation if it has
    /// that interface, and otherwise as Model Exchange.
    ///
    /// A system in a .ssp or .ssd file opens as one FMU for Co-Simulation, with names such as `auv.psi`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        if !is_system(path) {
            return Self::open_single(path);
        }
        open(path).with_context(|| format!("can't open {}", path.display()))
    }

    /// The files that a system is read from. A single FMU has none.
    #[doc(hidden)]
    pub fn sources(&self) -> &[PathBuf] {
        self.assembly.as_ref().map_or(&[], |assembly| assembly.sources())
    }
}

pub fn open(path: &Path) -> Result<Fmu> {
    let layout = Layout::read(path)?;
    let (description, origins) = description::describe(&layout)?;
    let folder = layout.sources.paths[0].parent().unwrap_or(path).to_owned();
    let plain = Fmu::new(description, folder.clone(), None);
    let mut board = Board { layout: &layout, origins: &origins, catalog: Catalog::new(&plain)? };

    // Sizes come first, since the other bindings and the connections may be of arrays.
    let is_structural = |it: &Variable| it.causality == Causality::StructuralParameter;
    for (pin, value) in bind(&board, is_structural)?.0 {
        board.catalog.sizes.insert(pin.reference as u32, value.number().unwrap_or(0.0) as usize);
    }
    board.catalog.check_shapes()?;
    let (bound, unmatched) = bind(&board, |_| true)?;
    let wires = board.wires()?;
    let (starts, first_values) = starts(&board, &bound, &wires)?;
    let description = finished(&board, &starts, &wires);

    let note = format!(
        "these parameters of the system name nothing that can be set, and are ignored: {}",
        unmatched.join(", ")
    );
    let is_coupling = |wire: &Wire| {
        [wire.from, wire.to].iter().all(|it| origins[it.reference].component().is_some())
    };
    let system = System {
        usual_step: description
            .default_experiment
            .and_then(|it| it.step_size)
            .filter(|_| wires.iter().any(is_coupling)),
        order: order(&layout, &origins, &wires),
        lengths: plain
            .description()
            .model_variables
            .iter()
            .map(|it| board.catalog.len_of(it))
            .collect(),
        notes: Vec::from_iter((!unmatched.is_empty()).then_some(note)),
        starts,
        first_values,
        wires,
        origins,
        layout,
    };
    let mut whole = Fmu::new(description, folder, None);
    whole.assembly = Some(Box::new(system));
    Ok(whole)
}

/// The bound values of the variables that are wanted, and the names that no variable takes.
fn bind(
    board: &Board,
    is_wanted: fn(&Variable) -> bool,
) -> Result<(BTreeMap<Pin, Value>, Vec<String>)> {
    let (mut bound, mut unmatched) = (BTreeMap::new(), Vec::new());
    for binding in &board.layout.bindings {
        let mut terminals = board.terminals(&binding.name);
        terminals.retain(|it| {
            is_wanted(it.variable)
                && (is_settable(it.variable)
                    || board.origins[it.pin.reference] == Origin::Connector)
        });
        if terminals.is_empty() {
            unmatched.push(binding.name.clone());
            continue;
        }
        let mut set = || {
            binding.check_count(terminals.len())?;
            for (index, terminal) in terminals.iter().enumerate() {
                let [unit, _] = board.units(&binding.name, terminal);
                bound.insert(
                    terminal.pin,
                    binding.value(
                        index,
                        terminal.variable,
                        unit.as_ref(),
                        board.catalog.fmu.description(),
                    )?,
                );
            }
            anyhow::Ok(())
        };
        set().with_context(|| format!("can't bind the parameter {}", binding.name))?;
    }
    Ok((bound, unmatched))
}

/// The start values of every connector and every bound variable, and the first value of each wire.
fn starts(
    board: &Board,
    bound: &BTreeMap<Pin, Value>,
    wires: &[Wire],
) -> Result<(Held, Vec<Value>)> {
    let variables = &board.catalog.fmu.description().model_variables;
    let mut known = HashMap::new();
    let connectors = (0..variables.len()).filter(|&it| board.origins[it].component().is_none());
    let kept: Vec<_> = connectors.chain(bound.keys().map(|pin| pin.reference)).collect();
    for reference in kept.iter().copied().chain(wires.iter().map(|wire| wire.to.reference)) {
        if let std::collections::hash_map::Entry::Vacant(entry) = known.entry(reference) {
            let variable = &variables[reference];
            let declared = board
                .catalog
                .starts_of(variable)
                .transpose()
                .with_context(|| variable.name.clone())?;
            entry.insert(declared.unwrap_or_else(|| {
                vec![zero(variable.variable_type); board.catalog.len_of(variable)]
            }));
        }
    }
    let set = |known: &mut HashMap<_, Vec<_>>, pin: Pin, value| {
        known
            .get_mut(&pin.reference)
            .into_iter()
            .for_each(|it| it[pin.element] = Value::clone(value))
    };
    bound.iter().for_each(|(&pin, value)| set(&mut known, pin, value));
    let mut first_values: Vec<_> =
        wires.iter().map(|wire| known[&wire.to.reference][wire.to.element].clone()).collect();

    // A connector that is given no value has that of the first variable that it feeds unchanged.
    let is_free = |wire: &Wire| board.origins[wire.from.reference].component().is_none();
    for (wire, value) in wires.iter().zip(&first_values).rev() {
        let feeds_variable = board.origins[wire.to.reference].component().is_some();
        if is_free(wire)
            && feeds_variable
            && wire.steps.is_empty()
            && !bound.contains_key(&wire.from)
        {
            set(&mut known, wire.from, value);
        }
    }
    // But a parameter without a value leaves each of its variables as it is.
    for (wire, value) in wires.iter().zip(&mut first_values).filter(|it| is_free(it.0)) {
        if bound.contains_key(&wire.from)
            || variables[wire.from.reference].causality != Causality::Parameter
        {
            *value = wire.carry(&known[&wire.from.reference][wire.from.element]);
        }
    }
    Ok((kept.into_iter().filter_map(|it| Some((it, known.remove(&it)?))).collect(), first_values))
}

/// The description as a user sees it, with the start values, and with driven variables read-only.
fn finished(board: &Board, starts: &Held, wires: &[Wire]) -> ModelDescription {
    let mut description = board.catalog.fmu.description().clone();
    let mut driven = HashMap::<_, usize>::new();
    wires.iter().for_each(|wire| *driven.entry(wire.to.reference).or_default() += 1);
    let first_connector = usize::from(board.origins.first() == Some(&Origin::Time));
    for (reference, variable) in
        description.model_variables.iter_mut().enumerate().skip(first_connector)
    {
        let is_connector = board.origins[reference] == Origin::Connector;
        if driven.get(&reference) == Some(&board.catalog.len_of(variable)) {
            let is_outer =
                is_connector && reference < first_connector + board.layout.outer_connectors;
            description::make_driven(variable, is_outer);
        } else if let Some(values) = starts.get(&reference) {
            description::set_start(variable, values);
            variable.initial = if is_connector { Some(Initial::Exact) } else { variable.initial };
        }
    }
    description
}
