//! A plant's values as an outside solver sees them.

use super::values::Values;
use crate::driver::{Exchange, Point, Run};
use crate::error::Result;
use crate::instance::backend::{Host, Update};
use crate::instance::catalog::Section;
use crate::plant::equations::Plant;
use crate::plant::field::walk;
use crate::plant::model::Model;
use crate::plant::real::Switching;
use crate::plant::variables::Variables;

#[derive(Clone)]
pub struct Exchanged {
    exchange: Exchange,
    /// The slot of each Boolean or enum output, and its value since the last event.
    held: Vec<(usize, f64)>,
    /// Room for all slots, if there are such outputs.
    slots: Vec<f64>,
}

fn point<'a, M: Model>(
    values: &'a mut Values<M::Stepped>,
    run: &'a mut Run,
    time: f64,
) -> Point<'a, M> {
    Point { run, plant: &mut values.plant, state: &mut values.state, time }
}

impl Exchanged {
    pub fn new<M: Model>() -> Self {
        let mut held = Vec::new();
        walk(<M::Stepped as Plant<Switching>>::Outputs::FIELDS, |path, first| {
            let slots = (first..first + path.field.len).filter(|_| path.field.is_choice());
            held.extend(slots.map(|at| (Values::<M::Stepped>::OUTPUTS + at, 0.0)));
        });
        let slots = vec![0.0; if held.is_empty() { 0 } else { Values::<M::Stepped>::INDICATORS }];
        Self { exchange: Exchange::new::<M>(), held, slots }
    }

    pub fn nominals(&self) -> &[f64] {
        &self.exchange.nominals
    }

    pub fn start<M: Model>(&mut self, values: &mut Values<M::Stepped>, run: &mut Run, time: f64) {
        self.exchange.start(&mut point::<M>(values, run, time));
        self.hold_booleans::<M>(values, time);
    }

    #[inline(never)]
    pub fn read<M: Model>(
        &mut self,
        values: &mut Values<M::Stepped>,
        run: &mut Run,
        host: &Host,
        sections: u8,
        slots: &mut [f64],
    ) {
        let (state, rates) = (Section::State as u8, Section::Rates as u8);
        values.read(host.time, sections & state, slots);
        let of_equations = if values.started { sections & !rates } else { sections };
        read_on_copy::<M>(&mut self.exchange, values, host.time, of_equations & !state, slots);
        let is_started = values.started;
        let point = &mut point::<M>(values, run, host.time);
        if Section::Rates.is_in(sections) && is_started {
            slots[Values::<M::Stepped>::RATES..Values::<M::Stepped>::OUTPUTS]
                .copy_from_slice(self.exchange.rates(point));
        }
        if Section::Indicators.is_in(sections) {
            slots[Values::<M::Stepped>::INDICATORS..]
                .copy_from_slice(&self.exchange.indicators(point));
        }
        if host.is_integrating {
            self.held.iter().for_each(|&(slot, value)| slots[slot] = value);
        }
    }

    /// Whether the solver's last step calls for Event Mode.
    pub fn complete_step<M: Model>(
        &mut self,
        values: &mut Values<M::Stepped>,
        run: &mut Run,
        time: f64,
    ) -> Result<bool> {
        self.read_booleans::<M>(values, time);
        let has_flipped = self.held.iter().any(|&(slot, value)| self.slots[slot] != value);
        Ok(has_flipped || self.exchange.complete_step(&mut point::<M>(values, run, time))?)
    }

    pub fn update<M: Model>(
        &mut self,
        values: &mut Values<M::Stepped>,
        run: &mut Run,
        time: f64,
    ) -> Result<Update> {
        let changes = self.exchange.update(&mut point::<M>(values, run, time))?;
        self.hold_booleans::<M>(values, time);
        // A timed event is the only way to cap an outside solver's steps.
        let next_time = run.events.next_time.min(time + M::Stepped::LONGEST_INNER_STEP);
        Ok(Update {
            state_changed: changes.state,
            nominals_changed: changes.nominals,
            needs_update: false,
            next_time: next_time.is_finite().then_some(next_time),
        })
    }

    fn read_booleans<M: Model>(&mut self, values: &mut Values<M::Stepped>, time: f64) {
        if !self.held.is_empty() {
            read_on_copy::<M>(
                &mut self.exchange,
                values,
                time,
                Section::Outputs as u8,
                &mut self.slots,
            );
        }
    }

    fn hold_booleans<M: Model>(&mut self, values: &mut Values<M::Stepped>, time: f64) {
        self.read_booleans::<M>(values, time);
        self.held.iter_mut().for_each(|(slot, value)| *value = self.slots[*slot]);
    }

    pub fn save(&self, record: &mut dyn FnMut(&str, f64)) {
        self.exchange.save(record);
    }

    pub fn load(&mut self, take: &mut dyn FnMut(&str) -> Option<f64>) {
        self.exchange.load(take);
    }

    pub fn resume<M: Model>(&mut self, values: &mut Values<M::Stepped>, run: &mut Run, time: f64) {
        self.exchange.resume(&mut point::<M>(values, run, time));
        self.hold_booleans::<M>(values, time);
    }
}

/// Model Exchange has no communication steps, so `before_step` runs, on a copy, before every read.
fn read_on_copy<M: Model>(
    exchange: &mut Exchange,
    values: &mut Values<M::Stepped>,
    time: f64,
    sections: u8,
    slots: &mut [f64],
) {
    let (state, started) = (values.state, std::mem::replace(&mut values.started, true));
    values.plant.before_step(&mut values.state);
    values.read(time, sections, slots);
    let outputs = &slots[Values::<M::Stepped>::OUTPUTS..Values::<M::Stepped>::INDICATORS];
    // A solver's error may have taken the state past a bound, where the outputs are undefined.
    if Section::Outputs.is_in(sections)
        && !outputs.iter().all(|output| output.is_finite())
        && let Some(clamped) = exchange.clamped::<M>(&values.state)
    {
        values.state = clamped;
        values.read(time, Section::Outputs as u8, slots);
    }
    (values.state, values.started) = (state, started);
}
