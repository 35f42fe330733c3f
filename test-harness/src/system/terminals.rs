//! Finds the values that connections and bindings name, and their units.

use model_description::{Unit, Variable};

use super::description::{Origin, Whole, renamed_pun};
use super::layout::Layout;
use super::ssp::unit_in;
use crate::importer::catalog::Catalog;
use crate::importer::selection::Signal;

/// One element of a variable of the whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Pin {
    pub reference: usize,
    pub element: usize,
}

/// A value that a connection or a binding names.
#[derive(Clone)]
pub struct Terminal<'a> {
    pub pin: Pin,
    pub name: String,
    pub variable: &'a Variable,
    /// The unit of the values in the variable, and then the one that its connector declares.
    pub units: [Option<Unit>; 2],
}

/// The variables of a whole system, before any is known to be driven.
pub struct Terminals<'a> {
    pub layout: &'a Layout,
    pub whole: &'a Whole,
    pub catalog: Catalog<'a>,
}

impl<'a> Terminals<'a> {
    /// For each owner that has the name, the elements of a variable, of an array in either layout, or
    /// just the one that is named.
    pub fn named(&self, name: &str, is_owner: impl Fn(&str) -> bool) -> Vec<Vec<Terminal<'a>>> {
        let puns = name.match_indices('.').map(|(dot, _)| renamed_pun(&name[..=dot], name));
        let mut found: Vec<_> =
            [name.to_owned()].into_iter().chain(puns).map(|it| self.find(&it, name)).collect();
        found.retain(|all| {
            all.first().is_some_and(|it| is_owner(&self.whole.owners[it.pin.reference]))
        });
        found
    }

    fn find(&self, name: &str, connector: &str) -> Vec<Terminal<'a>> {
        let is_pattern = name.contains(['*', '?']) && self.catalog.fmu.variable(name).is_none();
        let signals = if is_pattern { Vec::new() } else { self.catalog.find(name) };
        let terminals = |Signal { variable, elements, span, .. }: Signal<'a>| {
            let (reference, units) =
                (variable.value_reference as usize, self.units(connector, variable));
            elements.into_iter().zip(span).map(move |(name, element)| Terminal {
                pin: Pin { reference, element },
                name,
                variable,
                units: units.clone(),
            })
        };
        signals.into_iter().flat_map(terminals).collect()
    }

    fn units(&self, connector: &str, variable: &Variable) -> [Option<Unit>; 2] {
        let own = match self.whole.origins[variable.value_reference as usize] {
            Origin::Component(component, position) => {
                let fmu = &self.layout.components[component].1;
                unit_in(fmu, &fmu.description().model_variables[position])
            }
            _ => None,
        };
        let owner = &self.whole.owners[variable.value_reference as usize];
        let declared = |name: &str| self.layout.units.get(&(owner.clone(), name.into()));
        let declared = declared(connector).or_else(|| declared(&variable.name)).cloned();
        // A connector that repeats the variable's unit means the FMU's definition of it.
        let declared = declared.filter(|it| own.as_ref().is_none_or(|own| own.name != it.name));
        [own.clone().or(declared.clone()), declared.or(own)]
    }

    pub fn is_connector(&self, pin: Pin) -> bool {
        self.whole.origins[pin.reference] == Origin::Connector
    }
}
