//! A broken rule, as a line in the importer's log and in the journal.

use rustc_hash::FxHashSet;

use crate::audit::journal;
use crate::error::Rule;
use crate::instance::log::{Category, Log};

/// A rule's name, and its section in FMI 3.0.2 and in FMI 2.0.5.
fn citation(rule: Rule, is_exchanged: bool) -> (&'static str, [&'static str; 2]) {
    let states = if is_exchanged { ["3.2", "3.2.3"] } else { ["4.2", "4.2.4"] };
    let (status, stepping) = (["2.2.4", "2.1.3"], ["4.2.1", "4.2.2"]);
    let (instances, values) = (["2.3.1", "2.1.5"], ["2.2.7.2", "2.1.7"]);
    let (solving, fmu_state) = (["3.2.1", "3.2.2"], ["2.2.7.4", "2.1.8"]);
    let advancing = if is_exchanged { solving } else { stepping };
    match rule {
        Rule::Instantiation => ("instantiation", instances),
        Rule::ResourcePath => ("resource-path", instances),
        Rule::SecondInstance => ("second-instance", instances),
        Rule::LogCategory => ("log-category", instances),
        Rule::WrongState => ("wrong-state", states),
        Rule::Unsupported => {
            ("unsupported", ["2.4.2", if is_exchanged { "3.3.1" } else { "4.3.1" }])
        }
        Rule::NullPointer => ("null-pointer", ["2.2.1", "2.1"]),
        Rule::UnknownReference => ("unknown-reference", values),
        Rule::WrongType => ("wrong-type", values),
        Rule::WrongCount => ("wrong-count", values),
        Rule::NotSettable => ("not-settable", ["2.2.7.2", states[1]]),
        Rule::EarlyGet => ("early-get", ["2.3.2", states[1]]),
        Rule::GetAfterSet => ("get-after-set", ["4.2.1", "4.2.4"]),
        Rule::StepSize => ("step-size", stepping),
        Rule::FixedStep => ("fixed-step", ["4.4", "4.3.1"]),
        Rule::SkippedTime => ("skipped-time", stepping),
        Rule::BackwardTime => ("backward-time", solving),
        Rule::PastStopTime => ("past-stop-time", ["2.3.2", "2.1.6"]),
        Rule::IgnoredEvent => ("ignored-event", advancing),
        Rule::UnfinishedEvent => ("unfinished-event", ["2.3.5", "3.2.2"]),
        Rule::IgnoredJump => ("ignored-jump", ["2.3.5", "3.2.2"]),
        Rule::UncompletedStep => ("uncompleted-step", solving),
        Rule::AfterEnd => ("after-end", if is_exchanged { solving } else { ["4.2.1", "4.2.4"] }),
        Rule::AfterDiscard => ("after-discard", status),
        Rule::AfterError => ("after-error", status),
        Rule::AfterFatal => ("after-fatal", status),
        Rule::StaleState => ("stale-state", fmu_state),
        Rule::BrokenPromise => ("broken-promise", advancing),
        Rule::FreedInstance => ("freed-instance", instances),
        Rule::Overlap => ("overlap", ["2.2.1", "2.1"]),
    }
}

#[derive(Default)]
pub struct Findings {
    pub is_exchanged: bool,
    /// What has been reported, so that a mistake in a loop is reported once.
    told: FxHashSet<(Rule, &'static str)>,
}

impl Findings {
    /// There is no log once an instance is freed, or while the importer's callback runs.
    pub fn report(&mut self, log: Option<&Log>, function: &'static str, rule: Rule, text: &str) {
        if !self.told.insert((rule, function)) {
            return;
        }
        let (name, [in_fmi3, in_fmi2]) = citation(rule, self.is_exchanged);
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
