//! Events that the importer lets happen, between steps.

use super::events::Instant;
use super::run::{Run, finite};
use crate::error::Result;
use crate::plant::equations::Plant;
use crate::plant::model::{Model, State};

impl Run {
    /// Runs the event that the last step stopped at, and those that new inputs have set off.
    pub fn update<M: Model>(
        &mut self,
        plant: &mut M::Stepped,
        state: &mut State<M>,
        time: f64,
    ) -> Result {
        if M::Stepped::SCHEME.is_some() {
            // A scheme handles the plant's events itself.
            self.events.next_time = f64::INFINITY;
            return Ok(());
        }
        let now = Instant::at(time, 0.0);
        let found = self.stop.as_mut().and_then(|stop| stop.waiting.take()).map(|slack| Instant {
            slack,
            reached: true,
            ..now
        });
        self.run_events::<M>(plant, state, found.unwrap_or(now)).map(drop)
    }

    /// After an error, the plant's variables are as they were.
    pub(super) fn run_events<M: Model>(
        &mut self,
        plant: &mut M::Stepped,
        state: &mut State<M>,
        moment: Instant,
    ) -> Result<bool> {
        let (mut changed, mut moved) = (*plant, *state);
        let happened = self.events.settle::<M>(&mut changed, &mut moved, moment)?;
        (*plant, *state) = (changed, finite(moved, moment.time)?);
        Ok(happened)
    }
}
