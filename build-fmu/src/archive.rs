//! Writes the zip file: all of it or none, and the same bytes each time.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::Path;

use anyhow::Result;
use zip::write::SimpleFileOptions;
use zip::{DateTime, System, ZipWriter};

/// Contents by path within the archive.
pub type Files = BTreeMap<String, Vec<u8>>;

pub fn write(path: &Path, files: &Files) -> Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    // Not a `NamedTempFile`, which only its owner could read.
    let partial = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
    let mut zip = ZipWriter::new(partial);
    let options =
        SimpleFileOptions::default().last_modified_time(DateTime::default()).system(System::Unix);
    for (name, content) in files {
        let mode = if name.starts_with("binaries/") { 0o755 } else { 0o644 };
        zip.start_file(name, options.unix_permissions(mode))?;
        zip.write_all(content)?;
    }
    zip.finish()?.persist(path)?;
    Ok(())
}
