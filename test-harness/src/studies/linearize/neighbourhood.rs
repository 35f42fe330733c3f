//! An FMU's rates and outputs at other states and inputs than those of the operating point.

use anyhow::{Context, Result};

use super::point::Point;
use crate::files::value::Value;
use crate::importer::assignment::Given;
use crate::importer::instance::Instance;
use crate::importer::link::is_discard;
use crate::studies::restart::Restart;
use crate::studies::simulate::Simulation;
use crate::studies::unknowns::has_few_digits;

pub const USE_MODEL_EXCHANGE: &str = "this FMU provides no derivatives, and differences need its states to be settable; a single FMU may allow that in Model Exchange";

pub struct Neighbourhood<'f> {
    pub point: Point<'f>,
    /// For each known, a change that is small for it, and its range.
    pub steps: Vec<f64>,
    pub ranges: Vec<[f64; 2]>,
    /// The parameters that move states, and are taken to do nothing else.
    pub stand_ins: Vec<String>,
    /// Why the FMU last had no values at a point.
    pub refusal: Option<anyhow::Error>,
    tried: Point<'f>,
    way: Way<'f>,
}

enum Way<'f> {
    /// Model Exchange takes any state at any time.
    Place(Box<Instance<'f>>),
    /// Co-Simulation takes states only as start values, by these names, so each try is a new instance.
    Restart(Box<Restart<'f>>, Vec<String>),
}

impl<'f> Neighbourhood<'f> {
    /// For Model Exchange, the instance must be at the point.
    pub fn of(
        point: &Point<'f>,
        instance: Instance<'f>,
        time: f64,
        simulation: &Simulation,
    ) -> Result<Self> {
        let (fmu, catalog, states) =
            (instance.fmu(), instance.catalog.clone(), point.x.element_names());
        let variables: Vec<_> =
            point.x.places().into_iter().chain(point.u.places()).map(|it| it.0).collect();
        let mut nominals: Vec<_> =
            variables.iter().map(|it| fmu.description().nominal_of(it).unwrap_or(1.0)).collect();
        let (way, stand_ins) = if fmu.is_exchanged() {
            if !states.is_empty() {
                instance.nominals(&mut nominals[..states.len()])?;
            }
            (Way::Place(instance.into()), Vec::new())
        } else {
            drop(instance);
            let restart = Restart::new(fmu, simulation, Some(time));
            let setters = restart.setters(&point.x, &catalog)?.into_iter().zip(&states);
            let setters = setters
                .map(|(setter, state)| {
                    setter.with_context(|| format!("nothing sets the state {state}"))
                })
                .collect::<Result<Vec<_>>>()
                .context(USE_MODEL_EXCHANGE)?;
            let stand_ins = setters
                .iter()
                .zip(&states)
                .filter(|it| it.0 != it.1)
                .map(|it| it.0.clone())
                .collect();
            (Way::Restart(restart.into(), [setters, point.u.element_names()].concat()), stand_ins)
        };
        let fraction = if [&point.x, &point.u, &point.y].into_iter().any(has_few_digits) {
            1e-2
        } else {
            1e-5
        };
        let step = |(value, nominal): (f64, f64)| {
            fraction * value.abs().max(0.1 * if nominal.is_normal() { nominal.abs() } else { 1.0 })
        };
        Ok(Self {
            steps: point.knowns().into_iter().zip(nominals).map(step).collect(),
            ranges: variables.iter().map(|it| catalog.range_of(it)).collect(),
            stand_ins,
            refusal: None,
            point: point.clone(),
            tried: point.clone(),
            way,
        })
    }

    /// The unknowns at these knowns. `None` if the FMU has none there, but may be asked again.
    pub fn at(&mut self, knowns: &[f64]) -> Result<Option<Vec<f64>>> {
        let found = match &mut self.way {
            Way::Place(instance) => {
                let (states, inputs) = knowns.split_at(self.point.x.numbers().count());
                for ((variable, place), &value) in self.tried.u.places().into_iter().zip(inputs) {
                    self.tried.u.values[place] = Value::from_number(value, variable.variable_type)?;
                }
                match instance
                    .place(states, &self.tried.u)
                    .and_then(|()| self.tried.read_unknowns(instance))
                {
                    Err(error) if !is_discard(&error) => return Err(error),
                    other => other,
                }
            }
            Way::Restart(restart, names) => {
                let values =
                    names.iter().map(String::as_str).zip(knowns.chunks(1).map(Given::Numbers));
                restart.with(values.collect()).and_then(|mut it| self.tried.read_unknowns(&mut it))
            }
        };
        let found = found.map_err(|error| self.refusal = Some(error)).ok();
        Ok(found.filter(|values| values.iter().all(|it| it.is_finite())))
    }

    /// The instance, back at the point, if it is one that can be put there.
    pub fn leave(mut self) -> Result<Option<Instance<'f>>> {
        if matches!(self.way, Way::Place(_)) {
            self.at(&self.point.knowns())?;
        }
        Ok(if let Way::Place(instance) = self.way { Some(*instance) } else { None })
    }
}
