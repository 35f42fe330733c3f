//! An ordinary build has no audit. Its witness sees nothing, and compiles to nothing.

use std::path::Path;

use crate::error::{Error, Result};
use crate::instance::{Call, Instance, Mode};
use crate::log::Log;

pub struct Witness;

impl Witness {
    #[inline(always)]
    pub fn of(_handle: usize, _function: &str) -> Option<Self> {
        Some(Self)
    }

    #[inline(always)]
    pub fn before(&mut self, _: &Instance) -> Result {
        Ok(())
    }

    #[inline(always)]
    pub fn succeeded(&mut self, _: &mut Instance, _: Call, _: Mode) {}

    #[inline(always)]
    pub fn failed(&mut self, _: &Instance, _: &Error) {}

    pub fn frees(self, _: &Instance) {}
}

pub struct CreationWitness;

impl CreationWitness {
    pub fn new(_function: &str, _: &Log) -> Self {
        Self
    }

    pub fn asked_for(&mut self, _location: Option<&str>, _folder: &Path) -> Result {
        Ok(())
    }

    pub fn made(&mut self, _: &Instance) -> Result {
        Ok(())
    }

    pub fn refused(&mut self, _: &Error) {}
}
