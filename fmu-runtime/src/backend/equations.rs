//! The backend of a [`Plant`].

use std::marker::PhantomData;
use std::path::Path;

use rustc_hash::FxHashMap;

use super::{Abilities, Backend, Host, Records};
use crate::catalog::{self, Entry, Section, reference_of};
use crate::field::{Role, walk};
use crate::instance::Mode;
use crate::real::{Trace, dependencies};
use crate::simulation::check_ranges;
use crate::{Dual, Plant, Real, Result, Simulation, Solver, Variables, ensure};

const STARTED: &str = "model started";

/// One plant in its three number types: `P` simulates, `D` differentiates and `S` shows structure.
pub struct Equations<P: Plant<f64>, D, S> {
    simulation: Simulation<P>,
    /// Until then, the stored state holds only the start values that an importer may set.
    started: bool,
    twins: PhantomData<(D, S)>,
}

impl<P: Plant<f64>, D: Plant<Dual>, S: Plant<Trace>> Equations<P, D, S> {
    const STATE: usize = 1 + P::LEN;
    const RATES: usize = Self::STATE + P::State::LEN;
    const OUTPUTS: usize = Self::RATES + P::State::LEN;

    /// The plant with its start values.
    pub fn create(_resources: &Path) -> Box<dyn Backend> {
        Box::new(Self { simulation: Simulation::unchecked(), started: false, twins: PhantomData })
    }

    fn entries() -> Vec<Entry> {
        catalog::of_plant(P::FIELDS, P::State::FIELDS, P::Outputs::FIELDS)
    }

    /// For each value of the state, whether it is stored rather than calculated from parameters.
    fn stored_states(started: bool) -> Vec<bool> {
        let mut stored = Vec::new();
        walk(P::State::FIELDS, |path, _| {
            let settable = !path.field.start.is_empty() && path.role() != Role::Internal;
            stored.extend(std::iter::repeat_n(started || settable, path.field.len));
        });
        stored
    }

    #[cold]
    fn initial_state(&self) -> P::State {
        let (mut state, stored) =
            (self.simulation.plant.initial_state(), Self::stored_states(false));
        self.simulation.state.for_each(0, &mut |index, value| {
            if stored[index] {
                state.set(index, value);
            }
        });
        state
    }

    #[inline(never)]
    fn read_seldom_read(&mut self, host: &Host, sections: u8, values: &mut [f64]) {
        if !self.started {
            self.simulation.state = self.initial_state();
        }
        let Simulation { plant, state, .. } = &self.simulation;
        plant.store(&mut values[1..]);
        if Section::Rates.is_in(sections) {
            plant.rates(state, host.time).store(&mut values[Self::RATES..]);
        }
    }

    #[inline(never)]
    fn read_outputs(&self, host: &Host, values: &mut [f64]) {
        let Simulation { plant, state, .. } = &self.simulation;
        plant.outputs(state, host.time).store(&mut values[Self::OUTPUTS..]);
    }

    /// Time, the settings and the stored state, by slot.
    fn knowns(&self, time: f64) -> Vec<f64> {
        [vec![time], self.simulation.plant.to_vec(), self.simulation.state.to_vec()].concat()
    }

    /// The key and the slot of every value that a saved state holds.
    fn saved_slots() -> Vec<(u32, usize)> {
        let entries = Self::entries().into_iter();
        let saved = entries.filter(|entry| entry.is_settable() || entry.section == Section::State);
        saved.flat_map(|entry| entry.element_references().into_iter().zip(entry.slots())).collect()
    }
}

/// Every slot in the number type `T`. `state` gets each state's index and its initial value, and
/// returns the value to use.
fn evaluate<T: Real, P: Plant<T>>(
    known: &dyn Fn(usize) -> T,
    state: &dyn Fn(usize, T) -> T,
) -> Vec<T> {
    let settings: Vec<_> = (1..=P::LEN).map(known).collect();
    let (time, mut plant) = (known(0), P::from_slice(&settings));
    plant.calculate();
    let initial = plant.initial_state().to_vec().into_iter().enumerate();
    let values: Vec<_> = initial.map(|(index, initial)| state(index, initial)).collect();
    let state = P::State::from_slice(&values);
    let (rates, outputs) = (plant.rates(&state, time), plant.outputs(&state, time));
    [vec![time], plant.to_vec(), values, rates.to_vec(), outputs.to_vec()].concat()
}

