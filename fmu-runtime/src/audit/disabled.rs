//! An ordinary build has no audit. Its recorders do nothing, and compile to nothing.

use std::path::Path;

use crate::error::{Error, Result};
use crate::instance::log::Log;
use crate::instance::{Call, Create, Instance, Mode};

pub const CREATE_MODEL: Create =
    |export, origin| export.configure((export.create)(origin)?, origin);

pub struct Recorder;

impl Recorder {
    #[inline]
    pub fn of(_handle: usize, _function: &str) -> Option<Self> {
        Some(Self)
    }

    #[inline]
    pub fn before(&mut self, _: &Instance) -> Result {
        Ok(())
    }

    #[inline]
    pub fn succeeded(&mut self, _: &mut Instance, _: Call, _: Mode) {}

    #[inline]
    pub fn failed(&mut self, _: &Instance, _: &Error) {}

    pub fn frees(self, _: &Instance) {}
}

pub struct CreationRecorder;

impl CreationRecorder {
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
