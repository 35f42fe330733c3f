//! A Model Exchange instance as a system of differential equations.

use anyhow::{Error, Result, anyhow};

use crate::importer::engine::Ramp;
use crate::importer::link::{Link, call, is_discard};

pub struct Equations {
    pub link: Link,
    pub ramp: Ramp,
    inputs: Vec<f64>,
    /// Why the FMU last had no rates at a point.
    pub refusal: Option<Error>,
}

/// Defines getters of whole vectors. FMUs without states or indicators often refuse an empty one.
macro_rules! vectors {
    ($($method:ident $function:ident),*) => {$(
        pub fn $method(&self, values: &mut [f64]) -> Result<()> {
            if values.is_empty() {
                return Ok(());
            }
            call!(self.link, $function(values.as_mut_ptr(), values.len()); "{values:?}")
        }
    )*};
}

impl Equations {
    pub fn new(link: Link) -> Self {
        Self { link, ramp: Ramp::default(), inputs: Vec::new(), refusal: None }
    }

    vectors!(
        states fmi3GetContinuousStates,
        rates fmi3GetContinuousStateDerivatives,
        indicators fmi3GetEventIndicators,
        nominals fmi3GetNominalsOfContinuousStates
    );

    /// Puts the FMU at a time and a state, with the inputs of that time.
    pub fn place(&mut self, time: f64, state: &[f64]) -> Result<()> {
        call!(self.link, fmi3SetTime(time); "{time}")?;
        self.set_inputs(time)?;
        if state.is_empty() {
            return Ok(());
        }
        call!(self.link, fmi3SetContinuousStates(state.as_ptr(), state.len()); "{state:?}")
    }

    pub fn set_inputs(&mut self, time: f64) -> Result<()> {
        if self.ramp.references.is_empty() {
            return Ok(());
        }
        self.inputs.clear();
        self.inputs.extend(self.ramp.at(time));
        self.link.write_floats(&self.ramp.references, &self.inputs)
    }

    /// Says whether the FMU has finite rates at a point.
    pub fn rates_at(&mut self, time: f64, state: &[f64], rates: &mut [f64]) -> Result<bool> {
        let asked = self.place(time, state).and_then(|()| self.rates(rates));
        let is_finite = rates.iter().all(|rate| rate.is_finite());
        if asked.is_ok() && !is_finite {
            self.refusal = Some(anyhow!("a derivative is NaN or infinite"));
        }
        Ok(self.unless_discarded(asked)? && is_finite)
    }

    /// After Discard a shorter step may do, but after Error no call is allowed.
    pub fn unless_discarded(&mut self, asked: Result<()>) -> Result<bool> {
        match asked {
            Err(error) if is_discard(&error) => {
                self.refusal = Some(error);
                Ok(false)
            }
            other => other.map(|()| true),
        }
    }

    /// Says whether the FMU asks for an event, and whether to end the simulation.
    pub fn complete_step(&self) -> Result<(bool, bool)> {
        let only_forward = self.link.only_goes_forward.get();
        if self.link.api.is_fmi2 {
            let (mut event, mut end) = (0, 0);
            call!(
                self.link,
                fmi2CompletedIntegratorStep(only_forward.into(), &mut event, &mut end)
            )?;
            return Ok((event != 0, end != 0));
        }
        let (mut event, mut end) = (0, 0);
        call!(self.link, fmi3CompletedIntegratorStep(only_forward, &mut event, &mut end))?;
        Ok((event != 0, end != 0))
    }
}
