//! An open FMU, and the studies of it.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{mem, process};

use anyhow::{Context, Result};
use pyo3::prelude::*;
use serde_json::json;
use test_harness::{Fit, InterfaceType, Isolated, Sweep, Task, Trim, Variation};

use crate::conversion::{Numbers, Setup, TableSource, detached, exception};

#[derive(Default)]
struct Resources {
    /// Processes that wait for a task.
    idle: Vec<Isolated>,
    fmu: Option<Arc<test_harness::Fmu>>,
}

#[pyclass(frozen)]
pub struct Fmu {
    resources: Mutex<Resources>,
    /// A process that is forked from this one must leave its files and its workers alone.
    owner: u32,
}

impl Fmu {
    fn resources(&self) -> MutexGuard<'_, Resources> {
        self.resources.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn get(&self) -> Result<Arc<test_harness::Fmu>> {
        self.resources().fmu.clone().context("the FMU is closed")
    }

    fn isolated(
        &self,
        py: Python,
        setup: &Setup,
        task: impl FnOnce() -> Result<Task> + Send,
    ) -> PyResult<String> {
        detached(py, |go_on| {
            let (fmu, task, is_owner) = (self.get()?, task()?, self.owner == process::id());
            let idle = is_owner.then(|| self.resources().idle.pop()).flatten();
            let (process, answer) = idle.map_or_else(|| Isolated::new(&fmu), Ok)?.run(
                &task,
                setup.time_limit()?,
                go_on,
            )?;
            self.resources().idle.extend(is_owner.then_some(process));
            answer
        })
    }
}

/// The runs that failed, and those that warned, each with a sentence.
type Messages = [Vec<(u64, String)>; 2];

#[pymethods]
impl Fmu {
    #[new]
    fn open(py: Python, path: PathBuf, is_exchanged: Option<bool>) -> PyResult<Self> {
        let fmu = detached(py, |_| {
            let fmu = test_harness::Fmu::open(path)?;
            match is_exchanged {
                Some(true) => fmu.with_interface(InterfaceType::ModelExchange),
                Some(false) => fmu.with_interface(InterfaceType::CoSimulation),
                None => Ok(fmu),
            }
        })?;
        Ok(Self {
            resources: Resources { idle: Vec::new(), fmu: Some(fmu.into()) }.into(),
            owner: process::id(),
        })
    }

    fn close(&self) {
        let resources = mem::take(&mut *self.resources());
        if self.owner != process::id() {
            mem::forget(resources);
        }
    }

    fn info(&self) -> PyResult<String> {
        self.get().and_then(|fmu| test_harness::command::describe(&fmu)).map_err(exception)
    }

    fn plan(&self, py: Python, setup: Setup) -> PyResult<(Vec<String>, u64)> {
        detached(py, |_| Isolated::plan(&*self.get()?, &setup.without_inputs()?))
    }

    fn simulate(&self, py: Python, setup: Setup, rows: PathBuf) -> PyResult<String> {
        self.isolated(py, &setup, || Ok(Task::Simulate { simulation: setup.simulation()?, rows }))
    }

    fn trim(
        &self,
        py: Python,
        setup: Setup,
        free: Vec<String>,
        targets: Vec<(String, String)>,
        steady: bool,
    ) -> PyResult<String> {
        self.isolated(py, &setup, || {
            let mut trim = Trim::default();
            (trim.simulation, trim.free, trim.targets, trim.steady) =
                (setup.simulation()?, free, targets, steady);
            Ok(Task::Trim(trim))
        })
    }

    fn linearize(
        &self,
        py: Python,
        setup: Setup,
        dt: Option<f64>,
        minimal: bool,
    ) -> PyResult<String> {
        self.isolated(py, &setup, || {
            Ok(Task::Linearize { simulation: setup.simulation()?, dt, minimal })
        })
    }

    fn fit(
        &self,
        py: Python,
        setup: Setup,
        data: TableSource,
        free: Vec<String>,
        threads: Option<NonZeroUsize>,
    ) -> PyResult<String> {
        detached(py, |go_on| {
            let mut fit = Fit::default();
            (fit.simulation, fit.free, fit.threads, fit.time_limit) =
                (setup.simulation()?, free, threads, setup.time_limit()?);
            let it = fit.run_while(&*self.get()?, &data.read()?, &|_| go_on())?;
            let report = json!({
                "values": it.values, "standard_errors": it.standard_errors, "residuals": it.residuals,
                "inseparable": it.inseparable, "converged": it.has_converged, "notes": it.notes,
            });
            Ok(report.to_string())
        })
    }

    /// `allocate` takes the outputs' names and the number of rows. It gives room for the times, and for the
    /// values by output, run and row.
    fn sweep(
        &self,
        py: Python,
        setup: Setup,
        runs: usize,
        parameters: Vec<(String, Numbers)>,
        threads: Option<NonZeroUsize>,
        allocate: Py<PyAny>,
    ) -> PyResult<(Vec<String>, Messages)> {
        let arrays = parameters
            .into_iter()
            .map(|(name, mut numbers)| (name, (&*numbers.as_slice()).into()))
            .collect();
        detached(py, |go_on| {
            let (simulation, variations, time_limit) =
                (setup.simulation()?, vec![Variation::Arrays(runs, arrays)], setup.time_limit()?);
            let (fmu, sweep) = (
                self.get()?,
                Sweep { simulation, variations, threads, time_limit, ..Sweep::default() },
            );
            let study = sweep.plan_with_rows(&fmu)?;
            let (rows, outputs) = (study.times().len(), study.outputs.len());
            let (mut times, mut values): (Numbers, Numbers) =
                Python::attach(|py| allocate.call1(py, (&study.outputs, rows))?.extract(py))?;
            times.as_slice().iter_mut().zip(study.times()).for_each(|(place, time)| *place = time);
            let [mut failures, mut warnings] = Messages::default();
            study.run_while(go_on, |outcome| {
                for (output, all_runs) in values.as_slice().chunks_mut(runs * rows).enumerate() {
                    let mut reached = outcome.rows.iter().skip(output).step_by(outputs).copied();
                    all_runs[outcome.run as usize * rows..][..rows]
                        .fill_with(|| reached.next().unwrap_or(f64::NAN));
                }
                failures.extend(outcome.error.map(|it| (outcome.run, it)));
                warnings.extend(
                    (!outcome.warnings.is_empty())
                        .then(|| (outcome.run, outcome.warnings.join("; "))),
                );
                Ok(())
            })?;
            Ok((study.notes, [failures, warnings]))
        })
    }
}

impl Drop for Fmu {
    fn drop(&mut self) {
        self.close();
    }
}
