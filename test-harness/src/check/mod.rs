//! Tests any FMI 3 co-simulation FMU against the standard, and for good manners.
//!
//! Whatever runs the FMU's code does so in a child process with a time limit, so a crash or a hang
//! is a finding like any other.

mod child;
mod derivatives;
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
use probes::PROBES;
use serde::{Deserialize, Serialize};

use crate::Fmu;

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
        write!(formatter, "{outcome}  {level:8}  {:18}  {detail}", self.probe)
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
/// could not be checked here, not that it is faulty.
pub fn check(
    path: &Path,
    options: &Options,
    mut report: impl FnMut(&Verdict),
) -> Result<Vec<Verdict>> {
    ensure!(path.exists(), "{} does not exist", path.display());
    let names = ["archive", "description"].into_iter().chain(PROBES.iter().map(|it| it.name));
    let names: Vec<_> = names.chain(["silence"]).collect();
    for name in &options.only {
        ensure!(
            names.contains(&name.as_str()),
            "no probe {name:?}; there are {}",
            names.join(", ")
        );
    }
    let mut verdicts = Vec::new();
    let mut record = |probe, level, (outcome, detail)| {
        verdicts.push(Verdict { probe, level, outcome, detail });
        verdicts.last().inspect(|verdict| report(verdict));
    };

    record("archive", Level::Required, judge(rules::archive(path)));
    let fmu = match Fmu::open(path) {
        Ok(fmu) => fmu,
        Err(error) => {
            record("description", Level::Required, judge(Err(error)));
            return Ok(verdicts);
        }
    };
    record("description", Level::Required, judge(rules::description(fmu.description())));
    fmu.library_path()?;

    let wanted = |name: &str| options.only.is_empty() || options.only.iter().any(|it| it == name);
    let (mut runner, mut obstacle) = (child::Runner::new(&fmu, options)?, None);
    for probe in PROBES.iter().filter(|probe| probe.is_foundation || wanted(probe.name)) {
        let finding = match obstacle {
            Some(name) => (Outcome::Skip, format!("needs {name} to pass")),
            None => runner.run(probe)?,
        };
        if probe.is_foundation && finding.0 == Outcome::Fail {
            obstacle = Some(probe.name);
        }
        record(probe.name, probe.level, finding);
    }
    if wanted("silence") {
        record("silence", Level::Manners, judge(runner.silence()));
    }
    Ok(verdicts)
}
