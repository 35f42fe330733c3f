//! Recognises a condition from one run of `events` to the next.
//!
//! Its position won't do, since an `if` or a `||` may skip the conditions before it. Nor will its place
//! in the source alone, which a loop shares among its elements and an edit moves. So a condition is
//! known first by its [tag](crate::plant::real::Tagged), and else by its order at its place.

use super::entry::{Entry, Identity};

/// Sets each entry's `earlier`, the position that it had in the earlier list.
pub fn link(earlier: &mut [Entry], entries: &mut [Entry]) {
    let identity = |entry: &Entry| entry.identity;
    if earlier.iter().map(identity).eq(entries.iter().map(identity)) {
        return entries.iter_mut().enumerate().for_each(|(at, entry)| entry.earlier = Some(at));
    }
    link_by_tag(earlier, entries);
    link_in_order(earlier, entries);
}

pub fn link_by_tag(earlier: &mut [Entry], entries: &mut [Entry]) {
    earlier.iter_mut().for_each(|entry| entry.is_linked = false);
    let mut next = 0;
    for entry in entries {
        let is_same = |&at: &usize| {
            !earlier[at].is_linked && earlier[at].identity.is_tagged_as(entry.identity)
        };
        entry.earlier = (next..earlier.len()).chain(0..next).find(is_same);
        if let Some(at) = entry.earlier {
            (earlier[at].is_linked, next) = (true, at + 1);
        }
    }
}

/// Links what is left between two linked entries.
pub fn link_in_order(earlier: &[Entry], entries: &mut [Entry]) {
    let mut next = 0;
    for entry in entries {
        let mut gap = (next..earlier.len()).take_while(|&at| !earlier[at].is_linked);
        let site = entry.identity.site;
        entry.earlier = entry.earlier.or_else(|| gap.find(|&at| earlier[at].identity.is_at(site)));
        next = entry.earlier.map_or(next, |at| at + 1);
    }
}

/// Finds the listed conditions while events act. Conditions are then skipped, and signals changed.
pub struct Cursor<'a> {
    entries: &'a [Entry],
    next: usize,
}

pub enum Found<'a> {
    Surely(&'a Entry),
    /// It is the next at a place that several share, with another tag.
    Likely(&'a Entry),
    Nothing,
}

impl<'a> Cursor<'a> {
    pub fn new(entries: &'a [Entry]) -> Self {
        Self { entries, next: 0 }
    }

    pub fn find(&mut self, asked: Identity) -> Found<'a> {
        let (entries, ahead) = (self.entries, self.next..self.entries.len());
        let is_here = |&at: &usize| entries[at].identity.is_at(asked.site);
        let by_tag =
            ahead.clone().chain(0..self.next).find(|&at| entries[at].identity.is_tagged_as(asked));
        let Some(at) = by_tag.or_else(|| ahead.clone().find(is_here)) else {
            return Found::Nothing;
        };
        self.next = at + 1;
        let is_sure = by_tag.is_some() || (0..entries.len()).filter(is_here).count() == 1;
        if is_sure { Found::Surely(&entries[at]) } else { Found::Likely(&entries[at]) }
    }
}