impl<P: Plant<f64>, D: Plant<Dual>, S: Plant<Trace>> Backend for Equations<P, D, S> {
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
        Ok(Self::entries())
    }

    fn read(&mut self, host: &Host, sections: u8, values: &mut [f64]) -> Result {
        if !self.started || sections & (Section::Settings as u8 | Section::Rates as u8) != 0 {
            self.read_seldom_read(host, sections, values);
        }
        if Section::State.is_in(sections) {
            self.simulation.state.store(&mut values[Self::STATE..]);
        }
        if Section::Outputs.is_in(sections) {
            self.read_outputs(host, values);
        }
        Ok(())
    }

    fn write(&mut self, _: &Host, slots: &[u16], values: &[f64]) -> Result {
        for (&slot, &value) in slots.iter().zip(values) {
            match usize::from(slot).checked_sub(Self::STATE) {
                None => self.simulation.plant.set(usize::from(slot) - 1, value),
                Some(index) => self.simulation.state.set(index, value),
            }
        }
        Ok(())
    }

    fn retune(&mut self) -> Result {
        self.simulation.plant.calculate();
        // Before the start, parameters arrive in any order and may conflict for a while.
        if self.started { self.simulation.plant.check() } else { Ok(()) }
    }

    fn set_tolerance(&mut self, tolerance: f64) {
        self.simulation.solver = Solver::new(P::WORK_LIMIT, tolerance);
    }

    fn start(&mut self, _: &Host) -> Result {
        self.simulation.plant.check()?;
        self.simulation.state = self.initial_state();
        self.started = true;
        Ok(())
    }

    #[inline(always)]
    fn step(&mut self, host: &mut Host, step: f64, values: &mut [f64]) -> Result {
        let forced_before = self.simulation.solver.forced_steps();
        self.simulation
            .advance(host.time, step, |state| state.store(&mut values[Self::STATE..]))?;
        let forced = self.simulation.solver.forced_steps() - forced_before;
        if forced > 0 {
            host.log.event(format_args!(
                "after t = {}, {forced} inner steps missed the tolerance to keep to the work limit",
                host.time
            ));
        }
        Ok(())
    }

    fn duplicate(&self) -> Result<Box<dyn Backend>> {
        Ok(Box::new(Self { simulation: self.simulation.clone(), ..*self }))
    }

    fn save(&self) -> Result<Records> {
        let (knowns, mut solver) = (self.knowns(0.0), self.simulation.solver);
        let stored = Self::stored_states(self.started);
        let slots = Self::saved_slots().into_iter();
        let slots = slots.filter(|&(_, slot)| slot < Self::STATE || stored[slot - Self::STATE]);
        let mut records = vec![(reference_of(STARTED), f64::from(self.started))];
        records.extend(solver.memory().map(|(name, value)| (reference_of(name), *value)));
        records.extend(slots.map(|(key, slot)| (key, knowns[slot])));
        Ok(records)
    }

    fn load(&mut self, records: &Records, mode: Mode) -> Result {
        let mut records: FxHashMap<u32, f64> = records.iter().copied().collect();
        self.started = records.remove(&reference_of(STARTED)) == Some(1.0);
        let suits_mode = mode == Mode::Terminated || self.started == (mode == Mode::Step);
        ensure!(suits_mode, "the state contradicts itself about its mode");
        let Simulation { plant, state, solver, .. } = &mut self.simulation;
        for (name, value) in solver.memory() {
            *value = records.remove(&reference_of(name)).unwrap_or(*value);
        }
        ensure!(solver.is_sound(), "the state holds impossible solver memory");

        // What the records lack was added since, and takes the value that it would start with.
        let saved = Self::saved_slots().into_iter();
        let found = saved.filter_map(|(key, slot)| Some((slot, records.remove(&key)?)));
        let (settings, states): (Vec<_>, Vec<_>) = found.partition(|(slot, _)| *slot < Self::STATE);
        ensure!(records.is_empty(), "the state holds variables that this version of the FMU lacks");
        settings.into_iter().for_each(|(slot, value)| plant.set(slot - 1, value));
        check_ranges(P::FIELDS, &plant.to_vec())?;
        plant.calculate();
        *state = plant.initial_state();
        states.into_iter().for_each(|(slot, value)| state.set(slot - Self::STATE, value));
        self.retune()
    }

    fn differentiate(&self, host: &Host, seeds: &[f64]) -> Result<Vec<f64>> {
        let (knowns, stored) = (self.knowns(host.time), Self::stored_states(self.started));
        let known = |slot: usize| Dual::new(knowns[slot], seeds[slot]);
        let slots = evaluate::<Dual, D>(&known, &|index, initial| match Self::STATE + index {
            slot if stored[index] => known(slot),
            slot => initial + Dual::new(0.0, seeds[slot]),
        });
        Ok(slots.into_iter().map(|value| value.eps).collect())
    }

    fn dependencies(&self, initializing: bool) -> Option<Vec<Vec<usize>>> {
        if !cfg!(feature = "describe") {
            // The linker can't drop what a vtable points to, but it can drop what this would call.
            return None;
        }
        let stored = Self::stored_states(!initializing);
        let state = |index: usize, initial| {
            if stored[index] { Trace::known(Self::STATE + index) } else { initial }
        };
        dependencies(&|| evaluate::<Trace, S>(&Trace::known, &state))
    }
}
