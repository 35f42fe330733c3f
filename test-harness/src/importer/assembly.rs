//! What stands in for the library of an FMU that is made of others.

use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::PathBuf;
use std::rc::Rc;

use anyhow::Result;

use super::fmu::Fmu;
use super::instance::Experiment;
use super::link::Link;
use super::selection::Selection;
use super::stepping::Arrival;

pub trait Assembly: Send + Sync + UnwindSafe + RefUnwindSafe {
    fn components(&self) -> Vec<(&str, &Fmu)>;

    /// What its files ask for, and will not happen.
    fn notes(&self) -> &[String];

    /// The files that it was read from.
    fn sources(&self) -> &[PathBuf];

    /// Warnings go to `link`. `copies` is empty, or has a library for each component.
    fn instantiate(&self, link: Rc<Link>, copies: &[PathBuf]) -> Result<Box<dyn Master + '_>>;
}

/// An instance of an assembly. Selections are of the whole's variables.
pub trait Master {
    /// Sets structural parameters.
    fn configure(&mut self, sizes: &[Selection]) -> Result<()>;
    fn enter_initialization(&mut self, experiment: Experiment) -> Result<()>;
    fn exit_initialization(&mut self) -> Result<()>;
    fn read(&mut self, selection: &mut Selection) -> Result<()>;
    fn write(&mut self, selection: &Selection) -> Result<()>;
    fn step(&mut self, time: f64, step: f64) -> Result<Arrival>;
    fn terminate(&mut self) -> Result<()>;
    fn reset(&mut self) -> Result<()>;
}

/// The context of an error.
pub fn in_component(name: &str) -> String {
    format!("in the component {name}")
}
