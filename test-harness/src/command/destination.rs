//! Writes the user's files, so that a write that fails leaves the old file whole.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use same_file::Handle;
use tempfile::{Builder, NamedTempFile, TempPath};

use super::paths::resolved;

enum Place {
    StandardOutput,
    /// A device or a pipe, which has no old content.
    Stream(File),
    /// A plain file or none yet, with links followed.
    File(PathBuf),
}

impl Place {
    fn of(path: Option<&Path>) -> io::Result<Self> {
        let Some(path) = path else { return Ok(Self::StandardOutput) };
        Ok(match fs::metadata(path) {
            Ok(found) if !found.is_file() => Self::Stream(File::options().write(true).open(path)?),
            Ok(_) if Handle::from_path(path).ok() == Handle::stdout().ok() => Self::StandardOutput,
            // Replacing a file needs no right to write it, so that is tried first.
            Ok(_) => File::options().append(true).open(path).map(|_| Self::File(resolved(path)))?,
            Err(_) => Self::File(resolved(path)),
        })
    }
}

fn complaint(path: Option<&Path>) -> String {
    format!("can't write {}", path.map_or("standard output".into(), Path::to_string_lossy))
}

/// A new file beside this one, which anyone may read who could read that.
fn file_beside(path: &Path) -> io::Result<NamedTempFile> {
    let folder = path.parent().unwrap_or(path);
    let file =
        Builder::new().prefix(".fmu-harness-").make_in(folder, |path| File::create_new(path))?;
    fs::metadata(path).map_or(Ok(()), |old| file.as_file().set_permissions(old.permissions()))?;
    Ok(file)
}

/// Writes all of a file, or else standard output.
pub fn save(path: Option<&Path>, content: &[u8]) -> Result<()> {
    let write = || match Place::of(path)? {
        Place::StandardOutput => {
            io::stdout().write_all(content).and_then(|()| io::stdout().flush())
        }
        Place::Stream(mut stream) => stream.write_all(content),
        Place::File(path) => {
            let mut file = file_beside(&path)?;
            file.as_file_mut().write_all(content).and_then(|()| file.as_file().sync_all())?;
            file.persist(path).map(drop).map_err(|failure| failure.error)
        }
    };
    write().with_context(|| complaint(path))
}

/// A file that grows row by row under its own name, so that others can follow it. The file that it
/// replaces waits under another name until the end.
pub struct Rows {
    name: Option<PathBuf>,
    stream: Box<dyn Write>,
    waiting: Vec<u8>,
    /// How many bytes of whole rows are written.
    length: u64,
    file: Option<PathBuf>,
    old: Option<TempPath>,
}

impl Rows {
    pub fn open(name: Option<&Path>) -> Result<Self> {
        let stream = Box::new(io::stdout());
        let mut rows = Self {
            name: name.map(Into::into),
            stream,
            waiting: Vec::new(),
            length: 0,
            file: None,
            old: None,
        };
        let mut open = || {
            match Place::of(name)? {
                Place::StandardOutput => {}
                Place::Stream(stream) => rows.stream = Box::new(stream),
                Place::File(path) => {
                    let (new, aside) = (file_beside(&path)?, file_beside(&path)?.into_temp_path());
                    rows.old = path
                        .exists()
                        .then(|| fs::rename(&path, &aside).map(|()| aside))
                        .transpose()?;
                    rows.stream = Box::new(new.persist(rows.file.insert(path))?);
                }
            }
            io::Result::Ok(())
        };
        let opened = open();
        rows.undo_if_failed(opened).map(|()| rows)
    }

    pub fn add(&mut self, rows: &[u8]) {
        self.waiting.extend_from_slice(rows);
    }

    pub fn flush(&mut self) -> Result<()> {
        let written = self.stream.write_all(&self.waiting).and_then(|()| self.stream.flush());
        self.undo_if_failed(written)?;
        self.length += self.waiting.len() as u64;
        self.waiting.clear();
        Ok(())
    }

    pub fn finish(mut self) -> Result<()> {
        self.flush()
    }

    /// Puts the old file back. Without one, it takes off the row that was cut.
    fn undo_if_failed(&mut self, outcome: io::Result<()>) -> Result<()> {
        let (Err(error), complaint) = (outcome, || complaint(self.name.as_deref())) else {
            return Ok(());
        };
        let mut complaint = complaint();
        self.stream = Box::new(io::sink());
        match (self.old.take(), &self.file) {
            (Some(mut old), Some(path)) => {
                old.disable_cleanup(true);
                let kept = if fs::rename(&old, path).is_ok() {
                    "is unchanged".into()
                } else {
                    format!("is now {}", old.display())
                };
                complaint += &format!(" (the old file {kept})");
            }
            (None, Some(path)) => {
                let written = fs::metadata(path)
                    .map_or(0, |it| it.len().saturating_sub(self.length))
                    as usize;
                let whole = self
                    .waiting
                    .iter()
                    .take(written)
                    .rposition(|&byte| byte == b'\n')
                    .map_or(0, |at| at + 1);
                let _ = File::options()
                    .write(true)
                    .open(path)
                    .and_then(|it| it.set_len(self.length + whole as u64));
            }
            (_, None) => {}
        }
        Err(error).context(complaint)
    }
}
