//! How the wires move: for guessing where they will be, and for the error that holding them leaves.

use anyhow::Result;

use super::coupling::{Coupling, Hold};
use crate::files::value::Value;
use crate::importer::engine::Step;

/// A value that starts at 0 is judged as if it had been at least this part of the largest near it, or of 1.
pub const LEAST_SIZE: f64 = 1e-3;

#[derive(Clone, Default)]
pub struct Drift {
    /// For each wire.
    pub tracks: Vec<Track>,
}

#[derive(Clone, Copy, Default)]
pub struct Track {
    pub value: f64,
    /// The largest that it has been.
    pub size: f64,
    /// In the last step and the one before.
    pub slopes: [f64; 2],
    /// The last step's change, and how much of that its slopes did not foretell.
    pub change: f64,
    pub surprise: f64,
}

impl Track {
    /// The gentler of its slopes, since a jump says nothing of what follows it.
    fn slope(&self) -> f64 {
        let [last, before] = self.slopes;
        if last * before <= 0.0 {
            0.0
        } else if last.abs() <= 2.0 * before.abs() {
            last
        } else {
            before
        }
    }
}

fn number(value: &Value) -> f64 {
    value.number().filter(|it| it.is_finite()).unwrap_or(0.0)
}

impl Drift {
    /// One coupling step. On a line, the wires that point backwards are taken to keep their slopes.
    pub fn advance(&mut self, coupling: &mut Coupling, step: Step, hold: Hold) -> Result<()> {
        self.tracks.resize(coupling.wires.len(), Track::default());
        self.tracks
            .iter_mut()
            .zip(&coupling.before)
            .for_each(|(track, it)| track.value = number(it));
        let is_line = matches!(hold, Hold::Line(_));
        for &index in coupling
            .order
            .backward
            .iter()
            .filter(|&&it| is_line && coupling.wires[it].is_continuous)
        {
            let (wire, track) = (&coupling.wires[index], &self.tracks[index]);
            let guess = track.value + track.slope() * step.length;
            if guess != track.value {
                coupling.after[index] =
                    Value::from_number(guess.max(wire.range[0]).min(wire.range[1]), wire.kind)?;
            }
        }
        coupling.advance(step, hold)?;
        for (track, value) in self.tracks.iter_mut().zip(&coupling.after) {
            track.size = track.size.max(track.value.abs()).max(number(value).abs());
            track.change = number(value) - track.value;
            track.surprise = track.change - track.slope() * step.length;
            if hold != Hold::End {
                track.slopes = [track.change / step.length, track.slopes[0]];
            }
        }
        Ok(())
    }

    /// What a wire's changes are measured against.
    pub fn sizes(&self) -> impl Iterator<Item = f64> {
        let least = LEAST_SIZE * self.tracks.iter().map(|it| it.size).fold(0.0, f64::max).min(1.0);
        self.tracks.iter().map(move |it| it.size.max(least).max(f64::MIN_POSITIVE))
    }
}
