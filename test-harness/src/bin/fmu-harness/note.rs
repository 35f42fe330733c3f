//! What the child process leaves for its supervisor, who can't tell from an exit status whether
//! the command or the FMU ended it.

use std::fs::{self, File};
use std::io::{Seek, Write};
use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

const FILE_NAME: &str = "note.json";

#[derive(Serialize, Deserialize)]
pub enum Note {
    /// The command is over, with this exit status.
    Finished(u8),
    /// After a crash, a new child can go on from here.
    Reached(Checkpoint),
}

/// How far a sweep has come.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Checkpoint {
    /// The first run that has no row yet.
    pub next_run: u64,
    pub failed_runs: u64,
    /// Whether only that run is under way, so that a crash is its own.
    pub is_alone: bool,
}

/// Holds the latest note on its first line.
pub struct Notepad(File);

impl Notepad {
    pub fn create(folder: &Path) -> Result<Self> {
        Ok(Self(File::create(folder.join(FILE_NAME))?))
    }

    pub fn write(&mut self, note: &Note) -> Result<()> {
        // One write in place is cheap enough for every row, and no crash can cut it short.
        self.0.rewind()?;
        Ok(self.0.write_all((serde_json::to_string(note)? + "\n").as_bytes())?)
    }

    pub fn read(folder: &Path) -> Option<Note> {
        serde_json::from_str(fs::read_to_string(folder.join(FILE_NAME)).ok()?.lines().next()?).ok()
    }
}
