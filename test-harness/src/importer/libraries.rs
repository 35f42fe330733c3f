//! An FMU's loaded library, and private copies of it, since the instances of some FMUs share variables.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Result, ensure};
use tempfile::TempDir;

use super::api::Api;

/// By the number of the copy. 0 is the library itself.
#[derive(Default)]
pub struct Libraries(Mutex<HashMap<usize, Loaded>>);

struct Loaded {
    // Declared before the folder, because Windows can't delete a library that is loaded.
    api: Arc<Api>,
    _folder: Option<TempDir>,
}

impl Libraries {
    /// A solitary library can have no further instance, and so is loaded anew.
    pub fn get(
        &self,
        copy: usize,
        is_solitary: bool,
        path: impl FnOnce() -> Result<PathBuf>,
        load: impl FnOnce(&Path) -> Result<Api>,
    ) -> Result<Arc<Api>> {
        let mut loaded = self.lock();
        match loaded.get(&copy).map(|it| &it.api) {
            Some(api) if !is_solitary => return Ok(api.clone()),
            Some(api) => ensure!(
                Arc::strong_count(api) == 1,
                "this FMU can be instantiated only once per process"
            ),
            None => {}
        }
        loaded.remove(&copy);
        let (mut path, mut folder) = (path()?, None);
        if copy > 0 {
            path = copy_library(&path, folder.insert(TempDir::with_prefix("fmu-copy-")?).path())?;
        }
        let api = Arc::new(load(&path)?);
        loaded.insert(copy, Loaded { api: api.clone(), _folder: folder });
        Ok(api)
    }

    pub fn unload(&self) {
        self.lock().clear();
    }

    pub fn unload_unused_copies(&self) {
        self.lock().retain(|&copy, it| copy == 0 || Arc::strong_count(&it.api) > 1);
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<usize, Loaded>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Copies a library and the files beside it.
fn copy_library(library: &Path, folder: &Path) -> Result<PathBuf> {
    for entry in fs::read_dir(library.parent().unwrap_or(library))? {
        let path = entry?.path();
        if let Some(name) = path.file_name().filter(|_| path.is_file()) {
            fs::copy(&path, folder.join(name))?;
        }
    }
    Ok(folder.join(library.file_name().unwrap_or_default()))
}
