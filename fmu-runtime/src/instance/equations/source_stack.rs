//! In a source FMU every instance has a stack of its own, so a large plant needs no other.

use crate::error::Result;

#[derive(Clone)]
pub struct Stack;

impl Stack {
    pub fn new(_bytes: usize) -> Result<Self> {
        Ok(Self)
    }

    #[inline]
    pub fn run<R>(&self, work: impl FnOnce() -> R) -> R {
        work()
    }
}
