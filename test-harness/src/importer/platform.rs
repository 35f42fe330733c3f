//! Finds an FMU's library for this machine, and explains why one does not load.

use std::env::consts;
use std::fs;
use std::path::{Path, PathBuf};

use crate::files::glibc::Glibc;

/// FMI 3's name for this platform.
pub fn tuple() -> String {
    format!("{}-{}", consts::ARCH.replace("arm", "aarch32"), system())
}

fn system() -> String {
    consts::OS.replace("macos", "darwin")
}

/// The folders under `binaries/` that suit this machine. The last is the usual one.
pub fn suitable(is_fmi2: bool) -> Vec<String> {
    let older = format!("{}{}", system().replace("windows", "win"), usize::BITS);
    [tuple()].into_iter().chain(is_fmi2.then_some(older)).collect()
}

pub fn library_name(identifier: &str) -> String {
    format!("{identifier}{}", consts::DLL_SUFFIX)
}

/// What is in a folder, in order.
pub fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> =
        fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path()).collect();
    paths.sort();
    paths
}

/// The oldest glibc that all of the libraries in a folder load on.
pub fn glibc_for(folder: &Path) -> Option<Glibc> {
    entries(folder).iter().filter_map(|path| Some(Glibc::needed_by(&fs::read(path).ok()?)?.0)).max()
}

/// Adds the cause in plain words, if the loader has missed a version of glibc.
pub fn explain(error: anyhow::Error, library: &Path) -> anyhow::Error {
    let is_too_new = format!("{error:#}").contains("version `GLIBC_");
    match library.parent().filter(|_| is_too_new).and_then(glibc_for) {
        Some(glibc) => error.context(format!(
            "it needs glibc {glibc} or later, and this machine's is older; ask its maker for a build for an older Linux, or for its sources"
        )),
        None => error,
    }
}
