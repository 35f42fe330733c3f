//! Private copies of libraries, since the instances of some FMUs share variables.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use tempfile::TempDir;

/// They go when this is dropped.
pub struct Copies {
    pub paths: Vec<PathBuf>,
    _folder: TempDir,
}

impl Copies {
    pub fn of(libraries: &[PathBuf]) -> Result<Self> {
        let folder = TempDir::with_prefix("fmu-copies-")?;
        let copy = |(index, library): (usize, &PathBuf)| {
            copy_library(library, &folder.path().join(index.to_string()))
        };
        Ok(Self {
            paths: libraries.iter().enumerate().map(copy).collect::<Result<_>>()?,
            _folder: folder,
        })
    }
}

/// Copies a library and the files beside it into a new folder.
fn copy_library(library: &Path, folder: &Path) -> Result<PathBuf> {
    fs::create_dir(folder)?;
    for entry in fs::read_dir(library.parent().unwrap_or(library))? {
        let path = entry?.path();
        if let Some(name) = path.file_name().filter(|_| path.is_file()) {
            fs::copy(&path, folder.join(name))?;
        }
    }
    Ok(folder.join(library.file_name().unwrap_or_default()))
}
