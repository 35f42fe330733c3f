//! Simulates, trims and linearizes in another process, for a host that must outlive any FMU.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Error, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::linearize::Linearization;
use super::private_copy::PrivateCopy;
use super::separation::Separation;
use super::simulate::Simulation;
use super::trim::Trim;
use crate::files::value::Value;
use crate::importer::catalog::Catalog;
use crate::importer::fmu::Fmu;
use crate::process::worker::Worker;
use crate::process::workers::Workers;

pub const JOB: &str = "isolated";

/// Each has its answer in JSON.
#[derive(Serialize, Deserialize)]
#[allow(missing_docs)]
pub enum Task {
    /// Writes the time and the outputs of each row to the file, as doubles in this machine's byte order.
    /// Text counts as NaN there, and is in the answer.
    Simulate {
        simulation: Simulation,
        rows: PathBuf,
    },
    Trim(Trim),
    Linearize {
        simulation: Simulation,
        dt: Option<f64>,
        minimal: bool,
    },
}

/// A process that waits for tasks. Each finds the FMU as if it were newly loaded.
pub struct Isolated {
    workers: Workers,
    _files: PrivateCopy,
}

impl Isolated {
    /// It starts with the first task.
    pub fn new(fmu: &Fmu) -> Result<Self> {
        fmu.require_libraries()?;
        let files = PrivateCopy::of(fmu)?;
        Ok(Self {
            workers: Workers::new(JOB, &files, Some(NonZeroUsize::MIN), None)?,
            _files: files,
        })
    }

    /// Gives itself back with the answer, unless `go_on` has failed.
    pub fn run(
        mut self,
        task: &Task,
        time_limit: Option<Duration>,
        go_on: &dyn Fn() -> Result<()>,
    ) -> Result<(Self, Result<String>)> {
        // Only a simulation tells of its steps, so silence is no sign of a hang.
        self.workers.time_limit =
            time_limit.or((!matches!(task, Task::Simulate { .. })).then_some(Duration::MAX));
        let mut answer = None;
        self.workers.run(
            [task].into_iter(),
            go_on,
            |_, given: Result<Result<String, String>, String>| {
                answer = Some(given.flatten().map_err(Error::msg));
                Ok(())
            },
        )?;
        Ok((self, answer.context("there is no answer")?))
    }

    /// The names of a simulation's outputs, and how many rows it has besides those of events.
    pub fn plan(fmu: &Fmu, simulation: &Simulation) -> Result<(Vec<String>, u64)> {
        let mut catalog = Catalog::new(fmu)?;
        catalog.resize(&simulation.assignments())?;
        Ok((
            simulation.select_outputs(&catalog)?.element_names(),
            simulation.grid(fmu, None)?.steps + 1,
        ))
    }
}

pub fn serve(mut worker: Worker) -> Result<()> {
    let files: PrivateCopy = worker.job()?;
    let fmu = files.open()?;
    let separation = Separation::new(&fmu);
    worker.serve(|task: Task, on_row| {
        let run = || {
            answer(&fmu, task, on_row)
                .map(|it| it.to_string())
                .map_err(|error| format!("{error:#}"))
        };
        separation.around(run, Result::is_err)
    })
}

fn answer(fmu: &Fmu, task: Task, on_row: &mut dyn FnMut()) -> Result<Json> {
    match task {
        Task::Simulate { simulation, rows } => simulate(fmu, &simulation, &rows, on_row),
        Task::Trim(trim) => Ok(json!(trim.run(fmu)?)),
        Task::Linearize { simulation, dt, minimal } => {
            let found = Linearization::of(fmu, &simulation, dt)?;
            let warnings = found.warnings();
            Ok(
                json!({ "model": if minimal { found.minimal() } else { found }, "warnings": warnings }),
            )
        }
    }
}

fn simulate(
    fmu: &Fmu,
    simulation: &Simulation,
    rows: &Path,
    on_row: &mut dyn FnMut(),
) -> Result<Json> {
    let (mut file, mut run) = (BufWriter::new(File::create(rows)?), simulation.start(fmu)?);
    let places = run.outputs().places();
    let types: Vec<_> = places.iter().map(|it| it.0.variable_type.to_string()).collect();
    let mut texts = vec![Vec::new(); places.len()];
    loop {
        [run.time()]
            .into_iter()
            .chain(run.outputs().numbers())
            .try_for_each(|it| file.write_all(&it.to_ne_bytes()))?;
        for (value, texts) in run.outputs().cells().flatten().zip(&mut texts) {
            // A double can't hold every integer.
            if matches!(value, Value::Text(_) | Value::Integer(_)) {
                texts.push(value.to_string());
            }
        }
        on_row();
        if !run.advance()? {
            break;
        }
    }
    run.instance.terminate()?;
    file.flush()?;
    Ok(
        json!({ "names": run.outputs().element_names(), "types": types, "texts": texts, "warnings": run.instance.warnings() }),
    )
}
