//! Answers the instance's calls from a plant's values, its run and its analysis.

use std::marker::PhantomData;
use std::path::Path;

use super::values::Values;
use super::{analysis, records};
use crate::backend::seam::{Abilities, Backend, Host, Records};
use crate::catalog::Entry;
use crate::driver::{Run, Scratch, Twinned};
use crate::error::Result;
use crate::plant::Plant;
use crate::real::{Dual, Trace, Watched};
use crate::variables::Variables;

/// One plant in three number types: `P` simulates, `D` differentiates and `S` shows structure.
pub struct Equations<P: Plant<Watched>, D, S> {
    values: Values<P>,
    run: Run,
    twins: PhantomData<(D, S)>,
}

impl<P: Plant<Watched>, D: Plant<Dual>, S: Plant<Trace>> Equations<P, D, S> {
    /// The plant with its start values.
    pub fn create(_resources: &Path) -> Box<dyn Backend> {
        Box::new(Self { values: Values::new(), run: Run::new::<Watched, P>(), twins: PhantomData })
    }
}

impl<P: Plant<Watched>, D: Plant<Dual>, S: Plant<Trace>> Backend for Equations<P, D, S> {
    fn abilities(&self) -> Abilities {
        Abilities {
            experiment: P::EXPERIMENT,
            longest_step: P::LONGEST_STEP,
            rollback: true,
            serialization: true,
            derivatives: true,
        }
    }

    fn catalog(&self) -> Result<Vec<Entry>> {
        Ok(Values::<P>::catalog())
    }

    fn read(&mut self, host: &Host, sections: u8, values: &mut [f64]) -> Result {
        self.values.read(host.time, sections, values);
        Ok(())
    }

    fn write(&mut self, _: &Host, slots: &[usize], values: &[f64]) -> Result {
        for (&slot, &value) in slots.iter().zip(values) {
            self.run.disturbed |= self.values.write(slot, value);
        }
        Ok(())
    }

    fn retune(&mut self) -> Result {
        self.values.plant.calculate();
        // Before the start, parameters arrive in any order and may conflict for a while.
        if self.values.started { self.values.plant.check() } else { Ok(()) }
    }

    fn prepare(&self, scratch: &mut Scratch) {
        scratch.ready(P::State::LEN, P::WORK_LIMIT);
    }

    fn set_tolerance(&mut self, tolerance: f64) {
        self.run.set_tolerance(tolerance);
    }

    fn start(&mut self, host: &Host) -> Result {
        let Values { plant, state, started } = &mut self.values;
        plant.check()?;
        self.run.start::<Twinned<P, D>>(plant, state, host.time)?;
        *started = true;
        Ok(())
    }

    fn step(&mut self, host: &mut Host, step: f64) -> Result {
        let (Values { plant, state, .. }, run) = (&mut self.values, &mut self.run);
        run.step::<Twinned<P, D>>(plant, state, host.time, step, &mut host.scratch)?;
        if let Some(warning) = &run.warning {
            host.warn(warning);
        }
        Ok(())
    }

    fn duplicate(&self) -> Result<Box<dyn Backend>> {
        Ok(Box::new(Self { run: self.run.clone(), ..*self }))
    }

    fn save(&self) -> Result<Records> {
        Ok(records::save(&self.values, &self.run))
    }

    fn load(&mut self, records: &Records, time: f64) -> Result<bool> {
        records::load(&mut self.values, &mut self.run, records, time)?;
        Ok(self.values.started)
    }

    fn differentiate(&self, host: &Host, seeds: &[f64]) -> Result<Vec<f64>> {
        let stored = Values::<P>::stored_states(self.values.started);
        Ok(analysis::differentiate::<D>(&self.values.knowns(host.time), seeds, &stored))
    }

    fn dependencies(&self, initializing: bool) -> Option<Vec<Vec<usize>>> {
        if !cfg!(feature = "describe") {
            // The linker can't drop what a vtable points to, but it can drop what this would call.
            return None;
        }
        analysis::dependencies::<S>(&Values::<P>::stored_states(!initializing))
    }
}
