//! FMU states in memory. The instance owns them, and gives out handles.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::mode::Mode;
use crate::error::Rule;
use crate::error::{Error, Result};
use crate::instance::backend::Backend;

pub struct Snapshot {
    pub mode: Mode,
    pub time: f64,
    pub stop_time: Option<f64>,
    pub backend: Box<dyn Backend>,
}

/// A handle is a key and not a pointer, so a stale one is harmless.
#[derive(Default)]
pub struct Snapshots {
    by_handle: FxHashMap<usize, Snapshot>,
    taken: usize,
}

impl Snapshots {
    /// Handles never repeat, so that a freed one can't name a later snapshot. They start from the
    /// scrambled address of this store, so that they differ from other instances' too.
    pub fn keep(&mut self, snapshot: Snapshot) -> usize {
        self.taken += 1;
        let first = FxBuildHasher.hash_one((&raw const *self).addr()) as usize;
        let handle = first.wrapping_add(self.taken << 1) | 1;
        self.by_handle.insert(handle, snapshot);
        handle
    }

    pub fn find(&mut self, handle: usize) -> Result<&mut Snapshot> {
        self.by_handle.get_mut(&handle).ok_or_else(unknown_handle)
    }

    pub fn free(&mut self, handle: usize) -> Result {
        self.by_handle.remove(&handle).map(drop).ok_or_else(unknown_handle)
    }
}

fn unknown_handle() -> Error {
    Error::new("the FMU state is NULL, freed, or another instance's; serialize it to move it")
        .breaking(Rule::StaleState)
}
