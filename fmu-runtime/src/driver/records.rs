//! What a run remembers, as named numbers for saved states. The names are part of their format.

use super::early_return::EventStop;
use super::run::Run;
use super::sizes;
use crate::ensure;
use crate::error::Result;
use crate::plant::field::Field;

const DISTURBED: &str = "model disturbed";
const WAITING: &str = "events waiting";

impl Run {
    /// `fields` are those of the state.
    pub fn save(&self, fields: &'static [Field], record: &mut dyn FnMut(&str, f64)) {
        let mut controller = self.controller;
        controller.memory().into_iter().for_each(|(name, value)| record(name, *value));
        record(DISTURBED, self.disturbed.into());
        if let Some(slack) = self.stop.and_then(|stop| stop.waiting) {
            record(WAITING, slack);
        }
        self.events.save(record);
        sizes::save(&self.sizes, fields, record);
    }

    /// Restores a new run, at `time`, from whichever records there are. Its events are to be resumed
    /// once the plant has its values.
    pub fn load(
        &mut self,
        fields: &'static [Field],
        time: f64,
        take: &mut dyn FnMut(&str) -> Option<f64>,
    ) -> Result {
        for (name, value) in self.controller.memory() {
            *value = take(name).unwrap_or(*value);
        }
        ensure!(self.controller.is_sound(), "the state holds impossible solver memory");
        self.disturbed = take(DISTURBED) == Some(1.0);
        self.stop =
            take(WAITING).map(|slack| EventStop { waiting: Some(slack), ..EventStop::default() });
        self.events.restore(time, take);
        self.sizes = sizes::load(fields, self.sizes.of_each.len(), take);
        Ok(())
    }
}
