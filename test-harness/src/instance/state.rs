//! FMU states.

use std::ptr::null_mut;

use anyhow::{Result, ensure};
use model_description::Causality;

use super::{Handle, Instance};

/// A state that an instance can go back to. It lives until it is freed, or the instance is.
#[derive(Debug)]
pub struct Snapshot {
    owner: Handle,
    state: Handle,
    time: f64,
}

impl Instance<'_> {
    /// `fmi3GetFMUState`.
    pub fn snapshot(&mut self) -> Result<Snapshot> {
        ensure!(
            self.fmu.interface()?.can_get_and_set_fmu_state,
            "this FMU can't get and set its state"
        );
        let mut state = null_mut();
        call!(self, fmi3GetFMUState(&mut state))?;
        Ok(Snapshot { owner: self.handle, state, time: self.time })
    }

    /// `fmi3SetFMUState`.
    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<()> {
        ensure!(snapshot.owner == self.handle, "the snapshot is another instance's");
        self.time = snapshot.time;
        call!(self, fmi3SetFMUState(snapshot.state))
    }

    /// `fmi3FreeFMUState`.
    pub fn free(&mut self, mut snapshot: Snapshot) -> Result<()> {
        ensure!(snapshot.owner == self.handle, "the snapshot is another instance's");
        call!(self, fmi3FreeFMUState(&mut snapshot.state))
    }

    /// The present state as bytes.
    pub fn save_state(&mut self) -> Result<Vec<u8>> {
        self.require_serialization()?;
        let (snapshot, mut size) = (self.snapshot()?, 0);
        call!(self, fmi3SerializedFMUStateSize(snapshot.state, &mut size); "size={size}")?;
        let mut bytes = vec![0; size];
        call!(self, fmi3SerializeFMUState(snapshot.state, bytes.as_mut_ptr(), size); "size={size}")?;
        self.free(snapshot)?;
        Ok(bytes)
    }

    /// Takes on the state that [`Self::save_state`] returned, and its time if the FMU tells it.
    pub fn load_state(&mut self, bytes: &[u8]) -> Result<()> {
        self.require_serialization()?;
        let mut snapshot = Snapshot { owner: self.handle, state: null_mut(), time: self.time };
        call!(self, fmi3DeserializeFMUState(bytes.as_ptr(), bytes.len(), &mut snapshot.state);
            "size={}", bytes.len())?;
        self.restore(&snapshot)?;
        self.free(snapshot)?;
        let mut variables = self.fmu.description().model_variables.iter();
        if let Some(time) = variables.find(|it| it.causality == Causality::Independent) {
            self.time = self.get(&time.name)?.first().copied().unwrap_or(self.time);
        }
        Ok(())
    }

    /// Fails unless the FMU declares that it can serialize its state.
    pub fn require_serialization(&self) -> Result<()> {
        ensure!(
            self.fmu.interface()?.can_serialize_fmu_state,
            "this FMU can't serialize its state"
        );
        Ok(())
    }
}
