//! Opens a system: binds its start values, wires it, and orders its components.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, Result};
use model_description::{Causality, Initial, ModelDescription, Unit, Variable};

use super::assembled::System;
use super::description::{self, Origin};
use super::layout::Layout;
use super::master::Master;
use super::order::order;
use super::sources::is_system;
use super::start_values::{Held, bind, starts, targets};
use super::terminals::Terminals;
use super::wiring::{Meaning, Wire, Wiring};
use crate::importer::catalog::Catalog;
use crate::importer::engine::Engine;
use crate::importer::fmu::{Assembly, Fmu};
use crate::importer::reporter::Reporter;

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

    fn step_size(&self) -> Option<f64> {
        self.layout.step_size
    }

    fn instantiate(&self, reporter: Rc<Reporter>, copy: usize) -> Result<Box<dyn Engine + '_>> {
        Ok(Box::new(Master::new(self, reporter, copy)?))
    }
}

pub fn open(path: &Path) -> Result<Fmu> {
    let layout = Layout::read(path)?;
    let whole = description::describe(&layout)?;
    let folder = layout.sources.paths[1].parent().unwrap_or(path).to_owned();
    let plain = Fmu::new(whole.description.clone(), folder.clone(), None);
    let mut terminals =
        Terminals { layout: &layout, whole: &whole, catalog: Catalog::new(&plain)? };

    // Sizes come first, since the other bindings and the connections may be of arrays.
    let is_structural = |it: &Variable| it.causality == Causality::StructuralParameter;
    for (pin, value) in bind(&terminals, is_structural, &|_| Ok(Meaning::default()))? {
        terminals
            .catalog
            .sizes
            .insert(pin.reference as u32, value.number().unwrap_or(0.0) as usize);
    }
    terminals.catalog.check_shapes()?;
    let (mut wiring, mut unmatched) = (Wiring::new(&terminals)?, Vec::new());
    for binding in layout.bindings.iter().rev() {
        let found = targets(&terminals, binding).concat();
        found.iter().for_each(|it| wiring.adopt_unit(it.pin, binding.unit.as_ref()));
        unmatched.splice(..0, found.is_empty().then_some(binding.name.clone()));
    }
    let (bound, wires) =
        (bind(&terminals, |_| true, &|it| wiring.meaning_at(it))?, wiring.wires()?);
    let (starts, first_values) = starts(&terminals, &wiring, &bound, &wires)?;
    let description = finished(&terminals, &wiring, &starts, &wires)?;

    let notes = [
        (
            "these parameters of the system name nothing that can be set, and are ignored",
            &unmatched,
        ),
        (
            "these sources of a parameter mapping are in no parameter set, so their targets keep their values",
            &layout.lacking_parameters,
        ),
    ];
    let notes = notes
        .into_iter()
        .filter(|it| !it.1.is_empty())
        .map(|(note, names)| format!("{note}: {}", names.join(", ")));
    let system = System {
        notes: notes.collect(),
        order: order(&layout, &whole.origins, &wires),
        lengths: description
            .model_variables
            .iter()
            .map(|it| terminals.catalog.len_of(it))
            .collect(),
        usual: description.default_experiment.unwrap_or_default(),
        starts,
        first_values,
        wires,
        origins: whole.origins,
        layout,
    };
    let mut fmu = Fmu::new(description, folder, None);
    fmu.assembly = Some(Box::new(system));
    Ok(fmu)
}

/// The description as a user sees it: with start values and the units of connectors, and with driven
/// variables read-only.
fn finished(
    terminals: &Terminals,
    wiring: &Wiring,
    starts: &Held,
    wires: &[Wire],
) -> Result<ModelDescription> {
    let (mut description, origins) =
        (terminals.whole.description.clone(), &terminals.whole.origins);
    for connector in wiring.connectors() {
        let Meaning { unit, is_difference } = wiring.meaning_at(connector)?;
        let variable = &mut description.model_variables[connector.pin.reference];
        (variable.unit, variable.relative_quantity) =
            (unit.as_ref().map(|it| it.name.clone()), Some(is_difference));
        let is_new =
            |unit: &Unit| description.unit_definitions.iter().all(|it| it.name != unit.name);
        let new = unit.filter(is_new);
        description.unit_definitions.extend(new);
    }
    let mut driven = HashMap::<_, usize>::new();
    wires.iter().for_each(|wire| *driven.entry(wire.to.reference).or_default() += 1);
    let first_connector = usize::from(origins.first() == Some(&Origin::Time));
    for (reference, variable) in
        description.model_variables.iter_mut().enumerate().skip(first_connector)
    {
        let is_connector = origins[reference] == Origin::Connector;
        if driven.get(&reference) == Some(&terminals.catalog.len_of(variable)) {
            let is_outer =
                is_connector && reference < first_connector + terminals.layout.outer_connectors;
            description::make_driven(variable, is_outer);
        } else if let Some(values) = starts.get(&reference) {
            description::set_start(variable, values);
            variable.initial = if is_connector { Some(Initial::Exact) } else { variable.initial };
        }
    }
    Ok(description)
}
