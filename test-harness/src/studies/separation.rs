//! Leaves nothing of a worker's run for its next one.

use std::cell::OnceCell;
use std::path::PathBuf;

use crate::importer::fmu::Fmu;
use crate::importer::pristine::{Pristine, is_self_contained};
use crate::process::worker::FORKS;

pub struct Separation<'f> {
    fmu: &'f Fmu,
    /// The library, if it may be put back as it was.
    library: Option<PathBuf>,
    pristine: OnceCell<Option<Pristine>>,
}

impl<'f> Separation<'f> {
    /// It runs no code of the FMU.
    pub fn new(fmu: &'f Fmu) -> Self {
        let is_plain = fmu.assembly.is_none()
            && fmu.interface().is_ok_and(|it| !it.can_be_instantiated_only_once_per_process);
        let library =
            is_plain.then(|| fmu.library_path().ok()).flatten().filter(|it| is_self_contained(it));
        Self { fmu, library, pristine: OnceCell::new() }
    }

    /// Makes a run, and says whether the process is fit for another. One that failed may have left anything behind.
    pub fn around<A>(
        &self,
        run: impl FnOnce() -> A,
        has_failed: impl FnOnce(&A) -> bool,
    ) -> (A, bool) {
        let load = || {
            self.library
                .as_ref()
                .filter(|_| self.fmu.binary(0).is_ok())
                .and_then(|it| Pristine::of(it))
        };
        let (pristine, answer) = (self.pristine.get_or_init(load), run());
        if let Some(pristine) = pristine.as_ref().filter(|_| !has_failed(&answer)) {
            pristine.restore();
            return (answer, true);
        }
        // A process that ends here would leave a system's copies of libraries on the disk.
        if !FORKS || self.fmu.assembly.is_some() {
            self.fmu.unload();
        }
        (answer, !FORKS)
    }
}
