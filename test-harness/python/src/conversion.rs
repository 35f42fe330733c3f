//! Errors, interrupts, options and arrays, between Python and the library.

use std::cell::Cell;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use pyo3::buffer::PyBuffer;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use test_harness::{Simulation, Table};

/// Taking the GIL may mean waiting for another thread, so signals are looked for only so often.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

pyo3::create_exception!(
    fmu_harness,
    FmuError,
    PyRuntimeError,
    "An FMU has failed, or can't do what was asked."
);

/// Does `work` without the GIL. Its argument fails once a signal's handler has raised, as Ctrl-C's does.
pub fn detached<R: Send>(
    py: Python,
    work: impl FnOnce(&dyn Fn() -> Result<()>) -> Result<R> + Send,
) -> PyResult<R> {
    let result = py.detach(|| {
        let last_look = Cell::new(Instant::now());
        work(&|| {
            if last_look.get().elapsed() > SIGNAL_INTERVAL {
                last_look.set(Instant::now());
                Python::attach(|py| py.check_signals())?;
            }
            Ok(())
        })
    });
    result.map_err(exception)
}

pub fn exception(error: anyhow::Error) -> PyErr {
    error.downcast().unwrap_or_else(|error| FmuError::new_err(format!("{error:#}")))
}

#[derive(FromPyObject)]
pub struct TableSource {
    path: Option<PathBuf>,
    text: String,
}

impl TableSource {
    pub fn read(&self) -> Result<Table> {
        self.path.as_ref().map_or_else(|| Table::parse(&self.text), Table::read)
    }
}

#[derive(FromPyObject)]
pub struct Setup {
    /// The JSON of a `Simulation`.
    options: String,
    inputs: Option<TableSource>,
    time_limit: Option<f64>,
}

impl Setup {
    pub fn simulation(&self) -> Result<Simulation> {
        let input = self.inputs.as_ref().map(TableSource::read).transpose()?;
        Ok(Simulation { input, ..self.without_inputs()? })
    }

    pub fn without_inputs(&self) -> Result<Simulation> {
        Ok(serde_json::from_str(&self.options)?)
    }

    pub fn time_limit(&self) -> Result<Option<Duration>> {
        let limit = |seconds| Duration::try_from_secs_f64(seconds).ok().filter(|it| !it.is_zero());
        self.time_limit.map(|it| limit(it).context("time_limit must be above 0")).transpose()
    }
}

/// An array that the package has made for one call, and shows to no other code meanwhile.
pub struct Numbers(PyBuffer<f64>);

impl<'py> FromPyObject<'_, 'py> for Numbers {
    type Error = PyErr;

    fn extract(array: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let buffer = PyBuffer::get(&array)?;
        let check = || {
            ensure!(
                buffer.is_c_contiguous() && !buffer.readonly(),
                "an array must be contiguous and writable"
            );
            Ok(())
        };
        check().map(|()| Self(buffer)).map_err(exception)
    }
}

impl Numbers {
    pub fn as_slice(&mut self) -> &mut [f64] {
        // SAFETY: The buffer is so many aligned numbers in a row, is kept alive by this, and nothing else uses it.
        unsafe { std::slice::from_raw_parts_mut(self.0.buf_ptr().cast(), self.0.item_count()) }
    }
}
