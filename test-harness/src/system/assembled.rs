//! A system that is ready to run.

use model_description::{DefaultExperiment, Variable};

use super::description::Origin;
use super::layout::Layout;
use super::order::Order;
use super::start_values::Held;
use super::terminals::Pin;
use super::wiring::Wire;
use crate::files::value::Value;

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
    pub usual: DefaultExperiment,
    pub notes: Vec<String>,
}

impl System {
    /// The component that has a variable, and the variable as that knows it.
    pub fn find(&self, reference: usize) -> Option<(usize, &Variable)> {
        let Origin::Component(component, position) = self.origins[reference] else { return None };
        Some((
            component,
            &self.layout.components[component].1.description().model_variables[position],
        ))
    }

    pub fn wire_into(&self, pin: Pin) -> Option<usize> {
        self.wires.binary_search_by_key(&pin, |wire| wire.to).ok()
    }
}
