//! What a run remembers, as named numbers for saved states. The names are part of their format.

use super::early_return::EventStop;
use super::events::Entry;
use super::run::Run;
use crate::ensure;
use crate::error::Result;

const DISTURBED: &str = "model disturbed";
const DONE_UNTIL: &str = "events done until";
const WAITING: &str = "events waiting";

fn event_names(position: usize) -> [String; 4] {
    ["place", "repeat", "holds", "level"].map(|part| format!("event {position} {part}"))
}

impl Run {
    pub fn save(&self, record: &mut dyn FnMut(&str, f64)) {
        let mut controller = self.controller;
        controller.memory().into_iter().for_each(|(name, value)| record(name, *value));
        record(DISTURBED, self.disturbed.into());
        record(DONE_UNTIL, self.events.done_until);
        self.stop
            .and_then(|stop| stop.waiting)
            .into_iter()
            .for_each(|slack| record(WAITING, slack));
        for (position, &Entry { key, holds, level, .. }) in self.events.entries.iter().enumerate() {
            let values = [key[0].into(), key[1].into(), holds.into(), level];
            event_names(position).iter().zip(values).for_each(|(name, value)| record(name, value));
        }
    }

    /// Restores a new run, at `time`, from whichever records there are.
    pub fn load(&mut self, time: f64, take: &mut dyn FnMut(&str) -> Option<f64>) -> Result {
        for (name, value) in self.controller.memory() {
            *value = take(name).unwrap_or(*value);
        }
        ensure!(self.controller.is_sound(), "the state holds impossible solver memory");
        self.disturbed = take(DISTURBED) == Some(1.0);
        self.events.done_until = take(DONE_UNTIL).unwrap_or(time);
        self.stop =
            take(WAITING).map(|slack| EventStop { waiting: Some(slack), ..EventStop::default() });
        while let [Some(place), Some(repeat), Some(holds), Some(level)] =
            event_names(self.events.entries.len()).map(|name| take(&name))
        {
            let mut entry = Entry::default();
            (entry.key, entry.holds, entry.level) =
                ([place as u32, repeat as u32], holds == 1.0, level);
            self.events.entries.push(entry);
        }
        Ok(())
    }
}
