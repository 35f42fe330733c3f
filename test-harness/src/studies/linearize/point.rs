//! An operating point.

use anyhow::Result;
use model_description::Causality;

use crate::importer::instance::Instance;
use crate::importer::selection::Selection;
use crate::studies::variables::{floats, states_and_rates};

#[derive(Clone)]
pub struct Point<'f> {
    pub x: Selection<'f>,
    pub u: Selection<'f>,
    pub y: Selection<'f>,
    pub rates: Selection<'f>,
}

impl<'f> Point<'f> {
    pub fn read(instance: &mut Instance<'f>, outputs: &[String]) -> Result<Self> {
        let (description, (states, rates)) =
            (instance.fmu().description(), states_and_rates(instance.fmu())?);
        let y = match outputs {
            [] => instance.select_variables(floats(description, Causality::Output)),
            patterns => instance.select(patterns)?,
        };
        let [x, u, rates] = [states, floats(description, Causality::Input), rates]
            .map(|it| instance.select_variables(it));
        let mut point = Self { x, u, y, rates };
        [&mut point.x, &mut point.u].into_iter().try_for_each(|it| instance.read(it))?;
        point.read_unknowns(instance).map(|_| point)
    }

    /// The states, and then the inputs.
    pub fn knowns(&self) -> Vec<f64> {
        self.x.numbers().chain(self.u.numbers()).collect()
    }

    /// The rates, and then the outputs.
    pub fn unknowns(&self) -> Vec<f64> {
        self.rates.numbers().chain(self.y.numbers()).collect()
    }

    pub fn read_unknowns(&mut self, instance: &mut Instance) -> Result<Vec<f64>> {
        [&mut self.rates, &mut self.y].into_iter().try_for_each(|it| instance.read(it))?;
        Ok(self.unknowns())
    }

    /// An entry of [[A, B], [C, D]], in words.
    pub fn name_of_entry(&self, row: usize, column: usize) -> String {
        let [rows, columns] = [[&self.rates, &self.y], [&self.x, &self.u]]
            .map(|it| it.map(Selection::element_names).concat());
        format!("d {} / d {}", rows[row], columns[column])
    }
}
