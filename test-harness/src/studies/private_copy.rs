//! An FMU's files as they are now, for workers to open however the user's change meanwhile.

use std::fs;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use crate::importer::fmu::{Fmu, InterfaceType};

/// What a run can need of an unpacked FMU.
const PARTS: [&str; 4] = ["modelDescription.xml", "binaries", "resources", "sources"];
const MOST_NESTING: usize = 32;

#[derive(Serialize, Deserialize)]
pub struct PrivateCopy {
    path: std::ffi::OsString,
    interface_type: InterfaceType,
    #[serde(skip)]
    _folder: Option<TempDir>,
}

impl PrivateCopy {
    pub fn of(fmu: &Fmu) -> Result<Self> {
        let interface_type = fmu.interface_type();
        if fmu.is_private() {
            return Ok(Self { path: fmu.folder().into(), interface_type, _folder: None });
        }
        // The copies lie to each other as the originals do, so that a system finds its files.
        let (folder, own) = (TempDir::with_prefix("fmu-files-")?, [fmu.folder().to_owned()]);
        let (root, sources) = (
            std::path::absolute(folder.path())?,
            if fmu.sources().is_empty() { &own } else { fmu.sources() },
        );
        let is_package = sources[0].extension().is_some_and(|it| it.eq_ignore_ascii_case("ssp"))
            && sources[0].is_file();
        for source in &sources[..if is_package { 1 } else { sources.len() }] {
            let target = mirrored(source, &root)?;
            let parts = if source.join(PARTS[0]).is_file() { &PARTS[..] } else { &[] };
            let copied = match source.is_dir() {
                true => parts
                    .iter()
                    .try_for_each(|part| copy(&source.join(part), &target.join(part), 0)),
                false => copy(source, &target, 0),
            };
            copied.with_context(|| format!("can't copy {}", source.display()))?;
        }
        Ok(Self {
            path: mirrored(&sources[0], &root)?.into(),
            interface_type,
            _folder: Some(folder),
        })
    }

    pub fn open(&self) -> Result<Fmu> {
        Fmu::open(&self.path)?.with_interface(self.interface_type)
    }
}

/// The place of an absolute path below `root`, with the folders on the way made.
fn mirrored(path: &Path, root: &Path) -> Result<PathBuf> {
    let mut place = root.to_owned();
    for component in path.components() {
        fs::create_dir_all(&place)?;
        match component {
            Component::Normal(name) => place.push(name),
            Component::ParentDir if place != root => drop(place.pop()),
            _ => {}
        }
    }
    Ok(place)
}

fn copy(source: &Path, target: &Path, depth: usize) -> Result<()> {
    ensure!(depth <= MOST_NESTING, "its folders nest past the limit of {MOST_NESTING}");
    fs::create_dir_all(target.parent().unwrap_or(target))?;
    if source.is_dir() {
        fs::create_dir_all(target)?;
        for entry in fs::read_dir(source)? {
            let name = entry?.file_name();
            copy(&source.join(&name), &target.join(name), depth + 1)?;
        }
    } else if source.is_file() && !target.exists() {
        fs::copy(source, target)?;
    }
    Ok(())
}
