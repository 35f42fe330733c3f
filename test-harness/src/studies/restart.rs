//! Starts an FMU again and again at other states, which Co-Simulation takes only as start values.

use anyhow::Result;
use model_description::Causality;

use super::simulate::{Extras, Simulation};
use super::variables::floats;
use crate::importer::assignment::Given;
use crate::importer::catalog::{Catalog, is_settable};
use crate::importer::fmu::Fmu;
use crate::importer::instance::Instance;
use crate::importer::reporter::Logging;
use crate::importer::selection::Selection;

pub struct Restart<'f> {
    fmu: &'f Fmu,
    simulation: Simulation,
}

impl<'f> Restart<'f> {
    /// With the simulation's start values, and without its messages.
    pub fn new(fmu: &'f Fmu, simulation: &Simulation, start_time: Option<f64>) -> Self {
        let simulation = Simulation {
            start_time,
            stop_time: None,
            input: None,
            initial_state: None,
            logging: Logging { messages: false, ..simulation.logging },
            ..simulation.clone()
        };
        Self { fmu, simulation }
    }

    pub fn with(&self, values: Vec<(&str, Given)>) -> Result<Instance<'f>> {
        let instance = Instance::requested(self.fmu, self.simulation.request(self.fmu))?;
        let extras = Extras { values, prepared: Some(&None), overtime: None };
        Ok(self.simulation.start_on(instance, extras)?.instance)
    }

    /// What sets each state: itself if it is settable, and else any parameter that is its start value.
    pub fn setters(
        &self,
        states: &Selection<'f>,
        catalog: &Catalog<'f>,
    ) -> Result<Vec<Option<String>>> {
        let own = states.element_names().into_iter().zip(states.places());
        let mut setters: Vec<_> =
            own.map(|(name, (variable, _))| is_settable(variable).then_some(name)).collect();
        if !setters.contains(&None) {
            return Ok(setters);
        }
        let mut parameters =
            catalog.select_variables(floats(self.fmu.description(), Causality::Parameter));
        let (mut before, mut instance) = (states.clone(), self.with(Vec::new())?);
        instance.read(&mut before).and_then(|()| instance.read(&mut parameters))?;
        drop(instance);
        let candidates = parameters.element_names().into_iter().zip(parameters.numbers());
        for (name, value) in candidates.filter(|it| before.numbers().any(|state| state == it.1)) {
            let (moved, mut after) = (value + 1e-3 * value.abs().max(1e-3), states.clone());
            let read = self
                .with(vec![(&name, Given::Numbers(&[moved]))])
                .and_then(|mut it| it.read(&mut after));
            let pairs = before.numbers().zip(after.numbers()).enumerate();
            let changed: Vec<_> = pairs.filter(|(_, it)| it.0 != it.1).collect();
            if let (Ok(()), &[(state, change)]) = (read, &changed[..])
                && change == (value, moved)
            {
                setters[state].get_or_insert(name);
            }
        }
        Ok(setters)
    }
}
