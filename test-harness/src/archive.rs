//! Unpacks an archive that nobody has vouched for.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use zip::ZipArchive;

const MOST_ENTRIES: usize = 100_000;
const MOST_BYTES: u64 = 4 << 30;
const MOST_NESTING: usize = 32;

pub fn open(path: &Path) -> Result<ZipArchive<io::BufReader<File>>> {
    ZipArchive::new(io::BufReader::new(File::open(path)?)).context("it is not a zip archive")
}

/// Checks every entry before it writes any.
pub fn unpack(path: &Path, folder: &Path) -> Result<()> {
    let mut archive = open(path)?;
    ensure!(archive.len() <= MOST_ENTRIES, "it has more than the limit of {MOST_ENTRIES} entries");
    let (mut total, mut destinations) = (0_u64, Vec::new());
    for index in 0..archive.len() {
        let entry = archive.by_index_raw(index)?;
        let name = String::from_utf8_lossy(entry.name_raw()).replace('\\', "/");
        let parts: Vec<_> = name.split('/').collect();
        let escapes = name.starts_with('/') || parts.contains(&"..") || parts[0].ends_with(':');
        let inside = entry.enclosed_name().filter(|_| !escapes && !entry.is_symlink());
        let inside =
            inside.with_context(|| format!("its entry {name:?} leads outside its folder"))?;
        ensure!(parts.len() <= MOST_NESTING, "its folders nest past the limit of {MOST_NESTING}");
        total = total.saturating_add(entry.size());
        ensure!(
            total <= MOST_BYTES,
            "it unpacks to more than the limit of {} GiB",
            MOST_BYTES >> 30
        );
        destinations.push(folder.join(inside));
    }
    for (index, destination) in destinations.iter().enumerate() {
        let entry = archive.by_index(index)?;
        if entry.is_dir() {
            fs::create_dir_all(destination)?;
            continue;
        }
        fs::create_dir_all(destination.parent().unwrap_or(folder))?;
        let (size, mode, mut file) = (entry.size(), entry.unix_mode(), File::create(destination)?);
        let written = io::copy(&mut entry.take(size + 1), &mut file)?;
        ensure!(written == size, "an entry is not of the size that it declares");
        keep_executable(&file, mode)?;
    }
    Ok(())
}

/// Some FMUs start a program from their resources.
#[cfg(unix)]
fn keep_executable(file: &File, mode: Option<u32>) -> io::Result<()> {
    let mode = 0o600 | mode.unwrap_or(0) & 0o100;
    file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(mode))
}

#[cfg(not(unix))]
fn keep_executable(_: &File, _: Option<u32>) -> io::Result<()> {
    Ok(())
}
