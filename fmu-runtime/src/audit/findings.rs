//! A broken duty, as a line in the importer's log and in the journal.

use rustc_hash::FxHashSet;

use crate::duty::Duty;
use crate::journal;
use crate::log::{Category, Log};

/// A duty's name, and its section in FMI 3.0.2 and in FMI 2.0.5.
fn citation(duty: Duty, is_exchanged: bool) -> (&'static str, [&'static str; 2]) {
    let states = if is_exchanged { ["3.2", "3.2.3"] } else { ["4.2", "4.2.4"] };
    let (status, stepping) = (["2.2.4", "2.1.3"], ["4.2.1", "4.2.2"]);
    let (instances, values) = (["2.3.1", "2.1.5"], ["2.2.7.2", "2.1.7"]);
    let (solving, fmu_state) = (["3.2.1", "3.2.2"], ["2.2.7.4", "2.1.8"]);
    let advancing = if is_exchanged { solving } else { stepping };
    match duty {
        Duty::Instantiation => ("instantiation", instances),
        Duty::ResourcePath => ("resource-path", instances),
        Duty::SecondInstance => ("second-instance", instances),
        Duty::LogCategory => ("log-category", instances),
        Duty::WrongState => ("wrong-state", states),
        Duty::Unsupported => {
            ("unsupported", ["2.4.2", if is_exchanged { "3.3.1" } else { "4.3.1" }])
        }
        Duty::NullPointer => ("null-pointer", ["2.2.1", "2.1"]),
        Duty::UnknownReference => ("unknown-reference", values),
        Duty::WrongType => ("wrong-type", values),
        Duty::WrongCount => ("wrong-count", values),
        Duty::NotSettable => ("not-settable", ["2.2.7.2", states[1]]),
        Duty::EarlyGet => ("early-get", ["2.3.2", states[1]]),
        Duty::GetAfterSet => ("get-after-set", ["4.2.1", "4.2.4"]),
        Duty::StepSize => ("step-size", stepping),
        Duty::FixedStep => ("fixed-step", ["4.4", "4.3.1"]),
        Duty::SkippedTime => ("skipped-time", stepping),
        Duty::BackwardTime => ("backward-time", solving),
        Duty::PastStopTime => ("past-stop-time", ["2.3.2", "2.1.6"]),
        Duty::IgnoredEvent => ("ignored-event", advancing),
        Duty::UnfinishedEvent => ("unfinished-event", ["2.3.5", "3.2.2"]),
        Duty::IgnoredJump => ("ignored-jump", ["2.3.5", "3.2.2"]),
        Duty::UncompletedStep => ("uncompleted-step", solving),
        Duty::AfterEnd => ("after-end", if is_exchanged { solving } else { ["4.2.1", "4.2.4"] }),
        Duty::AfterDiscard => ("after-discard", status),
        Duty::AfterError => ("after-error", status),
        Duty::AfterFatal => ("after-fatal", status),
        Duty::StaleState => ("stale-state", fmu_state),
        Duty::BrokenPromise => ("broken-promise", advancing),
        Duty::LeakedState => ("leaked-state", fmu_state),
        Duty::FreedInstance => ("freed-instance", instances),
        Duty::Overlap => ("overlap", ["2.2.1", "2.1"]),
    }
}

#[derive(Default)]
pub struct Findings {
    pub is_exchanged: bool,
    /// A mistake in a loop is told once.
    told: FxHashSet<(Duty, &'static str)>,
}

impl Findings {
    /// There is no log once an instance is freed, or while the importer's callback runs.
    pub fn report(&mut self, log: Option<&Log>, function: &'static str, duty: Duty, text: &str) {
        if !self.told.insert((duty, function)) {
            return;
        }
        let (name, [in_fmi3, in_fmi2]) = citation(duty, self.is_exchanged);
        let section = match is_fmi2(function) {
            true => format!("FMI 2.0.5, {in_fmi2}"),
            false => format!("FMI 3.0.2, {in_fmi3}"),
        };
        journal::write(&[&"finding", &name, &function, &section, &text]);
        if let Some(log) = log {
            log.write(
                Category::Warnings,
                format_args!("audit: {name} in {function}: {text} [{section}]"),
            );
        }
    }
}

pub fn is_fmi2(function: &str) -> bool {
    function.starts_with("fmi2")
}
