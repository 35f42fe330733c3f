//! Passes calls on to the plant, and keeps the `audit.` parameters in the slots after the plant's.

use super::parameters::Parameters;
use super::schedule::{Progress, Schedule};
use crate::driver::Scratch;
use crate::error::Result;
use crate::instance::backend::{
    Backend, Capabilities, Dependencies, Host, Interface, Records, Update,
};
use crate::instance::catalog::{Entry, Section, append, next_slot, reference_of};
use crate::plant::field::{Field, walk};
use crate::plant::real::Dual;
use crate::plant::variables::Variables;

/// The default of `audit.time`, in default steps: early, so that short runs get there, and inside a
/// step.
const STEPS_TO_FAULT: f64 = 2.5;
const STORM_EVENTS_PER_STEP: f64 = 20.0;

pub struct Injector {
    plant: Box<dyn Backend>,
    /// The slot of the first parameter.
    first: usize,
    is_exchanged: bool,
    parameters: Parameters,
    schedule: Schedule,
}

impl Injector {
    pub fn around(plant: Box<dyn Backend>, interface: Interface) -> Result<Box<dyn Backend>> {
        let mut parameters = Parameters::default();
        parameters.audit.time = STEPS_TO_FAULT * plant.capabilities().experiment.step;
        Ok(Box::new(Self {
            first: next_slot(&plant.catalog()?),
            plant,
            is_exchanged: interface == Interface::ModelExchange,
            parameters,
            schedule: Schedule::default(),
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

impl Backend for Injector {
    fn capabilities(&self) -> Capabilities {
        let faults = &self.parameters.audit;
        Capabilities {
            needs_fixed_step: faults.fixed_step,
            needs_own_process: faults.one_instance,
            ..self.plant.capabilities()
        }
    }

    fn catalog(&self) -> Result<Vec<Entry>> {
        let mut entries = self.plant.catalog()?;
        append(&mut entries, Parameters::<f64>::FIELDS, Section::Settings, &|_| false);
        Ok(entries)
    }

    fn read(&mut self, host: &Host, sections: u8, values: &mut [f64]) -> Result {
        if self.is_exchanged && Section::Rates.is_in(sections) {
            self.schedule.fail_if_due(&self.parameters.audit, host.time)?;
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
        self.schedule.start(&self.parameters.audit, host.time);
        self.plant.start(host)
    }

    fn step(&mut self, host: &mut Host, step: f64) -> Result {
        self.schedule.step(&self.parameters.audit, &mut *self.plant, host, step)
    }

    fn update(&mut self, host: &Host) -> Result<Update> {
        let mut update = self.plant.update(host)?;
        if self.parameters.audit.event_storm {
            let spacing = self.plant.capabilities().experiment.step / STORM_EVENTS_PER_STEP;
            self.schedule.storm(&mut update, host.time, spacing);
            // In Co-Simulation the steps report the storm's events, so they are not announced.
            let announced =
                self.schedule.next_time().filter(|_| self.is_exchanged && !update.needs_update);
            update.next_time = update.next_time.into_iter().chain(announced).reduce(f64::min);
        }
        Ok(update)
    }

    fn set_state(&mut self, state: &[f64]) {
        self.plant.set_state(state);
    }

    fn complete_step(&mut self, host: &mut Host) -> Result {
        let faults = &self.parameters.audit;
        self.schedule.fail_for_good_if_due(faults, host.time)?;
        self.plant.complete_step(host)?;
        self.schedule.conclude_step(faults, host, host.time, faults.event_storm);
        Ok(())
    }

    fn duplicate(&self) -> Result<Box<dyn Backend>> {
        Ok(Box::new(Self {
            plant: self.plant.duplicate()?,
            schedule: self.schedule.clone(),
            ..*self
        }))
    }

    fn save(&self) -> Result<Records> {
        let mut records = self.plant.save()?;
        records.extend(keys::<Parameters>().into_iter().zip(self.parameters.to_vec()));
        records.extend(keys::<Progress>().into_iter().zip(self.schedule.progress.to_vec()));
        Ok(records)
    }

    fn load(&mut self, records: &Records, time: f64) -> Result<bool> {
        let mut records = records.clone();
        take(&mut self.parameters, &mut records);
        // A state of the ordinary FMU holds no schedule, which then counts from the state's time.
        self.schedule.start(&self.parameters.audit, time);
        take(&mut self.schedule.progress, &mut records);
        self.plant.load(&records, time)
    }

    fn differentiate(&self, host: &Host, shifts: &[f64], seeds: &[f64]) -> Result<Vec<Dual>> {
        let (plants, own) = seeds.split_at(self.first);
        let mut slopes = self.plant.differentiate(host, shifts, plants)?;
        slopes.extend(
            self.parameters
                .to_vec()
                .into_iter()
                .zip(own)
                .map(|(value, &seed)| Dual::new(value, seed)),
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

    fn check_scheme(&self, host: &Host) -> Result {
        self.plant.check_scheme(host)
    }
}
