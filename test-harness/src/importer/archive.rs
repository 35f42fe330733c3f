//! Unpacks an archive that nobody has vouched for.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use tempfile::TempDir;
use zip::ZipArchive;

const MOST_ENTRIES: usize = 100_000;
const MOST_BYTES: u64 = 4 << 30;
const MOST_NESTING: usize = 32;
const MOST_LINK_BYTES: u64 = 4096;

pub fn open(path: &Path) -> Result<ZipArchive<io::BufReader<File>>> {
    ZipArchive::new(io::BufReader::new(File::open(path)?)).context("it is not a zip archive")
}

/// How much has been unpacked. Archives within an archive share its limits.
#[derive(Default)]
pub struct Unpacked {
    entries: usize,
    bytes: u64,
}

/// A folder as it is, or an archive unpacked into one that goes when the `TempDir` does.
pub fn as_folder(path: &Path, so_far: &mut Unpacked) -> Result<(PathBuf, Option<TempDir>)> {
    if path.is_dir() {
        return Ok((std::path::absolute(path)?, None));
    }
    let temporary = TempDir::with_prefix("fmu-")?;
    unpack(path, temporary.path(), so_far)?;
    Ok((std::path::absolute(temporary.path())?, Some(temporary)))
}

/// Checks every entry before it writes any.
fn unpack(path: &Path, folder: &Path, so_far: &mut Unpacked) -> Result<()> {
    let (mut archive, mut destinations) = (open(path)?, Vec::new());
    so_far.entries += archive.len();
    ensure!(so_far.entries <= MOST_ENTRIES, "it has more than the limit of {MOST_ENTRIES} entries");
    for index in 0..archive.len() {
        let entry = archive.by_index_raw(index)?;
        let name = String::from_utf8_lossy(entry.name_raw()).replace('\\', "/");
        let parts: Vec<_> = name.split('/').collect();
        let escapes = name.starts_with('/') || parts.contains(&"..") || parts[0].ends_with(':');
        let inside = entry.enclosed_name().filter(|_| !escapes);
        let inside =
            inside.with_context(|| format!("its entry {name:?} leads outside its folder"))?;
        ensure!(parts.len() <= MOST_NESTING, "its folders nest past the limit of {MOST_NESTING}");
        so_far.bytes = so_far.bytes.saturating_add(entry.size());
        ensure!(
            so_far.bytes <= MOST_BYTES,
            "it unpacks to more than the limit of {} GiB",
            MOST_BYTES >> 30
        );
        destinations.push(folder.join(inside));
    }
    let mut links = Vec::new();
    for (index, destination) in destinations.iter().enumerate() {
        let entry = archive.by_index(index)?;
        if entry.is_dir() {
            fs::create_dir_all(destination)?;
            continue;
        }
        fs::create_dir_all(destination.parent().unwrap_or(folder))?;
        if entry.is_symlink() {
            let target = io::read_to_string(entry.take(MOST_LINK_BYTES))?;
            links.push((destination.clone(), destination.with_file_name(target)));
            continue;
        }
        let (size, mode, mut file) = (entry.size(), entry.unix_mode(), File::create(destination)?);
        let written = io::copy(&mut entry.take(size + 1), &mut file)?;
        ensure!(written == size, "an entry is not of the size that it declares");
        keep_executable(&file, mode)?;
    }
    make_links(links, &folder.canonicalize()?)
}

/// A link to a file of the archive, such as `libz.so` to `libz.so.1`, becomes a second name for it.
fn make_links(mut links: Vec<(PathBuf, PathBuf)>, folder: &Path) -> Result<()> {
    let is_inside = |target: &Path| {
        target.canonicalize().is_ok_and(|it| it.starts_with(folder) && it.is_file())
    };
    for _ in 0..MOST_NESTING {
        links.retain(|(link, target)| !(is_inside(target) && fs::hard_link(target, link).is_ok()));
    }
    let Some((link, _)) = links.first() else { return Ok(()) };
    bail!(
        "its entry {:?} is a link that leads outside, or to no file",
        link.file_name().unwrap_or_default()
    )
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
