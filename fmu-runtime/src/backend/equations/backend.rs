//! Answers the instance's calls from a plant's values, its run and its analysis.

use std::marker::PhantomData;

use super::surroundings::Surroundings;
use super::values::Values;
use super::{analysis, records};
use crate::backend::seam::{Abilities, Backend, Dependencies, Finding, Host, Origin, Records};
use crate::catalog::Entry;
use crate::driver::{Run, Scratch, Twinned};
use crate::error::Result;
use crate::plant::Plant;
use crate::real::{Slope, Trace, Watched};
use crate::variables::Variables;

/// One plant in three number types: `P` simulates, `D` differentiates and `S` shows structure.
pub struct Equations<P: Plant<Watched>, D, S> {
    values: Values<P>,
    run: Run,
    surroundings: Surroundings,
    twins: PhantomData<(D, S)>,
}

impl<P: Plant<Watched>, D: Plant<Slope>, S: Plant<Trace>> Equations<P, D, S> {
    const LEN: usize = P::LEN + P::State::LEN + P::Outputs::LEN;

    /// The plant with its start values.
    pub fn create(origin: &Origin) -> Result<Box<dyn Backend>> {
        let around = Surroundings::new(origin, Self::LEN)?;
        Ok(around.run(Self::LEN, || {
            let (run, surroundings) = (Run::new::<Watched, P>(), around.clone());
            Box::new(Self { values: Values::new(), run, surroundings, twins: PhantomData })
        }))
    }

    #[inline(always)]
    fn inspect<R>(&self, work: impl FnOnce(&Values<P>) -> R) -> R {
        self.surroundings.run(Self::LEN, || work(&self.values))
    }

    #[inline(always)]
    fn change<R>(&mut self, work: impl FnOnce(&mut Values<P>, &mut Run) -> R) -> R {
        self.surroundings.run(
            Self::LEN,
            #[inline(always)]
            || work(&mut self.values, &mut self.run),
        )
    }
}

impl<P: Plant<Watched>, D: Plant<Slope>, S: Plant<Trace>> Backend for Equations<P, D, S> {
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
        self.inspect(|_| Values::<P>::catalog())
    }

    fn read(&mut self, host: &Host, sections: u8, slots: &mut [f64]) -> Result {
        self.change(|values, _| values.read(host.time, sections, slots));
        Ok(())
    }

    fn write(&mut self, _: &Host, slots: &[usize], values: &[f64]) -> Result {
        for (&slot, &value) in slots.iter().zip(values) {
            self.run.disturbed |= self.values.write(slot, value);
        }
        Ok(())
    }

    fn retune(&mut self) -> Result {
        self.change(|values, _| {
            values.plant.calculate();
            // Before the start, parameters arrive in any order and may conflict for a while.
            if values.started { values.plant.check() } else { Ok(()) }
        })
    }

    fn prepare(&self, scratch: &mut Scratch) {
        scratch.ready(P::State::LEN, P::WORK_LIMIT);
    }

    fn set_tolerance(&mut self, tolerance: f64) {
        self.run.set_tolerance(tolerance);
    }

    fn start(&mut self, host: &Host) -> Result {
        self.change(|Values { plant, state, started }, run| {
            plant.check()?;
            run.start::<Twinned<P, D, S>>(plant, state, host.time)?;
            *started = true;
            Ok(())
        })
    }

    fn step(&mut self, host: &mut Host, step: f64) -> Result {
        self.change(|Values { plant, state, .. }, run| {
            run.step::<Twinned<P, D, S>>(plant, state, host.time, step, &mut host.scratch)
        })?;
        if let Some(warning) = &self.run.warning {
            host.warn(warning);
        }
        Ok(())
    }

    fn duplicate(&self) -> Result<Box<dyn Backend>> {
        Ok(self.inspect(|_| {
            Box::new(Self {
                run: self.run.clone(),
                surroundings: self.surroundings.clone(),
                ..*self
            })
        }))
    }

    fn save(&self) -> Result<Records> {
        self.inspect(|values| records::save(values, &self.run))
    }

    fn load(&mut self, records: &Records, time: f64) -> Result<bool> {
        self.change(|values, run| records::load(values, run, records, time))?;
        Ok(self.values.started)
    }

    fn differentiate(&self, host: &Host, shifts: &[f64], seeds: &[f64]) -> Result<Vec<Slope>> {
        Ok(self.inspect(|values| {
            let mut knowns = values.knowns(host.time);
            knowns.iter_mut().zip(shifts).for_each(|(known, shift)| *known += shift);
            analysis::differentiate::<D>(
                &knowns,
                seeds,
                &Values::<P>::stored_states(values.started),
            )
        }))
    }

    fn dependencies(&self, initializing: bool) -> Option<Dependencies> {
        // The linker can't drop what a vtable points to, but it can drop what this would call.
        if const { !cfg!(feature = "describe") } {
            return None;
        }
        Some(
            self.inspect(|_| {
                analysis::dependencies::<S>(&Values::<P>::stored_states(!initializing))
            }),
        )
    }

    fn skipped_hooks(&self) -> Vec<Finding> {
        if const { !cfg!(feature = "describe") } {
            return Vec::new();
        }
        self.inspect(|values| super::groups::skipped_hooks(&values.plant))
    }
}
