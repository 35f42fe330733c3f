//! Chooses the engine for an FMU.

use std::rc::Rc;

use anyhow::Result;

use super::co_simulation::CoSimulation;
use super::engine::Engine;
use super::fmu::Fmu;
use super::link::{Link, Request};
use super::reporter::Reporter;
use super::whereabouts;

pub fn engine<'f>(
    fmu: &'f Fmu,
    request: Request,
    reporter: Rc<Reporter>,
) -> Result<Box<dyn Engine + 'f>> {
    if let Some(system) = &fmu.assembly {
        return system.instantiate(reporter, request.library_copy);
    }
    whereabouts::enter(&reporter.component);
    let link = Link::new(fmu.binary(request.library_copy)?, request, reporter)?;
    if !fmu.is_exchanged() {
        return Ok(Box::new(CoSimulation::new(link)));
    }
    #[cfg(feature = "full")]
    return Ok(Box::new(super::model_exchange::ModelExchange::new(fmu, link)?));
    #[cfg(not(feature = "full"))]
    anyhow::bail!("Model Exchange needs the feature `full` of test-harness")
}
