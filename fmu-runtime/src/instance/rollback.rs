//! Saving and restoring an instance.

use super::lifecycle::Instance;
use super::mode::Mode;
use super::saved_state::SavedState;
use super::snapshots::Snapshot;
use crate::ensure;
use crate::error::Result;
use crate::instance::backend::{Interface, StepReport};

impl Instance {
    /// Takes a snapshot, into the one that `reuse` names if any, and returns its handle.
    pub fn snapshot(&mut self, reuse: Option<usize>) -> Result<usize> {
        let (mode, time, stop_time) = (self.mode, self.host.time, self.host.stop_time);
        let snapshot = Snapshot { mode, time, stop_time, backend: self.backend.duplicate()? };
        let Some(handle) = reuse else { return Ok(self.snapshots.keep(snapshot)) };
        *self.snapshots.find(handle)? = snapshot;
        Ok(handle)
    }

    pub fn restore(&mut self, handle: usize) -> Result {
        let Snapshot { mode, time, stop_time, ref backend } = *self.snapshots.find(handle)?;
        self.backend = backend.duplicate()?;
        (self.host.time, self.host.stop_time, self.host.last_step) =
            (time, stop_time, StepReport::default());
        self.enter(mode);
        Ok(())
    }

    pub fn free_snapshot(&mut self, handle: usize) -> Result {
        self.snapshots.free(handle)
    }

    pub fn serialize(&mut self, handle: usize) -> Result<Vec<u8>> {
        let Snapshot { mode, time, stop_time, ref backend } = *self.snapshots.find(handle)?;
        let model = self.export.model_name().to_owned();
        Ok(SavedState { model, mode, time, stop_time, records: backend.save()? }.to_bytes())
    }

    pub fn deserialize(&mut self, bytes: &[u8]) -> Result<usize> {
        let SavedState { mode, time, stop_time, records, .. } =
            SavedState::from_bytes(bytes, self.export.model_name())?;
        let mut backend = (self.create)(self.export, &self.origin)?;
        let started = backend.load(&records, time)?;
        let is_stepped = self.interface() == Interface::CoSimulation;
        let foreign_mode = if is_stepped { Mode::Continuous } else { Mode::Step };
        let suits_mode = mode == Mode::Terminated || started == mode.is_running();
        ensure!(suits_mode && mode != foreign_mode, "the state contradicts itself about its mode");
        // Without Event Mode, the next step runs any event that is waiting.
        let mode = if mode == Mode::Event && !self.has_event_mode() { Mode::Step } else { mode };
        Ok(self.snapshots.keep(Snapshot { mode, time, stop_time, backend }))
    }
}
