//! The list of probes with the rules that they test, and the first few of them.

use anyhow::{Context, Result, ensure};
use model_description::{Causality, Initial, Variable};

use super::trial::{Trial, can_get_early};
use super::verdict::Kind::{self, Abuse, Courtesy, Duty, Form, WrongCall};
use super::verdict::{Rule, Skip};
use super::{derivatives, repeatability, replay, wrong_calls};
use crate::files::value::Value;
use crate::importer::api::Api;
use crate::importer::engine::RETURNED_EARLY;
use crate::importer::log::copy_text;

/// Says what it saw, or fails with what was wrong.
type Stage = fn(&Trial) -> Result<String>;

pub struct Probe {
    pub rule: Rule,
    /// Each runs in a process of its own.
    pub stages: &'static [Stage],
    /// Whether later probes would only repeat its failure.
    pub is_foundation: bool,
}

const fn probe(
    name: &'static str,
    kind: Kind,
    sections: [&'static str; 2],
    stages: &'static [Stage],
) -> Probe {
    Probe { rule: Rule { name, kind, sections }, stages, is_foundation: false }
}

const STATUS: [&str; 2] = ["2.2.4", "2.1.3"];
const FMU_STATE: [&str; 2] = ["2.2.7.4", "2.1.8"];
const INSTANCES: [&str; 2] = ["2.2.1", "2.1"];

pub const ARCHIVE: Rule = Rule { name: "archive", kind: Form, sections: ["2.5", "2.3"] };
pub const DESCRIPTION: Rule = Rule { name: "description", kind: Form, sections: ["2.4", "2.2"] };
pub const SILENCE: Rule = Rule { name: "silence", kind: Courtesy, sections: ["2.3.1", "2.1.5"] };

#[rustfmt::skip]
pub const PROBES: &[Probe] = &[
    probe("symbols", Form, ["2.2.1", "2.1.1"], &[symbols]),
    Probe { is_foundation: true, ..probe("simulation", Duty, ["2.3", "2.1.6"], &[simulation]) },
    probe("start-values", Duty, ["2.4.7.5", "2.2.7"], &[start_values]),
    probe("sample-result", Courtesy, ["2.5.1.6", "2.3.1"], &[replay::sample_result]),
    probe("determinism", Courtesy, INSTANCES, &[repeatability::determinism]),
    probe("reset", Duty, ["2.3.1", "2.1.6"], &[repeatability::reset]),
    probe("rollback", Duty, FMU_STATE, &[repeatability::rollback]),
    probe("restore", Duty, FMU_STATE, &[repeatability::save, repeatability::restore]),
    probe("instances", Duty, ["2.4.2", "4.3.1"], &[repeatability::instances]),
    probe("threads", Courtesy, INSTANCES, &[repeatability::threads]),
    probe("derivatives", Duty, ["2.2.12", "2.1.9"], &[derivatives::against_differences]),
    probe("adjoint", Duty, ["2.2.12.2", "2.1.9"], &[derivatives::adjoint]),
    probe("dependencies", Duty, ["2.4.8", "2.2.8"], &[derivatives::dependencies]),
    probe("wrong-state", WrongCall, STATUS, &[|it| wrong_calls::refuses(it, wrong_calls::WRONG_STATE)]),
    probe("unknown-reference", WrongCall, STATUS, &[|it| wrong_calls::refuses(it, wrong_calls::UNKNOWN_REFERENCE)]),
    probe("read-only", WrongCall, STATUS, &[|it| wrong_calls::refuses(it, wrong_calls::READ_ONLY)]),
    probe("wrong-count", WrongCall, STATUS, &[|it| wrong_calls::refuses(it, wrong_calls::WRONG_COUNT)]),
    probe("backward-step", WrongCall, ["4.2.1", "4.2.2"], &[|it| wrong_calls::refuses(it, wrong_calls::BACKWARD_STEP)]),
    probe("past-stop-time", WrongCall, ["2.3.2", "2.1.6"], &[|it| wrong_calls::refuses(it, wrong_calls::PAST_STOP_TIME)]),
    probe("skipped-time", Abuse, ["4.2.1", "4.2.2"], &[|it| wrong_calls::refuses(it, wrong_calls::SKIPPED_TIME)]),
    probe("not-finite", Abuse, STATUS, &[|it| wrong_calls::refuses(it, wrong_calls::NOT_FINITE)]),
    probe("null-pointer", Abuse, STATUS, &[|it| wrong_calls::refuses(it, wrong_calls::NULL_POINTER)]),
    probe("damaged-state", Abuse, FMU_STATE, &[|it| wrong_calls::refuses(it, wrong_calls::DAMAGED_STATE)]),
    probe("huge-step", Abuse, ["4.2.1", "4.2.2"], &[wrong_calls::huge_step]),
    probe("reasons", Abuse, STATUS, &[wrong_calls::reasons]),
    probe("recovery", WrongCall, STATUS, &[wrong_calls::recovery]),
];

/// FMI 2 asks only for the functions of the interface in use, and of the features that are declared.
fn is_needed(name: &str, trial: &Trial) -> Result<bool> {
    let Some(name) =
        name.strip_prefix(if trial.fmu.description().is_fmi2() { "fmi2" } else { "fmi3" })
    else {
        return Ok(false);
    };
    let (interface, has) =
        (trial.fmu.interface()?, |parts: &[&str]| parts.iter().any(|it| name.contains(it)));
    Ok(match () {
        _ if !trial.fmu.description().is_fmi2() => true,
        _ if has(&["Serialize"]) => interface.can_serialize_fmu_state,
        _ if has(&["FMUstate"]) => interface.can_get_and_set_fmu_state,
        _ if has(&["Directional"]) => interface.provides_directional_derivatives,
        _ if has(&["putDerivatives", "DoStep", "CancelStep", "Status"]) => {
            !trial.fmu.is_exchanged()
        }
        _ if has(&["Event", "Discrete", "Continuous", "Integrator", "Time", "Derivatives"]) => {
            trial.fmu.is_exchanged()
        }
        _ => true,
    })
}

fn symbols(trial: &Trial) -> Result<String> {
    let (api, mut needed) = (trial.fmu.binary(0)?.api, Vec::new());
    for &name in Api::NAMES {
        needed.extend(is_needed(name, trial)?.then_some(name));
    }
    let missing: Vec<_> = needed.iter().copied().filter(|name| !api.exports(name)).collect();
    ensure!(missing.is_empty(), "the library lacks {}", missing.join(", "));
    let get_version = api.fmi3GetVersion.pointer.context("the library has no version")?;
    // SAFETY: It returns a C string.
    let version = unsafe { copy_text(get_version()) };
    let major = if api.is_fmi2 { "2." } else { "3." };
    ensure!(version.starts_with(major), "{} gives {version:?}", api.fmi3GetVersion.name);
    Ok(format!("exports all {} functions", needed.len()))
}

fn simulation(trial: &Trial) -> Result<String> {
    let mut run = trial.start()?;
    trial.set_pace(&mut run)?;
    run.instance.terminate()?;
    let without_leave = run.instance.warnings().iter().any(|it| it.starts_with(RETURNED_EARLY));
    ensure!(!without_leave, "it returns early from a step, although earlyReturnAllowed is false");
    Ok(format!("runs {} steps, to t = {}", run.steps_done(), run.time()))
}

/// It reads in Initialization Mode, as no earlier get is allowed. By then the FMU may have changed
/// a start value that is only approximate. FMI 2 gives inputs and parameters only after that mode.
fn start_values(trial: &Trial) -> Result<String> {
    let (description, mut instance) = (trial.fmu.description(), trial.instantiate()?);
    let is_exact = |it: &&Variable| {
        it.causality != Causality::Independent
            && it.initial() == Some(Initial::Exact)
            && !it.start_values().is_empty()
    };
    let exact = description.model_variables.iter().filter(is_exact);
    let (early, mut late): (Vec<_>, Vec<_>) = exact.partition(|it| can_get_early(it, trial.fmu));
    late.retain(|it| matches!(it.causality, Causality::Input | Causality::Parameter));
    let [mut early, mut late] = [early, late].map(|it| instance.select_variables(it));
    instance.enter_initialization(trial.experiment())?;
    let read = instance
        .read(&mut early)
        .and_then(|()| instance.exit_initialization())
        .and_then(|()| instance.read(&mut late));
    read.map_err(|error| Skip(format!("they can't be read: {error}")))?;
    for (signal, values) in
        [&early, &late].into_iter().flat_map(|it| it.signals().iter().zip(it.cells()))
    {
        let starts = signal.variable.start_values().into_iter().cycle();
        for ((name, actual), start) in signal.elements.iter().zip(values).zip(starts) {
            let same = is_spelt_by(actual, &Value::declared(start, signal.variable)?);
            ensure!(
                same,
                "{name} starts at {actual} in the binary, but at {start} in the description"
            );
        }
    }
    Ok(format!("{} start values match the binary", early.signals().len() + late.signals().len()))
}

/// Exporters write a float with as few as six digits, and a Binary in either letter case.
fn is_spelt_by(actual: &Value, declared: &Value) -> bool {
    match (actual, declared, actual.number().zip(declared.number())) {
        (Value::Text(actual), Value::Text(declared), _) => {
            actual == declared
                || hex::decode(declared).is_ok() && declared.eq_ignore_ascii_case(actual)
        }
        (Value::Float(_) | Value::Float32(_), _, Some((actual, declared))) => {
            actual == declared
                || (actual - declared).abs() <= 1e-5 * declared.abs() && declared.is_finite()
                || actual.is_nan() && declared.is_nan()
        }
        _ => actual == declared,
    }
}
