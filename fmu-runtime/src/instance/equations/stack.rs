//! A stack for a plant that is too large for its importer's.

use std::sync::{Arc, Mutex, PoisonError};

use corosensei::stack::DefaultStack;

use crate::error::{Error, Result};

#[derive(Clone)]
pub struct Stack(Arc<Mutex<DefaultStack>>);

impl Stack {
    pub fn new(bytes: usize) -> Result<Self> {
        let stack = DefaultStack::new(bytes)
            .map_err(|error| Error::new(format_args!("no memory for a stack: {error}")))?;
        Ok(Self(Arc::new(stack.into())))
    }

    #[inline]
    pub fn run<R>(&self, work: impl FnOnce() -> R) -> R {
        corosensei::on_stack(&mut *self.0.lock().unwrap_or_else(PoisonError::into_inner), work)
    }
}
