//! Answers the instance's calls from a plant's values, its run and its analysis.

use std::marker::PhantomData;

use super::analysis::View;
use super::surroundings::Surroundings;
use super::values::Values;
use super::{analysis, records};
use crate::backend::seam::{
    Abilities, Backend, Dependencies, Finding, Host, Interface, Origin, Records, Update,
};
use crate::catalog::{Entry, Section, open_to_solvers};
use crate::driver::{Exchange, INDICATORS, Run, Scratch, Twinned};
use crate::ensure;
use crate::error::Result;
use crate::plant::Plant;
use crate::real::{Slope, Trace, Watched};
use crate::rules::has_own_step;
use crate::variables::{Variables, from_numbers};

/// One plant in three number types: `P` simulates, `D` differentiates and `S` shows structure.
pub struct Equations<P: Plant<Watched>, D, S> {
    values: Values<P>,
    run: Run,
    /// Only in Model Exchange.
    exchange: Option<Box<Exchange>>,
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
            let exchange = (origin.interface == Interface::ModelExchange).then(Box::default);
            Box::new(Self {
                values: Values::new(),
                run,
                exchange,
                surroundings,
                twins: PhantomData,
            })
        }))
    }

    #[inline(always)]
    fn inspect<R>(&self, work: impl FnOnce(&Values<P>) -> R) -> R {
        self.surroundings.run(Self::LEN, || work(&self.values))
    }

    #[inline(always)]
    fn change<R>(
        &mut self,
        work: impl FnOnce(&mut Values<P>, &mut Run, Option<&mut Exchange>) -> R,
    ) -> R {
        self.surroundings.run(
            Self::LEN,
            #[inline(always)]
            || work(&mut self.values, &mut self.run, self.exchange.as_deref_mut()),
        )
    }

    /// The one copy of the outputs' equations.
    #[inline(never)]
    fn read_at(&mut self, time: f64, sections: u8, slots: &mut [f64]) {
        self.change(|values, _, _| values.read(time, sections, slots));
    }

    /// To an outside solver, each moment is the start of a step.
    #[inline(never)]
    fn read_for_solver(&mut self, time: f64, sections: u8, slots: &mut [f64]) {
        self.read_at(time, Section::State as u8, slots);
        let started = self.change(|Values { plant, state, started }, _, _| {
            plant.before_step(state);
            std::mem::replace(started, true)
        });
        self.read_at(time, sections & !(Section::State as u8), slots);
        self.change(|values, run, exchange| {
            (values.state, values.started) = (from_numbers(&slots[Values::<P>::STATE..]), started);
            if let Some(exchange) = exchange.filter(|_| Section::Indicators.is_in(sections)) {
                let Values { plant, state, .. } = values;
                let found = exchange.indicators::<Twinned<P, D, S>>(run, plant, state, time);
                slots[Values::<P>::INDICATORS..].copy_from_slice(&found);
            }
        });
    }

    fn view(&self, started: bool) -> View {
        View { stored: Values::<P>::stored_states(started), at_step_start: self.exchange.is_some() }
    }

    fn indicators(&self) -> &'static [[&'static str; 2]] {
        if self.exchange.is_some() { &INDICATORS } else { &[] }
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
            needs_fixed_step: false,
            needs_own_process: false,
        }
    }

    fn catalog(&self) -> Result<Vec<Entry>> {
        let mut entries = self.inspect(|_| Values::<P>::catalog())?;
        if self.exchange.is_some() {
            open_to_solvers(&mut entries, self.indicators());
        }
        Ok(entries)
    }

    fn read(&mut self, host: &Host, sections: u8, slots: &mut [f64]) -> Result {
        if self.exchange.is_some() {
            self.read_for_solver(host.time, sections, slots);
        } else {
            self.read_at(host.time, sections, slots);
        }
        Ok(())
    }

    fn write(&mut self, _: &Host, slots: &[u32], values: &[f64]) -> Result {
        for (&slot, &value) in slots.iter().zip(values) {
            self.run.disturbed |= self.values.write(slot as usize, value);
        }
        Ok(())
    }

    fn retune(&mut self) -> Result {
        self.change(|values, _, _| {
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
        self.change(|Values { plant, state, started }, run, exchange| {
            plant.check()?;
            run.start::<Twinned<P, D, S>>(plant, state, host.time)?;
            if let Some(exchange) = exchange {
                exchange.arm::<Twinned<P, D, S>>(run, plant, state, host.time);
            }
            *started = true;
            Ok(())
        })
    }

    fn step(&mut self, host: &mut Host, step: f64) -> Result {
        let Host { time, handover, ref mut scratch, .. } = *host;
        self.change(|Values { plant, state, .. }, run, _| {
            run.step::<Twinned<P, D, S>>(plant, state, time, step, handover, scratch)
        })?;
        if let Some(stop) = &self.run.stop {
            host.outcome.needs_event = stop.waiting.is_some();
            host.outcome.ended_at = stop.after.map(|elapsed| time + elapsed);
        }
        self.run.warning.iter().for_each(|warning| host.warn(warning));
        Ok(())
    }

    fn update(&mut self, &Host { time, .. }: &Host) -> Result<Update> {
        self.change(|Values { plant, state, .. }, run, exchange| {
            // A timed event is the only way to cap an outside solver's steps.
            let cap = if exchange.is_some() { P::LONGEST_INNER_STEP } else { f64::INFINITY };
            let state_changed = match exchange {
                Some(exchange) => exchange.update::<Twinned<P, D, S>>(run, plant, state, time)?,
                None => run.update::<Twinned<P, D, S>>(plant, state, time)?,
            };
            let next_time = Some(run.events.next_time.min(time + cap)).filter(|it| it.is_finite());
            Ok(Update { state_changed, needs_update: false, next_time })
        })
    }

    fn require_complete_rates(&self) -> Result {
        ensure!(
            P::RATES_ARE_COMPLETE || !self.inspect(|values| has_own_step(&values.plant)),
            "the plant's physics is in its own `step`. Move it to `rates` and `events`, then \
             remove that `step` or set `RATES_ARE_COMPLETE`"
        );
        Ok(())
    }

    fn set_state(&mut self, state: &[f64]) {
        self.change(|values, _, _| values.state = from_numbers(state));
    }

    fn complete_step(&mut self, host: &mut Host) -> Result {
        host.outcome.needs_event = self.change(|Values { plant, state, .. }, run, exchange| {
            exchange.map_or(Ok(false), |exchange| {
                exchange.complete_step::<Twinned<P, D, S>>(run, plant, state, host.time)
            })
        })?;
        self.run.warning.iter().for_each(|warning| host.warn(warning));
        Ok(())
    }

    fn duplicate(&self) -> Result<Box<dyn Backend>> {
        Ok(self.inspect(|_| {
            Box::new(Self {
                run: self.run.clone(),
                exchange: self.exchange.clone(),
                surroundings: self.surroundings.clone(),
                ..*self
            })
        }))
    }

    fn save(&self) -> Result<Records> {
        self.inspect(|values| records::save(values, &self.run, self.exchange.as_deref()))
    }

    fn load(&mut self, records: &Records, time: f64) -> Result<bool> {
        self.change(|values, run, exchange| records::load(values, run, exchange, records, time))?;
        Ok(self.values.started)
    }

    fn differentiate(&self, host: &Host, shifts: &[f64], seeds: &[f64]) -> Result<Vec<Slope>> {
        Ok(self.inspect(|values| {
            let mut knowns = values.knowns(host.time);
            knowns.iter_mut().zip(shifts).for_each(|(known, shift)| *known += shift);
            let mut slopes =
                analysis::differentiate::<D>(&knowns, seeds, &self.view(values.started));
            slopes.extend(self.indicators().iter().map(|_| Slope::new(f64::NAN, f64::NAN)));
            slopes
        }))
    }

    fn dependencies(&self, initializing: bool) -> Option<Dependencies> {
        // The linker can't drop what a vtable points to, but it can drop what this would call.
        if const { !cfg!(feature = "describe") } {
            return None;
        }
        let traced = self.inspect(|_| analysis::dependencies::<S>(&self.view(!initializing)));
        Some(traced.map(|slots| [slots, vec![Vec::new(); self.indicators().len()]].concat()))
    }

    fn skipped_hooks(&self) -> Vec<Finding> {
        if const { !cfg!(feature = "describe") } {
            return Vec::new();
        }
        self.inspect(|values| super::groups::skipped_hooks(&values.plant))
    }
}
