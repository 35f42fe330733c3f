//! An operating point, and differences around it for an FMU that gives no derivatives.

use anyhow::{Context, Result, ensure};
use model_description::{Causality, Variable};
use nalgebra::DMatrix;

use super::{floats, states_and_rates};
use crate::files::value::Value;
use crate::importer::Given;
use crate::importer::catalog::{Catalog, is_settable};
use crate::importer::instance::Instance;
use crate::importer::link::Logging;
use crate::importer::selection::Selection;
use crate::studies::differences::Differences;
use crate::studies::simulate::{Extras, Simulation};
use crate::studies::unknowns::{has_few_digits, nominal_of};

const USE_MODEL_EXCHANGE: &str = "this FMU provides no derivatives, and differences need its states to be settable; a single FMU may allow that in Model Exchange";

/// Initializes a new instance with these further start values.
type Start<'a, 'f> = dyn Fn(Vec<(&str, Given)>) -> Result<Instance<'f>> + 'a;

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
        point.response(instance).map(|_| point)
    }

    /// The rates, and then the outputs.
    fn response(&mut self, instance: &mut Instance) -> Result<Vec<f64>> {
        [&mut self.rates, &mut self.y].into_iter().try_for_each(|it| instance.read(it))?;
        Ok(self.rates.numbers().chain(self.y.numbers()).collect())
    }

    /// [[A, B], [C, D]], a sentence on the method, and the instance if it is still at the point.
    pub fn differences(
        &self,
        mut instance: Instance<'f>,
        simulation: &Simulation,
    ) -> Result<(DMatrix<f64>, String, Option<Instance<'f>>)> {
        let (mut tried, states) = (self.clone(), self.x.numbers().count());
        let mut method =
            "this FMU provides no derivatives, so the matrices are from differences".to_owned();
        let catalog = instance.catalog.clone();
        if instance.fmu().is_exchanged() {
            let jacobian = self.around(&catalog, &mut |point| {
                for ((variable, place), &value) in
                    tried.u.places().into_iter().zip(&point[states..])
                {
                    tried.u.values[place] = Value::from_number(value, variable.variable_type)?;
                }
                instance
                    .place(&point[..states], &tried.u)
                    .and_then(|()| tried.response(&mut instance))
            })?;
            return Ok((jacobian, method, Some(instance)));
        }

        // Co-Simulation takes states only as start values, so each try is a new instance.
        let (fmu, start_time) = (instance.fmu(), Some(instance.time()));
        drop(instance);
        let logging = Logging { messages: false, ..simulation.logging };
        let restart = Simulation {
            start_time,
            stop_time: None,
            input: None,
            initial_state: None,
            logging,
            ..simulation.clone()
        };
        let start = |values: Vec<(&str, Given)>| {
            let instance = Instance::requested(fmu, restart.request(fmu), &[])?;
            anyhow::Ok(restart.start_on(instance, Extras { values, ..Extras::default() })?.instance)
        };
        let handles = self.handles(&catalog, &start)?;
        if handles != self.x.element_names() {
            method += &format!(
                "; the states were moved by {}, which are taken to do nothing else",
                handles.join(", ")
            );
        }
        let names = [handles, self.u.element_names()].concat();
        let jacobian = self.around(&catalog, &mut |point| {
            tried.response(&mut start(
                names.iter().map(String::as_str).zip(point.chunks(1).map(Given::Numbers)).collect(),
            )?)
        })?;
        Ok((jacobian, method, None))
    }

    /// For each state, itself if it is settable, and else the parameter that is its start value.
    fn handles(&self, catalog: &Catalog<'f>, start: &Start<'_, 'f>) -> Result<Vec<String>> {
        let own = self.x.element_names().into_iter().zip(self.x.places());
        let mut handles: Vec<_> =
            own.map(|(name, (variable, _))| is_settable(variable).then_some(name)).collect();
        let (mut before, mut parameters) = (
            self.x.clone(),
            catalog.select_variables(floats(catalog.fmu.description(), Causality::Parameter)),
        );
        if handles.contains(&None) {
            let mut instance = start(Vec::new())?;
            instance.read(&mut before).and_then(|()| instance.read(&mut parameters))?;
            drop(instance);
            let candidates = parameters.element_names().into_iter().zip(parameters.numbers());
            for (name, value) in candidates.filter(|it| before.numbers().any(|state| state == it.1))
            {
                let (moved, mut after) = (value + 1e-3 * value.abs().max(1e-3), self.x.clone());
                let outcome = start(vec![(&name, Given::Numbers(&[moved]))])
                    .and_then(|mut it| it.read(&mut after));
                let changed: Vec<_> = before
                    .numbers()
                    .zip(after.numbers())
                    .enumerate()
                    .filter(|(_, it)| it.0 != it.1)
                    .collect();
                if let (Ok(()), &[(state, change)]) = (outcome, &changed[..])
                    && change == (value, moved)
                {
                    handles[state].get_or_insert(name);
                }
            }
        }
        let handle = |(handle, name): (Option<_>, _)| {
            handle
                .with_context(|| format!("nothing sets the state {name}"))
                .context(USE_MODEL_EXCHANGE)
        };
        handles.into_iter().zip(self.x.element_names()).map(handle).collect()
    }

    /// `respond` takes the states and then the inputs. Its last call is at the point itself.
    fn around(
        &self,
        catalog: &Catalog,
        respond: &mut dyn FnMut(&[f64]) -> Result<Vec<f64>>,
    ) -> Result<DMatrix<f64>> {
        let point: Vec<_> = self.x.numbers().chain(self.u.numbers()).collect();
        let centre: Vec<_> = self.rates.numbers().chain(self.y.numbers()).collect();
        let variables: Vec<&Variable> =
            self.x.places().into_iter().chain(self.u.places()).map(|it| it.0).collect();
        let fraction =
            if [&self.x, &self.u, &self.y].into_iter().any(has_few_digits) { 3e-3 } else { 1e-5 };
        let steps = point
            .iter()
            .zip(&variables)
            .map(|(value, it)| fraction * value.abs().max(0.1 * nominal_of(it)))
            .collect();
        let ranges: Vec<_> = variables.iter().map(|it| catalog.range_of(it)).collect();
        let mut refusals = vec![0; point.len()];
        let jacobian = Differences { point: &point, centre: &centre, steps, ranges: &ranges }
            .jacobian(true, &mut |points| {
                let respond = |moved: &Vec<f64>| {
                    let at = moved.iter().zip(&point).position(|(a, b)| a != b).unwrap_or(0);
                    respond(moved).map(Some).or_else(|error| {
                        refusals[at] += 1;
                        let has_other_side = refusals[at] < 2 && !ranges[at].contains(&point[at]);
                        if has_other_side { Ok(None) } else { Err(error) }
                    })
                };
                points.iter().map(respond).collect()
            })?;
        let is_same =
            |(again, first): (&f64, &f64)| (again - first).abs() <= 1e-7 * first.abs().max(1e-3);
        ensure!(
            respond(&point)?.iter().zip(&centre).all(is_same),
            "the states and inputs alone don't give the operating point back; {USE_MODEL_EXCHANGE}"
        );
        Ok(jacobian)
    }
}
