//! What an audit may see of an instance. Looking changes no result.

use super::lifecycle::Instance;
use crate::backend::Abilities;
use crate::catalog::Entry;
use crate::error::Result;

impl Instance {
    pub fn catalog(&self) -> Result<Vec<Entry>> {
        self.export.catalog(&*self.backend)
    }

    /// As its parameters have them now.
    pub fn present_abilities(&self) -> Abilities {
        self.backend.abilities()
    }

    pub fn slots_last_got(&self) -> Vec<usize> {
        self.last_get.slots().collect()
    }

    pub fn slots_last_set(&self) -> Vec<usize> {
        self.last_set.slots().collect()
    }

    pub fn unfreed_states(&self) -> usize {
        self.snapshots.count()
    }

    /// Every value by slot, of which those in these sections are up to date.
    pub fn values_in(&mut self, sections: u8) -> Result<&[f64]> {
        self.refresh(sections).map(|()| &*self.values)
    }
}
