//! The process that the user started. It runs the command in a child, and writes what that produces.

use std::ffi::{OsStr, OsString};
use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use test_harness::bridge::Logbook;
use test_harness::process::frames::decode;
use test_harness::process::program;
use test_harness::process::supervision::{self, Receiver};

use super::child::TERMINAL;
use super::destination::{self, Rows};
use super::drawing::Drawing;
use super::parts::Part;

/// What has come from the child so far.
#[derive(Default)]
struct Received {
    name: Option<PathBuf>,
    /// The results, and a sweep's trajectories.
    rows: [Option<Rows>; 2],
    drawing: Option<(Option<PathBuf>, Drawing)>,
    logbook: Vec<u8>,
}

/// Gives the command's exit status.
pub fn supervise(arguments: &[OsString], time_limit: Option<Duration>) -> Result<u8> {
    // The child inherits this copy of standard output and never writes to it. If this process is
    // killed, a reader then sees the end only once the child has cleaned up.
    #[cfg(unix)]
    // SAFETY: It only makes a new descriptor.
    unsafe {
        libc::dup(libc::STDOUT_FILENO)
    };
    let (mut command, mut received) = (program::command()?, Received::default());
    command
        .args(arguments)
        .envs(io::stdout().is_terminal().then_some((TERMINAL, "1")))
        .stdout(io::stderr());
    let ended = supervision::supervise(&mut command, time_limit, &mut received);
    let written = received.finish();
    ended.and_then(|code| written.map(|()| code))
}

impl Received {
    /// The picture and the verdicts of a run that failed are those most worth seeing.
    fn finish(self) -> Result<()> {
        let [results, trajectories] = self.rows.map(|it| it.map_or(Ok(()), Rows::finish));
        if !self.logbook.is_empty() {
            let (_, lines) = decode::<Logbook>(&self.logbook)?.verdicts();
            destination::save(None, (lines.join("\n") + "\n").as_bytes())?;
        }
        if let Some((path, drawing)) = self.drawing {
            destination::save(path.as_deref(), drawing.svg()?.as_bytes())?;
        }
        results.and(trajectories)
    }
}

impl Receiver for Received {
    fn receive(&mut self, part: u8, content: &[u8]) -> Result<()> {
        match Part::ALL[usize::from(part)] {
            Part::Name => {
                // SAFETY: This same program made the bytes from a path.
                let path = unsafe { OsStr::from_encoded_bytes_unchecked(content) };
                self.name = (!path.is_empty()).then(|| path.into());
            }
            Part::Open => {
                self.rows[usize::from(content[0])] = Some(Rows::open(self.name.as_deref())?)
            }
            Part::Rows => self.rows[0].iter_mut().for_each(|rows| rows.add(content)),
            Part::Trajectories => self.rows[1].iter_mut().for_each(|rows| rows.add(content)),
            Part::Save => {
                // A state is replaced only once the rows that led to it are safe.
                self.flush()?;
                destination::save(self.name.as_deref(), content)?;
            }
            Part::Plot => {
                let (columns, is_endless) = decode(content)?;
                self.drawing = Some((self.name.clone(), Drawing::new(columns, is_endless)));
            }
            Part::Sample => {
                let numbers = content.as_chunks().0.iter().copied().map(f64::from_ne_bytes);
                self.drawing.iter_mut().for_each(|(_, drawing)| drawing.add(numbers.clone()));
            }
            Part::Logbook => content.clone_into(&mut self.logbook),
        }
        Ok(())
    }

    fn flush(&mut self) -> Result<()> {
        self.rows.iter_mut().try_for_each(|rows| {
            let flushed = rows.iter_mut().try_for_each(Rows::flush);
            // Rows that could not be written have been taken back, and are not tried again.
            rows.take_if(|_| flushed.is_err());
            flushed
        })
    }
}
