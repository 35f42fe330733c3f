//! The calls that Co-Simulation and Model Exchange share, in either version.

use anyhow::Result;

use super::api::EventInfo;
use super::engine::Experiment;
use super::link::{Link, call};
use super::selection::Selection;

impl Link {
    /// They share one Configuration Mode, since the FMU may check that they suit each other when that ends.
    pub fn configure(&self, sizes: &[Selection]) -> Result<()> {
        call!(self, fmi3EnterConfigurationMode())?;
        sizes.iter().try_for_each(|selection| self.write(selection))?;
        call!(self, fmi3ExitConfigurationMode())
    }

    pub fn enter_initialization(&self, experiment: Experiment) -> Result<()> {
        let Experiment { start_time, stop_time, tolerance, .. } = experiment;
        macro_rules! set_up {
            ($function:ident) => {
                call!(self, $function(
                    tolerance.is_some().into(), tolerance.unwrap_or(0.0),
                    start_time, stop_time.is_some().into(), stop_time.unwrap_or(0.0)
                ); "tolerance={tolerance:?}, startTime={start_time}, stopTime={stop_time:?}")
            };
        }
        if !self.api.is_fmi2 {
            return set_up!(fmi3EnterInitializationMode);
        }
        set_up!(fmi2SetupExperiment)?;
        call!(self, fmi2EnterInitializationMode())
    }

    pub fn update_discrete_states(&self) -> Result<EventInfo> {
        let mut info = EventInfo::default();
        if self.api.is_fmi2 {
            return call!(self, fmi2NewDiscreteStates(&mut info); "{info:?}").map(|()| info);
        }
        let [again, end, nominals, states, timed] = &mut [0; 5];
        call!(
            self,
            fmi3UpdateDiscreteStates(again, end, nominals, states, timed, &mut info.next_time)
        )?;
        [info.needs_update, info.terminates, info.has_next_time] =
            [*again, *end, *timed].map(Into::into);
        Ok(info)
    }
}
