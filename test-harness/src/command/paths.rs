//! Refuses, before any work, a command that would write over its own files.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use same_file::Handle;

const MOST_LINKS: usize = 40;

/// The files of a command.
#[derive(Default)]
pub struct Files<'a> {
    pub read: Vec<&'a PathBuf>,
    pub written: Vec<&'a PathBuf>,
    /// One that is read, and one that is written and may be the same: a state and its successor.
    pub succession: Option<(&'a PathBuf, &'a PathBuf)>,
    /// Whether results go to standard output.
    pub prints: bool,
}

impl Files<'_> {
    pub fn check(&self) -> Result<()> {
        // A system that is no archive names further files. If it can't be opened, the command says so.
        let is_open = |path: &&&PathBuf| {
            path.extension().is_some_and(|it| it.eq_ignore_ascii_case("ssd"))
                || path.join("SystemStructure.ssd").is_file()
        };
        let systems =
            self.read.iter().filter(is_open).filter_map(|path| test_harness::Fmu::open(path).ok());
        let named: Vec<_> = systems.flat_map(|system| system.sources().to_vec()).collect();
        let read = self.read.iter().copied().chain(&named).collect();
        Files { read, written: self.written.clone(), ..*self }.check_listed()
    }

    fn check_listed(&self) -> Result<()> {
        let plain = |path: &Path| path.is_file().then(|| Handle::from_path(path).ok()).flatten();
        let is_same = |one: &Path, other: &Path| match one.exists() {
            true => plain(one).is_some_and(|handle| Some(handle) == plain(other)),
            false => resolved(one) == resolved(other),
        };
        for (position, &output) in self.written.iter().enumerate() {
            let name = output.display();
            let is_successor = |input| {
                self.succession
                    .is_some_and(|it| std::ptr::eq(it.0, input) && std::ptr::eq(it.1, output))
            };
            for &input in self.read.iter().filter(|&&input| !is_successor(input)) {
                let is_inside =
                    input.is_dir() && is_of_unpacked_fmu(&resolved(output), &resolved(input));
                ensure!(
                    !is_same(output, input) && !is_inside,
                    "{name} is also an input, and would be overwritten"
                );
            }
            ensure!(
                !self.written[..position].iter().any(|other| is_same(output, other)),
                "{name} is given for two outputs"
            );
            ensure!(!output.is_dir(), "can't write {name}: it is a folder");
            let has_folder = output.exists() || resolved(output).parent().is_some_and(Path::is_dir);
            ensure!(has_folder, "can't write {name}: its folder does not exist");
        }
        let printed_to = Handle::stdout().ok().filter(|_| self.prints);
        for path in self.read.iter().chain(&self.written).filter(|_| printed_to.is_some()) {
            ensure!(
                plain(path) != printed_to,
                "{} is also standard output, and would be overwritten",
                path.display()
            );
        }
        Ok(())
    }
}

/// Results may be kept in an FMU's folder, but not in place of its own files.
fn is_of_unpacked_fmu(file: &Path, folder: &Path) -> bool {
    let parts = [
        "modelDescription.xml",
        "binaries",
        "resources",
        "sources",
        "documentation",
        "extra",
        "terminalsAndIcons",
    ];
    file.exists() && parts.iter().any(|part| file.starts_with(folder.join(part)))
}

/// The absolute path with every link followed, also if it leads to no file yet.
pub fn resolved(path: &Path) -> PathBuf {
    let mut path = std::path::absolute(path).unwrap_or_else(|_| path.into());
    for _ in 0..MOST_LINKS {
        let Ok(target) = fs::read_link(&path) else { break };
        path.set_file_name(target);
    }
    let in_folder = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(in_folder).unwrap_or(path)
}
