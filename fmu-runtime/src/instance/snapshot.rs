//! FMU states in memory. The instance owns them, and gives out handles.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::saved_state::SavedState;
use super::{Instance, Mode};
use crate::backend::Backend;
use crate::{Error, Result};

pub struct Snapshot {
    mode: Mode,
    time: f64,
    stop_time: Option<f64>,
    backend: Box<dyn Backend>,
}

impl Instance {
    /// Takes a snapshot, into the one that `reuse` names if any, and returns its handle.
    pub fn snapshot(&mut self, reuse: Option<usize>) -> Result<usize> {
        let (mode, time, stop_time) = (self.mode, self.host.time, self.host.stop_time);
        let snapshot = Snapshot { mode, time, stop_time, backend: self.backend.duplicate()? };
        let Some(handle) = reuse else { return Ok(self.keep(snapshot)) };
        *self.snapshots.get_mut(&handle).ok_or_else(unknown_handle)? = snapshot;
        Ok(handle)
    }

    pub fn restore(&mut self, handle: usize) -> Result {
        let snapshot = self.snapshots.get(&handle).ok_or_else(unknown_handle)?;
        self.backend = snapshot.backend.duplicate()?;
        (self.host.time, self.host.stop_time) = (snapshot.time, snapshot.stop_time);
        self.enter(snapshot.mode);
        Ok(())
    }

    pub fn free_snapshot(&mut self, handle: usize) -> Result {
        self.snapshots.remove(&handle).map(drop).ok_or_else(unknown_handle)
    }

    pub fn serialize(&self, handle: usize) -> Result<Vec<u8>> {
        let Snapshot { mode, time, stop_time, ref backend } =
            *self.snapshots.get(&handle).ok_or_else(unknown_handle)?;
        let model = self.export.model_name().to_owned();
        Ok(SavedState { model, mode, time, stop_time, records: backend.save()? }.to_bytes())
    }

    pub fn deserialize(&mut self, bytes: &[u8]) -> Result<usize> {
        let SavedState { mode, time, stop_time, records, .. } =
            SavedState::from_bytes(bytes, self.export.model_name())?;
        let mut backend = (self.export.create)(&self.resources);
        backend.load(&records, mode)?;
        Ok(self.keep(Snapshot { mode, time, stop_time, backend }))
    }

    /// Handles never repeat, so that a freed one can't name a later snapshot. They start from the
    /// scrambled address of the instance, so that they differ from other instances' too.
    fn keep(&mut self, snapshot: Snapshot) -> usize {
        self.snapshots_taken += 1;
        let first = FxBuildHasher.hash_one((&raw const *self).addr()) as usize;
        let handle = first.wrapping_add(self.snapshots_taken << 1) | 1;
        self.snapshots.insert(handle, snapshot);
        handle
    }
}

fn unknown_handle() -> Error {
    Error::new("the FMU state is NULL, freed, or another instance's; serialize it to move it")
}
