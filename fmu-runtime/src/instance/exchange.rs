//! Model Exchange: what an outside solver sets and reads.

use super::lifecycle::Instance;
use crate::ensure;
use crate::error::{Result, demand};
use crate::instance::backend::StepReport;
use crate::instance::catalog::Section;

impl Instance {
    /// Solvers try times past the stop time, so that is no limit here.
    pub fn set_time(&mut self, time: f64) -> Result {
        ensure!(time.is_finite(), "the time is {time}, but must be finite");
        (self.host.time, self.fresh) = (time, 0);
        Ok(())
    }

    /// A solver's trials may leave a state's declared range, so any finite value will do.
    pub fn set_states(&mut self, states: &[f64]) -> Result {
        let slots = self.vector(Section::State, states.len())?;
        self.require_finite(slots.zip(states.iter().copied()))?;
        self.backend.set_state(states);
        self.fresh = 0;
        Ok(())
    }

    /// Reads all the states, all their rates, or all the event indicators.
    pub fn get_vector(&mut self, section: Section, values: &mut [f64]) -> Result {
        let slots = self.vector(section, values.len())?;
        self.refresh(section as u8)?;
        values.copy_from_slice(&self.values[slots.clone()]);
        self.require_finite(slots.zip(values.iter().copied()))
    }

    pub fn get_nominals(&self, nominals: &mut [f64]) -> Result {
        let first = self.vector(Section::State, nominals.len())?.start;
        if let Some(known) = self.backend.nominals() {
            nominals.copy_from_slice(known);
            return Ok(());
        }
        for entry in self.backend.catalog()?.iter().filter(|it| it.section == Section::State) {
            for (element, slot) in entry.slots().enumerate() {
                nominals[slot - first] = entry.nominal_of(element).unwrap_or(1.0);
            }
        }
        Ok(())
    }

    pub fn count(&self, section: Section) -> usize {
        self.index.slots_of(section).len()
    }

    pub fn complete_step(&mut self) -> Result {
        self.host.last_step = StepReport::default();
        self.backend.complete_step(&mut self.host)
    }

    fn vector(&self, section: Section, given: usize) -> Result<std::ops::Range<usize>> {
        let count = self.count(section);
        let what = if section == Section::Indicators { "event indicators" } else { "states" };
        demand!(WrongCount, given == count, "the count is {given}, but the FMU has {count} {what}");
        Ok(self.index.slots_of(section))
    }
}
