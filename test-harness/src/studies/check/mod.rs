//! Tests an FMU against the standard, and for good manners.
//!
//! Whatever runs the FMU's code does so in a child process with a time limit, so a crash or a hang
//! is a finding like any other.

mod archive;
mod child;
mod derivatives;
mod names;
mod probes;
mod repeatability;
mod replay;
mod rules;
mod trial;
mod wrong_calls;

use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};
pub use child::serve;
use probes::{ARCHIVE, DESCRIPTION, PROBES, Rule, SILENCE};
pub(crate) use replay::SAMPLE_FOLDER;
use serde::{Deserialize, Serialize};

use crate::importer::fmu::{Fmu, InterfaceType, Unsupported};
use crate::system::is_system;

/// How much a probe counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// The standard demands it.
    Required,
    /// The standard allows otherwise, but hosts suffer.
    Manners,
}

/// What came of a probe.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    /// The FMU behaved.
    Pass,
    /// It did not.
    Fail,
    /// It does not declare the feature, or an earlier failure is in the way.
    Skip,
}

/// The result of one probe. Displays as one line.
#[derive(Clone, Debug, Serialize)]
pub struct Verdict {
    /// The probe's name.
    pub probe: &'static str,
    /// How much it counts.
    pub level: Level,
    /// Whether the probe breaks a rule itself, so that a correct importer would not meet a failure.
    pub is_wrong_call: bool,
    /// The section of the standard that it rests on, such as `FMI 3.0.2, 2.2.4`.
    pub section: String,
    /// What came of it.
    pub outcome: Outcome,
    /// What was seen.
    pub detail: String,
}

impl fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let outcome = match (self.outcome, self.level) {
            (Outcome::Pass, _) => "pass",
            (Outcome::Skip, _) => "skip",
            (Outcome::Fail, Level::Required) => "FAIL",
            (Outcome::Fail, Level::Manners) => "warn",
        };
        let level = if self.level == Level::Required { "required" } else { "manners" };
        let detail = self.detail.replace(char::is_control, " ");
        write!(formatter, "{outcome}  {level:8}  {:18}  {detail}", self.probe)?;
        if self.outcome == Outcome::Fail {
            write!(formatter, " [{}]", self.section)
        } else {
            Ok(())
        }
    }
}

/// How to check.
#[derive(Clone, Debug)]
pub struct Options {
    /// The `fmu-harness` program, which runs each probe.
    pub harness: PathBuf,
    /// How long a probe may take before it counts as a hang.
    pub time_limit: Duration,
    /// The probes to run; all if empty. Those that others rest on always run.
    pub only: Vec<String>,
}

/// Ends a probe as skipped rather than failed.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Skip(String);

fn skip_unless(condition: bool, reason: &str) -> Result<()> {
    ensure!(condition, Skip(reason.to_owned()));
    Ok(())
}

fn judge(finding: Result<String>) -> (Outcome, String) {
    match finding {
        Ok(detail) => (Outcome::Pass, detail),
        Err(error) if error.is::<Skip>() => (Outcome::Skip, format!("{error:#}")),
        Err(error) => (Outcome::Fail, format!("{error:#}")),
    }
}

/// Runs the probes, and reports each verdict as soon as it is known. An error means that the FMU
/// could not be checked here, not that it is faulty. If that is [`Unsupported`], the probes that
/// need no binary have been reported.
pub fn check(path: &Path, options: &Options, report: impl FnMut(&Verdict)) -> Result<Vec<Verdict>> {
    check_as(path, None, options, report)
}

/// The same for a chosen interface.
pub fn check_as(
    path: &Path,
    interface_type: Option<InterfaceType>,
    options: &Options,
    mut report: impl FnMut(&Verdict),
) -> Result<Vec<Verdict>> {
    ensure!(path.exists(), "{} does not exist", path.display());
    ensure!(!is_system(path), "{} is a system; check each of its FMUs", path.display());
    let rules = [&ARCHIVE, &DESCRIPTION].into_iter().chain(PROBES.iter().map(|it| &it.rule));
    let names: Vec<_> = rules.chain([&SILENCE]).map(|rule| rule.name).collect();
    for name in &options.only {
        ensure!(
            names.contains(&name.as_str()),
            "no probe {name:?}; there are {}",
            names.join(", ")
        );
    }
    let opened = match Fmu::open(path) {
        Err(error) if error.is::<Unsupported>() => return Err(error),
        opened => opened,
    };
    let is_fmi2 = opened.as_ref().is_ok_and(|fmu| fmu.description().is_fmi2());
    let mut verdicts = Vec::new();
    let mut record = |rule: &Rule, finding| {
        verdicts.push(rule.verdict(is_fmi2, finding));
        verdicts.last().inspect(|verdict| report(verdict));
    };

    record(&ARCHIVE, judge(archive::rules(path, is_fmi2)));
    let fmu = match opened {
        Ok(fmu) => fmu,
        Err(error) => {
            record(&DESCRIPTION, judge(Err(error)));
            return Ok(verdicts);
        }
    };
    record(&DESCRIPTION, judge(rules::description(&fmu)));
    let wanted = |name: &str| options.only.is_empty() || options.only.iter().any(|it| it == name);
    if !names[2..].iter().any(|name| wanted(name)) {
        return Ok(verdicts);
    }
    let chosen = interface_type.unwrap_or(fmu.interface_type());
    let fmu = fmu.with_interface(chosen)?;
    fmu.library_path()?;

    let (mut runner, mut obstacle) = (child::Runner::new(&fmu, options)?, None);
    for probe in PROBES.iter().filter(|probe| probe.is_foundation || wanted(probe.rule.name)) {
        let finding = match obstacle {
            Some(name) => (Outcome::Skip, format!("needs {name} to pass")),
            None => runner.run(probe)?,
        };
        if probe.is_foundation && finding.0 != Outcome::Pass {
            obstacle = Some(probe.rule.name);
        }
        record(&probe.rule, finding);
    }
    if wanted(SILENCE.name) {
        record(&SILENCE, judge(runner.silence()));
    }
    Ok(verdicts)
}
