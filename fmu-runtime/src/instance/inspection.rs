//! What an audit reads of an instance. Reading changes no result.

use super::lifecycle::Instance;
use crate::error::Result;
use crate::instance::backend::Capabilities;
use crate::instance::catalog::Entry;

impl Instance {
    pub fn catalog(&self) -> Result<Vec<Entry>> {
        self.export.catalog(&*self.backend)
    }

    /// The capabilities under the present `audit.` parameters.
    pub fn present_capabilities(&self) -> Capabilities {
        self.backend.capabilities()
    }

    pub fn slots_last_got(&self) -> Vec<usize> {
        self.last_get.slots().collect()
    }

    pub fn slots_last_set(&self) -> Vec<usize> {
        self.last_set.slots().collect()
    }

    /// Every value by slot, of which those in these sections are up to date.
    pub fn values_in(&mut self, sections: u8) -> Result<&[f64]> {
        self.refresh(sections).map(|()| &*self.values)
    }
}
