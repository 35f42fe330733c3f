//! Tags the conditions that are made of Booleans, as in `when.becomes(self.pressed[at])`.
//!
//! A `bool` can't carry a tag. So each Boolean variable is flipped in turn, and lends its tag to the
//! conditions that flip with it.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::entry::{Entry, Identity};
use super::pass::Pass;
use crate::plant::hash::scrambled;
use crate::plant::queues::Queues;
use crate::plant::when::Condition;

/// The tags that were found last. They hold while the Booleans and the places that ask stay the same.
#[derive(Debug, Default)]
pub struct FlagTags {
    booleans: u64,
    identities: Vec<Identity>,
}

impl Clone for FlagTags {
    /// Only the room is kept, so that a step after a rollback need not allocate.
    fn clone(&self) -> Self {
        Self { booleans: 0, identities: Vec::with_capacity(self.identities.capacity()) }
    }
}

impl FlagTags {
    pub fn assign(
        &mut self,
        pass: &mut Pass,
        time: f64,
        queues: &mut Queues,
        entries: &mut [Entry],
    ) {
        if !entries.iter().any(|entry| entry.is_flag) {
            return;
        }
        let booleans =
            pass.booleans.iter().fold(1, |hash, &at| scrambled(hash) ^ pass.values[at].to_bits());
        let is_same_list =
            self.identities.iter().map(|it| it.site).eq(entries.iter().map(|it| it.identity.site));
        if booleans != self.booleans || !is_same_list {
            self.booleans = booleans;
            self.identities.clear();
            self.identities
                .extend(entries.iter().map(|entry| Identity { tag: 0, ..entry.identity }));
            for at in pass.booleans.clone().iter().copied() {
                if marks_flipped(pass, at, time, queues, entries) {
                    let flipped =
                        self.identities.iter_mut().zip(&*entries).filter(|it| it.1.is_linked);
                    flipped.for_each(|(identity, _)| identity.tag ^= pass.tags[at]);
                }
            }
        }
        let flags = entries.iter_mut().zip(&self.identities).filter(|it| it.0.is_flag);
        flags.for_each(|(entry, &identity)| entry.identity = identity);
    }
}

/// Sets `is_linked` of the entries that flip with this value. Says whether the list stayed the same.
fn marks_flipped(
    pass: &mut Pass,
    at: usize,
    time: f64,
    queues: &mut Queues,
    entries: &mut [Entry],
) -> bool {
    let (mut listed, mut is_same_list) = (entries.iter_mut(), true);
    let answer = &mut |site, condition| {
        match listed.next().filter(|entry| entry.identity.site == Some(site)) {
            Some(entry) => {
                entry.is_linked = matches!(condition, Condition::Becomes(holds) | Condition::Holds(holds) if holds != entry.holds)
            }
            None => is_same_list = false,
        }
        false
    };
    pass.values[at] = 1.0 - pass.values[at];
    // The plant may count on that combination never to occur.
    let outcome = catch_unwind(AssertUnwindSafe(|| pass.run(time, queues, answer)));
    pass.values[at] = 1.0 - pass.values[at];
    matches!(outcome, Ok(Ok(()))) && is_same_list && listed.next().is_none()
}
