//! The conditions as named numbers for saved states. The names are part of their format.

use super::entry::Entry;
use super::identity;
use super::instant::Instant;
use super::rounds::Events;
use crate::error::Result;
use crate::plant::model::{Model, State};

const DONE_UNTIL: &str = "events done until";

fn name(position: usize, part: &str) -> String {
    format!("event {position} {part}")
}

impl Events {
    pub fn save(&self, record: &mut dyn FnMut(&str, f64)) {
        record(DONE_UNTIL, self.done_until);
        for (position, entry) in self.entries.iter().enumerate() {
            record(&name(position, "tag"), entry.identity.tag.into());
            record(&name(position, "holds"), entry.holds.into());
            record(&name(position, "level"), entry.level);
        }
    }

    /// Call [`Self::resume`] next, once the plant has its values.
    pub fn restore(&mut self, time: f64, take: &mut dyn FnMut(&str) -> Option<f64>) {
        self.done_until = take(DONE_UNTIL).unwrap_or(time);
        loop {
            // Earlier releases saved a place in the source and a count, and no tag.
            let [holds, level, tag, _, _] = ["holds", "level", "tag", "place", "repeat"]
                .map(|part| take(&name(self.entries.len(), part)));
            let (Some(holds), Some(level)) = (holds, level) else { return };
            let mut entry = Entry { holds: holds == 1.0, level, ..Entry::default() };
            entry.identity.tag = tag.unwrap_or(0.0) as u32;
            self.entries.push(entry);
        }
    }

    /// Finds the restored conditions in this build of the plant.
    pub fn resume<M: Model>(&mut self, plant: &M::Stepped, state: &State<M>, time: f64) -> Result {
        self.load::<M>(plant, state);
        self.adopt_restored(time)
    }

    fn adopt_restored(&mut self, time: f64) -> Result {
        self.list(Instant::at(time, 0.0))?;
        identity::link_by_tag(&mut self.entries, &mut self.surveyed);
        // With conditions added or removed, their order proves nothing.
        if self.entries.len() == self.surveyed.len() {
            identity::link_in_order(&self.entries, &mut self.surveyed);
        }
        for entry in &mut self.surveyed {
            (entry.holds, entry.level) = match entry.earlier.map(|at| self.entries[at]) {
                Some(restored) => (restored.holds, restored.level),
                None => (entry.holds && !entry.timed, 0.0),
            };
        }
        self.keep_survey();
        Ok(())
    }
}
