//! Passes calls on to the plant, and keeps the `audit.` parameters in the slots after the plant's.

use super::performance::{Performance, Progress};
use super::script::Parameters;
use crate::backend::seam::{
    Abilities, Backend, Dependencies, Finding, Host, Interface, Records, Update,
};
use crate::catalog::{Entry, Section, append, next_slot, reference_of};
use crate::driver::Scratch;
use crate::error::Result;
use crate::field::{Field, walk};
use crate::real::Slope;
use crate::variables::Variables;

/// The start of `audit.time`, in default steps: early, so that short runs get there, and within a step.
const STEPS_TO_CUE: f64 = 2.5;
const STORM_EVENTS_PER_STEP: f64 = 20.0;

pub struct Scripted {
    plant: Box<dyn Backend>,
    /// The slot of the first parameter.
    first: usize,
    is_exchanged: bool,
    parameters: Parameters,
    performance: Performance,
}

impl Scripted {
    pub fn around(plant: Box<dyn Backend>, interface: Interface) -> Result<Box<dyn Backend>> {
        let mut parameters = Parameters::default();
        parameters.audit.time = STEPS_TO_CUE * plant.abilities().experiment.step;
        Ok(Box::new(Self {
            first: next_slot(&plant.catalog()?),
            plant,
            is_exchanged: interface == Interface::ModelExchange,
            parameters,
            performance: Performance::default(),
        }))
    }
}

/// The key in saved states of each of a struct's numbers.
fn keys<V: Variables<f64>>() -> Vec<u32> {
    let (fields, mut keys): (&[Field], _) = (V::FIELDS, Vec::new());
    walk(fields, |path, _| keys.push(reference_of(&format!("script {}", path.name()))));
    keys
}

fn take<V: Variables<f64>>(variables: &mut V, records: &mut Records) {
    for (index, key) in keys::<V>().into_iter().enumerate() {
        records.extract_if(.., |it| it.0 == key).for_each(|(_, value)| variables.set(index, value));
    }
}

impl Backend for Scripted {
    fn abilities(&self) -> Abilities {
        let script = &self.parameters.audit;
        Abilities {
            needs_fixed_step: script.fixed_step,
            needs_own_process: script.one_instance,
            ..self.plant.abilities()
        }
    }

    fn catalog(&self) -> Result<Vec<Entry>> {
        let mut entries = self.plant.catalog()?;
        append(&mut entries, Parameters::<f64>::FIELDS, Section::Settings, &[]);
        Ok(entries)
    }

    fn read(&mut self, host: &Host, sections: u8, values: &mut [f64]) -> Result {
        if self.is_exchanged && Section::Rates.is_in(sections) {
            self.performance.fail_on_cue(&self.parameters.audit, host.time)?;
        }
        let (plants, own) = values.split_at_mut(self.first);
        self.parameters.store(own);
        self.plant.read(host, sections, plants)
    }

    fn write(&mut self, host: &Host, slots: &[u32], values: &[f64]) -> Result {
        for (&slot, &value) in slots.iter().zip(values) {
            match (slot as usize).checked_sub(self.first) {
                Some(own) => self.parameters.set(own, value),
                None => self.plant.write(host, &[slot], &[value])?,
            }
        }
        Ok(())
    }

    fn retune(&mut self) -> Result {
        self.plant.retune()
    }

    fn prepare(&self, scratch: &mut Scratch) {
        self.plant.prepare(scratch);
    }

    fn set_tolerance(&mut self, tolerance: f64) {
        self.plant.set_tolerance(tolerance);
    }

    fn start(&mut self, host: &Host) -> Result {
        self.performance.start(&self.parameters.audit, host.time);
        self.plant.start(host)
    }

    fn step(&mut self, host: &mut Host, step: f64) -> Result {
        self.performance.step(&self.parameters.audit, &mut *self.plant, host, step)
    }

    fn update(&mut self, host: &Host) -> Result<Update> {
        let mut update = self.plant.update(host)?;
        if self.parameters.audit.event_storm {
            let spacing = self.plant.abilities().experiment.step / STORM_EVENTS_PER_STEP;
            self.performance.storm(&mut update, host.time, spacing);
            // In Co-Simulation it is the steps that tell of the storm.
            let announced =
                self.performance.next_time().filter(|_| self.is_exchanged && !update.needs_update);
            update.next_time = update.next_time.into_iter().chain(announced).reduce(f64::min);
        }
        Ok(update)
    }

    fn require_complete_rates(&self) -> Result {
        self.plant.require_complete_rates()
    }

    fn set_state(&mut self, state: &[f64]) {
        self.plant.set_state(state);
    }

    fn complete_step(&mut self, host: &mut Host) -> Result {
        let script = &self.parameters.audit;
        self.performance.break_down_on_cue(script, host.time)?;
        self.plant.complete_step(host)?;
        self.performance.conclude_step(script, host, host.time, script.event_storm);
        Ok(())
    }

    fn duplicate(&self) -> Result<Box<dyn Backend>> {
        Ok(Box::new(Self {
            plant: self.plant.duplicate()?,
            performance: self.performance.clone(),
            ..*self
        }))
    }

    fn save(&self) -> Result<Records> {
        let mut records = self.plant.save()?;
        records.extend(keys::<Parameters>().into_iter().zip(self.parameters.to_vec()));
        records.extend(keys::<Progress>().into_iter().zip(self.performance.progress.to_vec()));
        Ok(records)
    }

    fn load(&mut self, records: &Records, time: f64) -> Result<bool> {
        let mut records = records.clone();
        take(&mut self.parameters, &mut records);
        // A state of the ordinary FMU has no progress, and the script then counts from its time.
        self.performance.start(&self.parameters.audit, time);
        take(&mut self.performance.progress, &mut records);
        self.plant.load(&records, time)
    }

    fn differentiate(&self, host: &Host, shifts: &[f64], seeds: &[f64]) -> Result<Vec<Slope>> {
        let (plants, own) = seeds.split_at(self.first);
        let mut slopes = self.plant.differentiate(host, shifts, plants)?;
        slopes.extend(
            self.parameters
                .to_vec()
                .into_iter()
                .zip(own)
                .map(|(value, &seed)| Slope::new(value, seed)),
        );
        Ok(slopes)
    }

    fn dependencies(&self, initializing: bool) -> Option<Dependencies> {
        let own = (self.first..).take(Parameters::<f64>::LEN).map(|slot| vec![slot]);
        Some(
            self.plant
                .dependencies(initializing)?
                .map(|plants| plants.into_iter().chain(own).collect()),
        )
    }

    fn skipped_hooks(&self) -> Vec<Finding> {
        self.plant.skipped_hooks()
    }
}
