//! Only on Linux can a library be put back as it was loaded.

use std::path::Path;

pub enum Pristine {}

pub fn is_self_contained(_library: &Path) -> bool {
    false
}

impl Pristine {
    pub fn of(_library: &Path) -> Option<Self> {
        None
    }

    pub fn restore(&self) {}
}
