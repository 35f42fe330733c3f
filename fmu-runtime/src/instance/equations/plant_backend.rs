//! Answers the instance's calls from a plant's values, its run and its analysis.

use super::analysis::View;
use super::context::Context;
use super::exchanged::Exchanged;
use super::slopes::Direction;
use super::values::Values;
use super::{analysis, records, slopes};
use crate::driver::{INDICATORS, Run, Scratch};
use crate::error::{Error, Kind, Result};
use crate::instance::backend::{
    Backend, Capabilities, Dependencies, Host, Interface, Origin, Records, Update,
};
use crate::instance::catalog::{Entry, Section, extend_for_model_exchange};
use crate::plant::equations::Plant;
use crate::plant::implicit::{forget_failure, has_failed, last_failure, refuse_failure};
use crate::plant::model::Model;
use crate::plant::real::Dual;
use crate::plant::variables::{differs, from_numbers};

/// `DESCRIBES` is set only in the build that writes the description.
pub struct PlantBackend<M: Model, const DESCRIBES: bool> {
    values: Values<M::Stepped>,
    run: Run,
    /// Only in Model Exchange.
    exchange: Option<Box<Exchanged>>,
    context: Context,
}

impl<M: Model, const DESCRIBES: bool> PlantBackend<M, DESCRIBES> {
    const LEN: usize = Values::<M::Stepped>::LEN;

    /// The plant with its start values.
    pub fn create(origin: &Origin) -> Result<Box<dyn Backend>> {
        let around = Context::new(origin, Self::LEN)?;
        Ok(around.run(Self::LEN, || {
            let (values, context) = (Values::new(), around.clone());
            let exchange = (origin.interface == Interface::ModelExchange)
                .then(|| Exchanged::new::<M>().into());
            Box::new(Self { run: Run::new::<M>(&values.plant), values, exchange, context })
        }))
    }

    #[inline]
    fn inspect<R>(&self, work: impl FnOnce(&Values<M::Stepped>) -> R) -> R {
        self.context.run(Self::LEN, || work(&self.values))
    }

    #[inline]
    fn change<R>(
        &mut self,
        work: impl FnOnce(&mut Values<M::Stepped>, &mut Run, Option<&mut Exchanged>) -> R,
    ) -> R {
        self.context
            .run(Self::LEN, || work(&mut self.values, &mut self.run, self.exchange.as_deref_mut()))
    }

    fn view(&self, started: bool) -> View {
        View {
            stored: Values::<M::Stepped>::stored_states(started),
            at_step_start: self.exchange.is_some(),
        }
    }

    fn indicators(&self) -> &'static [[&'static str; 2]] {
        if self.exchange.is_some() { &INDICATORS } else { &[] }
    }
}

impl<M: Model, const DESCRIBES: bool> Backend for PlantBackend<M, DESCRIBES> {
    fn capabilities(&self) -> Capabilities {
        Capabilities {
            experiment: M::Stepped::EXPERIMENT,
            longest_step: M::Stepped::LONGEST_STEP,
            rollback: true,
            serialization: true,
            has_equations: true,
            needs_fixed_step: false,
            needs_own_process: false,
        }
    }

    fn catalog(&self) -> Result<Vec<Entry>> {
        let mut entries = self.inspect(|_| Values::<M::Stepped>::catalog())?;
        if self.exchange.is_some() {
            extend_for_model_exchange(&mut entries, self.indicators());
        }
        Ok(entries)
    }

    fn read(&mut self, host: &Host, sections: u8, slots: &mut [f64]) -> Result {
        forget_failure();
        self.change(|values, run, exchange| match exchange {
            Some(exchange) => exchange.read::<M>(values, run, host, sections, slots),
            None => values.read(host.time, sections, slots),
        });
        if self.exchange.is_none() || !self.values.started {
            return refuse_failure(host.time);
        }
        // The rates have taken the failure up as NaN. An outside solver may then try a shorter step.
        let rates = &slots[Values::<M::Stepped>::RATES..Values::<M::Stepped>::OUTPUTS];
        let has_no_rates =
            Section::Rates.is_in(sections) && rates.first().is_some_and(|it| it.is_nan());
        let Some(failure) = (has_failed() || has_no_rates).then(last_failure).flatten() else {
            return Ok(());
        };
        let error = Error::new(format_args!("at t = {}, {failure}", host.time));
        Err(if host.is_integrating { error.of_kind(Kind::Discard) } else { error })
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
        if M::SCHEME.is_none() {
            scratch.workspace::<M>();
        }
    }

