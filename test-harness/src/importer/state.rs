//! FMU states.

use std::collections::HashMap;
use std::ptr::null_mut;

use anyhow::{Result, ensure};
use model_description::Causality;

use super::api::Handle;
use super::engine::{Experiment, SolverMemory};
use super::instance::{Instance, Phase, Progress};
use super::link::call;

/// A state that an instance can go back to. It lives until it is freed, or the instance is.
#[derive(Debug)]
pub struct Snapshot {
    owner: u64,
    state: Handle,
    time: f64,
    phase: Phase,
    progress: Progress,
    memory: SolverMemory,
    sizes: HashMap<u32, usize>,
}

impl Instance<'_> {
    /// `fmi3GetFMUState`.
    pub fn snapshot(&mut self) -> Result<Snapshot> {
        ensure!(
            self.fmu().interface()?.can_get_and_set_fmu_state,
            "this FMU can't get and set its state"
        );
        self.finish_event()?;
        // The solver keeps only its memory through a restore, so it does here too, and the two runs agree.
        self.engine.resume(self.time, self.engine.memory(), self.experiment);
        self.link()?.only_goes_forward.set(false);
        let mut snapshot = self.empty_snapshot();
        call!(self.link()?, fmi3GetFMUState(&mut snapshot.state))?;
        Ok(snapshot)
    }

    fn empty_snapshot(&self) -> Snapshot {
        let Self { serial: owner, time, phase, progress, .. } = *self;
        Snapshot {
            owner,
            state: null_mut(),
            time,
            phase,
            progress,
            memory: self.engine.memory(),
            sizes: self.catalog.sizes.clone(),
        }
    }

    /// `fmi3SetFMUState`.
    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<()> {
        ensure!(snapshot.owner == self.serial, "the snapshot is another instance's");
        call!(self.link()?, fmi3SetFMUState(snapshot.state))?;
        (self.time, self.phase, self.progress) = (snapshot.time, snapshot.phase, snapshot.progress);
        self.catalog.sizes.clone_from(&snapshot.sizes);
        self.arrays.clear();
        self.engine.resume(self.time, snapshot.memory, self.experiment);
        Ok(())
    }

    /// Goes on from a restored state as from that time, in a run with these settings.
    pub(crate) fn resume(&mut self, time: f64, experiment: Option<Experiment>) {
        (self.time, self.experiment) = (time, experiment.unwrap_or(self.experiment));
        self.engine.resume(time, self.engine.memory(), self.experiment);
    }

    /// `fmi3FreeFMUState`.
    pub fn free(&mut self, mut snapshot: Snapshot) -> Result<()> {
        ensure!(snapshot.owner == self.serial, "the snapshot is another instance's");
        call!(self.link()?, fmi3FreeFMUState(&mut snapshot.state))
    }

    /// The present state as bytes.
    pub fn save_state(&mut self) -> Result<Vec<u8>> {
        self.require_serialization()?;
        self.engine.resume(self.time, SolverMemory::default(), self.experiment);
        let (snapshot, mut size) = (self.snapshot()?, 0);
        call!(self.link()?, fmi3SerializedFMUStateSize(snapshot.state, &mut size); "size={size}")?;
        let mut bytes = vec![0; size];
        call!(self.link()?, fmi3SerializeFMUState(snapshot.state, bytes.as_mut_ptr(), size); "size={size}")?;
        self.free(snapshot)?;
        Ok(bytes)
    }

    /// Takes on the state that [`Self::save_state`] returned, with the sizes of its arrays, and its
    /// time if the FMU tells it.
    pub fn load_state(&mut self, bytes: &[u8]) -> Result<()> {
        self.load_state_and_time(bytes).map(drop)
    }

    /// The same, and gives that time.
    pub(crate) fn load_state_and_time(&mut self, bytes: &[u8]) -> Result<Option<f64>> {
        self.require_serialization()?;
        // Only an event tells the solver when the next timed one is due.
        let progress = Progress { event_waits: self.has_event_mode(), ..Progress::default() };
        let mut snapshot = Snapshot {
            phase: Phase::Advancing,
            progress,
            memory: SolverMemory::default(),
            ..self.empty_snapshot()
        };
        call!(self.link()?, fmi3DeserializeFMUState(bytes.as_ptr(), bytes.len(), &mut snapshot.state);
            "size={}", bytes.len())?;
        self.restore(&snapshot)?;

        let variables = self.fmu().description().model_variables.iter();
        let with = |causality| variables.clone().filter(move |it| it.causality == causality);
        let mut clock = self.select_variables(with(Causality::Independent));
        let time = match self.read(&mut clock) {
            Ok(()) => clock.numbers().next(),
            // Dymola's FMUs declare time, but refuse to tell it.
            Err(_) => self.restore(&snapshot).map(|()| None)?,
        };
        self.free(snapshot)?;
        self.resume(time.unwrap_or(self.time), None);
        let mut sizes = self.select_variables(with(Causality::StructuralParameter));
        self.read(&mut sizes)?;
        self.engine.resize(&sizes)?;
        self.catalog.take_sizes(&sizes).map(|()| time)
    }

    /// Fails unless the FMU declares that it can serialize its state.
    pub fn require_serialization(&self) -> Result<()> {
        ensure!(
            self.fmu().interface()?.can_serialize_fmu_state,
            "this FMU can't serialize its state"
        );
        Ok(())
    }
}
