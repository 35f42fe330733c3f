//! Stands in for the solver in a build without it.

use std::rc::Rc;

use anyhow::{Result, bail};

use super::equations::Equations;

pub enum Stiff {}

impl Stiff {
    pub fn new(
        _: Rc<Equations>,
        _: f64,
        _: Option<f64>,
        _: &[f64],
        _: Vec<f64>,
        _: f64,
    ) -> Result<Self> {
        bail!("Model Exchange needs the feature `full` of test-harness")
    }

    pub fn step(&mut self, _horizon: f64) -> Result<f64> {
        match *self {}
    }

    pub fn interpolate(&mut self, _time: f64, _state: &mut [f64]) -> Result<()> {
        match *self {}
    }
}
