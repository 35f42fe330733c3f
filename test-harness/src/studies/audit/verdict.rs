//! From all that one run of an importer has left behind, to a verdict.

use std::path::Path;
use std::{fmt, fs};

use model_description::ModelDescription;
use serde::Serialize;

use super::finding::Finding;
use super::inputs::Input;
use super::journal::Journal;
use super::results;
use super::scenario::Scenario;
use crate::files::series::Series;
use crate::process::child::{Ending, is_crash};

/// How much of the last line that an importer printed is quoted.
const MOST_CHARACTERS: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Pass,
    Fail,
    /// The importer never got to what the scenario tests.
    Unreached,
    /// The FMU's interface has no such thing.
    Skip,
}

/// What came of one scenario. Displays as one line.
#[derive(Clone, Debug, Serialize)]
pub struct Verdict {
    pub scenario: &'static str,
    pub outcome: Outcome,
    pub detail: String,
    pub findings: Vec<Finding>,
}

impl fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let outcome = match self.outcome {
            Outcome::Pass => "pass",
            Outcome::Fail => "FAIL",
            Outcome::Unreached => "unreached",
            Outcome::Skip => "skip",
        };
        let detail = self.detail.replace(char::is_control, " ");
        write!(formatter, "{outcome:9}  {:12}  {detail}", self.scenario)
    }
}

impl Verdict {
    pub(super) fn skipped(scenario: &Scenario, reason: &str) -> Self {
        Self {
            scenario: scenario.name,
            outcome: Outcome::Skip,
            detail: reason.into(),
            findings: Vec::new(),
        }
    }
}

pub struct Evidence<'a> {
    pub scenario: &'a Scenario,
    pub description: &'a ModelDescription,
    /// How long after the start the scenario was due.
    pub time: f64,
    pub ending: Ending,
    pub journal: Journal,
    pub input: Option<&'a Input>,
    pub result: Option<&'a Path>,
}

impl Evidence<'_> {
    pub fn verdict(&self) -> Verdict {
        let (mut findings, reach) = (self.journal.findings.clone(), self.reach());
        findings.extend(self.judge_ending().or_else(|| self.judge_early_end()));
        findings.extend(self.input.and_then(|input| input.judge(&self.journal)));
        let (of_result, remark) = self.judge_result().unwrap_or_default();
        findings.extend(of_result);

        let (outcome, mut remarks) = match reach {
            _ if !findings.is_empty() => (Outcome::Fail, summary(&findings)),
            Ok(reach) => (Outcome::Pass, vec![reach, remark]),
            Err(reason) => (Outcome::Unreached, vec![reason, remark]),
        };
        if let Some(failure) = self.journal.failure.as_ref().filter(|_| !self.scenario.may_end_run)
        {
            remarks.push(format!("the FMU returned Error from {failure}"));
        }
        if let Some(code) = self.exit_code().filter(|&code| code != 0) {
            let line = self.ending.printed[1].trim_end().lines().last().unwrap_or_default();
            let words: String = line.trim().chars().take(MOST_CHARACTERS).collect();
            let words =
                if words.is_empty() { String::new() } else { format!(" and the words {words:?}") };
            remarks.push(format!("the importer ended with status {code}{words}"));
        }
        remarks.retain(|remark| !remark.is_empty());
        Verdict { scenario: self.scenario.name, outcome, detail: remarks.join("; "), findings }
    }

    /// `None` after a crash or a hang.
    fn exit_code(&self) -> Option<i32> {
        self.ending.status.filter(|&status| !is_crash(status))?.code()
    }

    fn played_at(&self) -> Option<f64> {
        self.journal.played.get(self.scenario.cue?).copied()
    }

    /// What the importer got through, or why it never came to the scenario.
    fn reach(&self) -> Result<String, String> {
        match self.played_at() {
            Some(time) => Ok(format!("it came at t = {}, and no rule was broken", time as f32)),
            None if self.journal.instances == 0 => {
                Err("never reached, as the importer made no instance".into())
            }
            None if !self.journal.has_advanced => {
                Err("never reached, as the importer made no step".into())
            }
            None if self.scenario.is_timed => {
                let is_exchanged = self.description.model_exchange.is_some();
                let step = if is_exchanged { "a completed integrator step" } else { "a step" };
                Err(format!(
                    "never reached, as that takes {step} past {} s from the start{}",
                    self.time, self.scenario.needs
                ))
            }
            None => Ok("no rule was broken".into()),
        }
    }

    fn judge_ending(&self) -> Option<Finding> {
        let (leaked, made) = (self.journal.unfreed.len(), self.journal.instances);
        let (call, section) = match self.description.is_fmi2() {
            true => ("fmi2FreeInstance", "FMI 2.0.5, 2.1.5"),
            false => ("fmi3FreeInstance", "FMI 3.0.2, 2.3.1"),
        };
        match self.ending.status {
            None => Some(Finding::new("hang", "it did not end within the time limit")),
            Some(status) if is_crash(status) => {
                Some(Finding::new("crash", format!("it ended with {status}")))
            }
            // After Fatal, not even a free is allowed.
            _ if leaked == 0 || self.journal.played.contains_key("fatal") => None,
            _ => Some(Finding {
                call: Some(call.into()),
                section: Some(section.into()),
                ..Finding::new(
                    "leaked-instance",
                    format!("it was never called for {leaked} of {made} instances"),
                )
            }),
        }
    }

    /// An importer that has allowed early return has asked for a later time than it got.
    fn judge_early_end(&self) -> Option<Finding> {
        let returned = *self.journal.played.get("earlyReturn")?;
        let has_stopped = self.journal.findings.is_empty() && self.journal.furthest? <= returned;
        has_stopped.then(|| {
            Finding::new(
                "gave-up",
                format!("it took the early return at t = {returned} for the end of the run"),
            )
        })
    }

    fn judge_result(&self) -> Option<(Vec<Finding>, String)> {
        let file =
            self.result.filter(|_| self.journal.has_advanced && self.exit_code().is_some())?;
        let has_failed = self.scenario.may_end_run || self.journal.failure.is_some();
        let has_rows = || fs::read(file).is_ok_and(|bytes| bytes.trim_ascii().contains(&b'\n'));
        let finding = match Series::read(file) {
            Ok(result) => return Some(results::judge(&result, &self.journal, has_failed)),
            Err(error) if has_rows() => Finding::new("unreadable-result", format!("{error:#}")),
            Err(_) if has_failed => {
                return Some((Vec::new(), "there is no result to compare".into()));
            }
            Err(_) => Finding::new("no-result", "the importer wrote no rows"),
        };
        Some((vec![finding], String::new()))
    }
}

/// The first finding of each rule. One mistake may show in many calls, and the JSON has them all.
fn summary(findings: &[Finding]) -> Vec<String> {
    let is_first = |&(at, finding): &(usize, &Finding)| {
        findings[..at].iter().all(|it| it.rule != finding.rule)
    };
    findings.iter().enumerate().filter(is_first).map(|(_, finding)| finding.to_string()).collect()
}
