//! Runs side by side within one process.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::importer::copies::Copies;
use crate::importer::fmu::Fmu;

/// Threads that each have their own copy of an FMU's libraries.
pub struct Threads {
    pool: ThreadPool,
    copies: Vec<Copies>,
}

impl Threads {
    /// One for each core, unless a count is given.
    pub fn new(fmu: &Fmu, count: Option<NonZeroUsize>) -> Result<Self> {
        let pool =
            ThreadPoolBuilder::new().num_threads(count.map_or(0, NonZeroUsize::get)).build()?;
        let libraries = fmu.library_paths()?;
        let copies = (0..pool.current_num_threads()).map(|_| Copies::of(&libraries));
        Ok(Self { copies: copies.collect::<Result<_>>()?, pool })
    }

    pub fn count(&self) -> usize {
        self.copies.len()
    }

    /// The results are in the order of the jobs.
    pub fn map<J: Sync, R: Send>(
        &self,
        jobs: &[J],
        work: impl Fn(&J, &[PathBuf]) -> R + Sync,
    ) -> Vec<R> {
        let own_copies = || &self.copies[self.pool.current_thread_index().unwrap_or(0)].paths;
        self.pool.install(|| {
            jobs.par_iter().with_max_len(1).map(|job| work(job, own_copies())).collect()
        })
    }
}
