//! The list of probes that run an FMU's code, and the first few of them.

use anyhow::{Context, Result, ensure};
use model_description::{Causality, Variable};

use super::Level::{self, Manners, Required};
use super::trial::Trial;
use super::{derivatives, repeatability, replay, wrong_calls as wrong};
use crate::Value;
use crate::instance::{Api, copy_text};

/// Says what it saw, or fails with what was wrong.
type Stage = fn(&Trial) -> Result<String>;

pub struct Probe {
    pub name: &'static str,
    pub level: Level,
    /// Each runs in a process of its own.
    pub stages: &'static [Stage],
    /// Whether later probes would only repeat its failure.
    pub is_foundation: bool,
}

const fn probe(name: &'static str, level: Level, stages: &'static [Stage]) -> Probe {
    Probe { name, level, stages, is_foundation: false }
}

pub const PROBES: &[Probe] = &[
    probe("symbols", Required, &[symbols]),
    Probe { is_foundation: true, ..probe("simulation", Required, &[simulation]) },
    probe("start-values", Required, &[start_values]),
    probe("sample-result", Required, &[replay::sample_result]),
    probe("determinism", Manners, &[repeatability::determinism]),
    probe("reset", Required, &[repeatability::reset]),
    probe("rollback", Required, &[repeatability::rollback]),
    probe("restore", Required, &[repeatability::save, repeatability::restore]),
    probe("instances", Required, &[repeatability::instances]),
    probe("threads", Manners, &[repeatability::threads]),
    probe("derivatives", Required, &[derivatives::against_differences]),
    probe("adjoint", Required, &[derivatives::adjoint]),
    probe("dependencies", Required, &[derivatives::dependencies]),
    probe("wrong-state", Required, &[|trial| wrong::refuses(trial, wrong::WRONG_STATE)]),
    probe(
        "unknown-reference",
        Required,
        &[|trial| wrong::refuses(trial, wrong::UNKNOWN_REFERENCE)],
    ),
    probe("read-only", Required, &[|trial| wrong::refuses(trial, wrong::READ_ONLY)]),
    probe("wrong-count", Required, &[|trial| wrong::refuses(trial, wrong::WRONG_COUNT)]),
    probe("backward-step", Required, &[|trial| wrong::refuses(trial, wrong::BACKWARD_STEP)]),
    probe("past-stop-time", Required, &[|trial| wrong::refuses(trial, wrong::PAST_STOP_TIME)]),
    probe("skipped-time", Manners, &[|trial| wrong::refuses(trial, wrong::SKIPPED_TIME)]),
    probe("not-finite", Manners, &[|trial| wrong::refuses(trial, wrong::NOT_FINITE)]),
    probe("null-pointer", Manners, &[|trial| wrong::refuses(trial, wrong::NULL_POINTER)]),
    probe("damaged-state", Manners, &[|trial| wrong::refuses(trial, wrong::DAMAGED_STATE)]),
    probe("huge-step", Manners, &[wrong::huge_step]),
    probe("reasons", Manners, &[wrong::reasons]),
    probe("recovery", Required, &[wrong::recovery]),
];

fn symbols(trial: &Trial) -> Result<String> {
    let api = trial.fmu.api()?;
    let missing: Vec<_> = Api::NAMES.into_iter().filter(|name| !api.exports(name)).collect();
    ensure!(missing.is_empty(), "the library lacks {}", missing.join(", "));
    let get_version = api.fmi3GetVersion.context("the library lacks fmi3GetVersion")?;
    // SAFETY: It returns a C string.
    let version = unsafe { copy_text(get_version()) };
    ensure!(version.starts_with("3."), "fmi3GetVersion gives {version:?}");
    Ok("exports all 75 functions".into())
}

fn simulation(trial: &Trial) -> Result<String> {
    let mut run = trial.start()?;
    let rows = trial.finish(&mut run)?;
    run.instance.terminate()?;
    Ok(format!("runs {} steps, to t = {}", rows.len() - 1, run.time()))
}

fn start_values(trial: &Trial) -> Result<String> {
    let (description, mut instance) = (trial.fmu.description(), trial.fmu.instantiate()?);
    let has_start =
        |it: &&Variable| it.causality != Causality::Independent && !it.start_values().is_empty();
    let mut selection =
        instance.select_variables(description.model_variables.iter().filter(has_start));
    instance.read(&mut selection)?;
    for (signal, values) in selection.signals().iter().zip(selection.cells()) {
        let starts = signal.variable.start_values().into_iter().cycle();
        for ((name, actual), start) in signal.elements.iter().zip(values).zip(starts) {
            let declared = Value::parse(start, signal.variable, description)?;
            let same = match (&declared, actual) {
                (Value::Text(declared), Value::Text(actual)) if signal.variable.start.is_none() => {
                    declared == actual
                        || hex::decode(declared).is_ok() && declared.eq_ignore_ascii_case(actual)
                }
                _ => declared.number() == actual.number(),
            };
            ensure!(
                same,
                "{name} starts at {actual} in the binary, but at {start} in the description"
            );
        }
    }
    Ok(format!("{} start values match the binary", selection.signals().len()))
}
