//! A Model Exchange instance as a system of differential equations.

use std::cell::RefCell;
use std::rc::Rc;

use anyhow::Result;

use super::link::{Link, call};

/// Float64 inputs that move along straight lines.
#[derive(Default)]
pub struct Ramp {
    pub references: Vec<u32>,
    /// When they have their `values`.
    pub origin: f64,
    /// When they leave these lines.
    pub until: Option<f64>,
    pub values: Vec<f64>,
    pub slopes: Vec<f64>,
}

pub struct Equations {
    pub link: Rc<Link>,
    pub ramp: RefCell<Ramp>,
    pub inputs: RefCell<Vec<f64>>,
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
    vectors!(
        states fmi3GetContinuousStates,
        rates fmi3GetContinuousStateDerivatives,
        indicators fmi3GetEventIndicators,
        nominals fmi3GetNominalsOfContinuousStates
    );

    /// Puts the FMU at a time and a state, with the inputs of that time.
    pub fn place(&self, time: f64, state: &[f64]) -> Result<()> {
        call!(self.link, fmi3SetTime(time); "{time}")?;
        self.set_inputs(time)?;
        if state.is_empty() {
            return Ok(());
        }
        call!(self.link, fmi3SetContinuousStates(state.as_ptr(), state.len()); "{state:?}")
    }

    pub fn set_inputs(&self, time: f64) -> Result<()> {
        let (Ramp { references, origin, values, slopes, .. }, inputs) =
            (&*self.ramp.borrow(), &mut *self.inputs.borrow_mut());
        inputs.clear();
        inputs.extend(
            values.iter().zip(slopes).map(|(value, slope)| value + slope * (time - origin)),
        );
        let (list, count) = (references.as_ptr(), references.len());
        match count {
            0 => Ok(()),
            _ if self.link.api.is_fmi2 => {
                call!(self.link, fmi2SetReal(list, count, inputs.as_ptr()); "{inputs:?}")
            }
            _ => {
                call!(self.link, fmi3SetFloat64(list, count, inputs.as_ptr(), inputs.len()); "{inputs:?}")
            }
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
