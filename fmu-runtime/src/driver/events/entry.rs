//! What is kept about each condition.

use crate::plant::when::Site;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Identity {
    /// `None` in a saved state, where it matches any.
    pub site: Option<Site>,
    /// 0 if no variable went into the condition.
    pub tag: u32,
}

impl Identity {
    pub fn is_at(self, site: Option<Site>) -> bool {
        self.site.is_none() || self.site == site
    }

    pub fn is_tagged_as(self, other: Self) -> bool {
        self.tag != 0 && self.tag == other.tag && self.is_at(other.site)
    }
}

/// One condition, as it was when last evaluated.
#[derive(Clone, Copy, Debug, Default)]
pub struct Entry {
    pub identity: Identity,
    pub holds: bool,
    /// The threshold that the signal must fall below, usually 0. An event happens a rounding error
    /// below 0. If its action turns the signal back, the next event comes when it falls below that
    /// same value.
    pub level: f64,
    /// That of a condition that `falls`.
    pub signal: Option<f64>,
    /// Whether it is made of Booleans alone.
    pub is_flag: bool,
    pub timed: bool,
    /// Whether it fires when it is first asked too, and not only on an edge.
    pub is_level: bool,
    /// Whether it is an edge that was past when it was first asked, and has been ever since.
    pub was_always_past: bool,
    pub fires: bool,
    /// Its position in the list before.
    pub earlier: Option<usize>,
    /// A mark for whoever is matching it with another list.
    pub is_linked: bool,
}