    fn set_tolerance(&mut self, tolerance: f64) {
        self.run.set_tolerance(tolerance);
    }

    fn start(&mut self, host: &Host) -> Result {
        self.change(|values, run, exchange| {
            values.plant.check()?;
            run.start::<M>(&mut values.plant, &mut values.state, host.time)?;
            values.started = true;
            if let Some(exchange) = exchange {
                exchange.start::<M>(values, run, host.time);
            }
            Ok(())
        })
    }

    fn step(&mut self, host: &mut Host, step: f64) -> Result {
        let Host { time, event_handling, ref mut scratch, .. } = *host;
        self.change(|Values { plant, state, .. }, run, _| {
            run.step::<M>(plant, state, time, step, event_handling, scratch)
        })?;
        if let Some(stop) = &self.run.stop {
            host.last_step.needs_event = stop.waiting.is_some();
            host.last_step.ended_at = stop.after.map(|elapsed| time + elapsed);
        }
        self.run.warning.iter().for_each(|warning| host.warn(warning));
        Ok(())
    }

    fn update(&mut self, &Host { time, .. }: &Host) -> Result<Update> {
        self.change(|values, run, exchange| {
            if let Some(exchange) = exchange {
                return exchange.update::<M>(values, run, time);
            }
            let before = values.state;
            run.update::<M>(&mut values.plant, &mut values.state, time)?;
            let state_changed = differs(&before, &values.state);
            let next_time = Some(run.events.next_time).filter(|it| it.is_finite());
            Ok(Update { state_changed, next_time, ..Update::default() })
        })
    }

    fn nominals(&self) -> Option<&[f64]> {
        self.exchange.as_ref().filter(|_| self.values.started).map(|it| it.nominals())
    }

    fn set_state(&mut self, state: &[f64]) {
        self.change(|values, _, _| values.state = from_numbers(state));
    }

    fn complete_step(&mut self, host: &mut Host) -> Result {
        host.last_step.needs_event = self.change(|values, run, exchange| {
            exchange
                .map_or(Ok(false), |exchange| exchange.complete_step::<M>(values, run, host.time))
        })?;
        self.run.warning.iter().for_each(|warning| host.warn(warning));
        Ok(())
    }

    fn duplicate(&self) -> Result<Box<dyn Backend>> {
        Ok(self.inspect(|_| {
            Box::new(Self {
                run: self.run.clone(),
                exchange: self.exchange.clone(),
                context: self.context.clone(),
                ..*self
            })
        }))
    }

    fn save(&self) -> Result<Records> {
        self.inspect(|values| records::save(values, &self.run, self.exchange.as_deref()))
    }

    fn load(&mut self, records: &Records, time: f64) -> Result<bool> {
        self.change(|values, run, exchange| {
            records::load::<M>(values, run, exchange, records, time)
        })?;
        Ok(self.values.started)
    }

    fn differentiate(&self, host: &Host, shifts: &[f64], seeds: &[f64]) -> Result<Vec<Dual>> {
        Ok(self.inspect(|values| {
            let (knowns, view) = (values.knowns(host.time), self.view(values.started));
            let evaluate = |shifts: &[f64], seeds: &[f64]| {
                analysis::differentiate::<M::Differentiated>(&knowns, shifts, seeds, &view)
            };
            let least_size = |slot: usize| {
                let state = slot.checked_sub(Values::<M::Stepped>::STATE);
                state.map(|at| self.run.sizes.of_each[at])
            };
            let mut slopes = slopes::along(
                &evaluate,
                &Direction { knowns: &knowns, shifts, seeds },
                &least_size,
            );
            slopes.extend(self.indicators().iter().map(|_| Dual::new(f64::NAN, f64::NAN)));
            slopes
        }))
    }

    fn dependencies(&self, initializing: bool) -> Option<Dependencies> {
        // This function is in the vtable of every build. The test keeps the tracing out of those that ship.
        if const { !DESCRIBES } {
            return None;
        }
        let traced =
            self.inspect(|_| analysis::dependencies::<M::Traced>(&self.view(!initializing)));
        Some(traced.map(|slots| [slots, vec![Vec::new(); self.indicators().len()]].concat()))
    }

    fn missed_edges(&self) -> Option<Vec<String>> {
        self.run.events.missed_edges()
    }

    fn check_scheme(&self, host: &Host) -> Result {
        self.inspect(|Values { plant, state, .. }| plant.check_scheme(state, host.time.into()))
    }
}
