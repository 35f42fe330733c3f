//! Events that the importer lets happen, between steps.

use super::events::Moment;
use super::model::{Model, State};
use super::run::{Run, finite};
use crate::error::Result;
use crate::rules::has_own_step;

impl Run {
    /// Runs the event that the last step stopped at, and those that new inputs have set off. Says
    /// whether there were any.
    pub fn update<M: Model>(
        &mut self,
        plant: &mut M::Plant,
        state: &mut State<M>,
        time: f64,
    ) -> Result<bool> {
        if !self.driven && has_own_step(plant) {
            // That step stands in for the events.
            self.events.next_time = f64::INFINITY;
            return Ok(false);
        }
        let now = Moment::at(time, 0.0);
        let found = self.stop.as_mut().and_then(|stop| stop.waiting.take()).map(|slack| Moment {
            slack,
            reached: true,
            ..now
        });
        self.run_events::<M>(plant, state, found.unwrap_or(now))
    }

    /// After an error, the plant's variables are as they were.
    pub(super) fn run_events<M: Model>(
        &mut self,
        plant: &mut M::Plant,
        state: &mut State<M>,
        moment: Moment,
    ) -> Result<bool> {
        let (mut changed, mut moved) = (*plant, *state);
        let happened = self.events.settle::<M>(&mut changed, &mut moved, moment)?;
        (*plant, *state) = (changed, finite(moved, moment.time)?);
        Ok(happened)
    }
}
