//! All that a flight is judged by. A copy outlives a process that crashes or is stopped.

use serde::{Deserialize, Serialize};

use super::limits::Watch;
use super::link::Tally;

/// How a flight has gone so far.
#[derive(Default, Serialize, Deserialize)]
pub struct Logbook {
    /// The vehicle's time, and its step.
    pub(super) time: f64,
    pub(super) step: f64,
    pub(super) tally: Tally,
    pub(super) watches: Vec<Watch>,
    /// When the firmware last spoke, if that is too long ago.
    pub(super) silent_since: Option<f64>,
}

impl Logbook {
    /// Whether the flight passes if it ends now, and the lines that say why.
    pub fn verdicts(&self) -> (bool, Vec<String>) {
        let Tally { frames, late, lost, repeated, dropped, restarts } = self.tally;
        let mut verdicts: Vec<_> =
            self.watches.iter().map(|watch| watch.verdict(1e-6 * self.step)).collect();
        if frames == 0 {
            verdicts.push((false, "FAIL the firmware never sent its outputs".into()));
        } else if let Some(time) = self.silent_since {
            verdicts.push((false, format!("FAIL the firmware sent no outputs after t = {time}")));
        }
        let counts = format!(
            "flew to t = {}: {frames} frames, {late} late, {lost} lost, {repeated} repeated, {dropped} dropped, {restarts} restarts",
            self.time
        );
        (
            verdicts.iter().all(|it| it.0),
            [counts].into_iter().chain(verdicts.into_iter().map(|it| it.1)).collect(),
        )
    }
}
