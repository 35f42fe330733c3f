//! Instances that step together.

use std::num::NonZeroUsize;
use std::sync::{Mutex, PoisonError};
use std::{mem, process};

use anyhow::{Context, Result};
use pyo3::prelude::*;

use crate::conversion::{Numbers, Setup, detached};
use crate::fmu::Fmu;

#[pyclass(frozen)]
pub struct Batch {
    batch: Mutex<Option<test_harness::Batch>>,
    /// A process that is forked from this one lacks the batch's threads.
    owner: u32,
}

/// The instances that have failed, and those that have warned, each with a sentence.
type Messages = (Vec<(usize, String)>, Vec<(usize, String)>);

impl Batch {
    fn with<R: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&mut test_harness::Batch, &dyn Fn() -> Result<()>) -> Result<R> + Send,
    ) -> PyResult<R> {
        detached(py, |go_on| {
            anyhow::ensure!(
                self.owner == process::id(),
                "a batch works only in the process that made it"
            );
            work(
                self.batch
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner)
                    .as_mut()
                    .context("the batch is closed")?,
                go_on,
            )
        })
    }
}

#[pymethods]
impl Batch {
    #[new]
    fn new(
        py: Python,
        fmu: &Fmu,
        count: usize,
        setup: Setup,
        threads: Option<NonZeroUsize>,
    ) -> PyResult<Self> {
        let batch = detached(py, |_| {
            test_harness::Batch::new(fmu.get()?, count, setup.simulation()?, threads)
        })?;
        Ok(Self { batch: Some(batch).into(), owner: process::id() })
    }

    fn close(&self, py: Python) {
        py.detach(|| self.release());
    }

    fn elements(&self, py: Python, name: &str) -> PyResult<(Vec<String>, bool)> {
        self.with(py, |batch, _| batch.elements(name))
    }

    fn times(&self, py: Python) -> PyResult<Vec<f64>> {
        self.with(py, |batch, _| Ok(batch.times()))
    }

    fn start(
        &self,
        py: Python,
        marks: Vec<bool>,
        values: Vec<(String, Numbers)>,
    ) -> PyResult<Messages> {
        let values = values
            .into_iter()
            .map(|(name, mut numbers)| (name, numbers.as_slice().into()))
            .collect();
        self.with(py, |batch, go_on| {
            batch.start(marks, values, go_on).map(|()| batch.take_messages())
        })
    }

    fn step(
        &self,
        py: Python,
        step: Option<f64>,
        mut inputs: Vec<(String, Numbers)>,
        mut outputs: Vec<(String, Numbers)>,
    ) -> PyResult<Messages> {
        let inputs: Vec<_> = inputs
            .iter_mut()
            .map(|(name, numbers)| (name.as_str(), &*numbers.as_slice()))
            .collect();
        let mut outputs: Vec<_> =
            outputs.iter_mut().map(|(name, numbers)| (name.as_str(), numbers.as_slice())).collect();
        self.with(py, |batch, go_on| {
            batch.step(step, &inputs, &mut outputs, go_on).map(|()| batch.take_messages())
        })
    }
}

impl Batch {
    fn release(&self) {
        let batch = self.batch.lock().unwrap_or_else(PoisonError::into_inner).take();
        if self.owner != process::id() {
            mem::forget(batch);
        }
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        self.release();
    }
}
