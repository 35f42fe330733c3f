//! From what a probe finds to a verdict.

use std::fmt;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use crate::importer::link::CallError;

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
    /// Whether it is a failure that changes a correct importer's result, or crashes it.
    pub is_harmful: bool,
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

/// Ends a probe as skipped rather than failed.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Skip(pub String);

pub fn skip_unless(condition: bool, reason: &str) -> Result<()> {
    ensure!(condition, Skip(reason.to_owned()));
    Ok(())
}

/// A run that differs from another by no more than a solver may. The standard does not ask for the same bits.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct SlightDifference(pub String);

/// In FMI 3.0.2, and in FMI 2.0.5.
pub type Sections = [&'static str; 2];

/// A broken rule that has a section of its own.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Breach(pub String, pub Sections);

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Gravity {
    Slight,
    /// A call failed, which an importer is told.
    Refusal,
    /// Whatever the probe's rule is about.
    Plain,
    /// A crash, a hang, or an FMU that can't be run at all.
    Fatal,
}

#[derive(Serialize, Deserialize)]
pub struct Finding {
    pub outcome: Outcome,
    pub gravity: Gravity,
    pub detail: String,
    #[serde(skip)]
    sections: Option<Sections>,
}

impl Finding {
    pub fn of(seen: Result<String>) -> Self {
        let error = match seen {
            Ok(detail) => {
                return Self {
                    outcome: Outcome::Pass,
                    gravity: Gravity::Plain,
                    detail,
                    sections: None,
                };
            }
            Err(error) => error,
        };
        let gravity = match () {
            _ if error.is::<SlightDifference>() => Gravity::Slight,
            _ if error.is::<CallError>() => Gravity::Refusal,
            _ => Gravity::Plain,
        };
        let outcome = if error.is::<Skip>() { Outcome::Skip } else { Outcome::Fail };
        Self {
            outcome,
            gravity,
            detail: format!("{error:#}"),
            sections: error.downcast_ref::<Breach>().map(|it| it.1),
        }
    }

    pub fn fatal(detail: String) -> Self {
        Self { outcome: Outcome::Fail, gravity: Gravity::Fatal, detail, sections: None }
    }
}

#[derive(Clone, Copy)]
pub enum Kind {
    /// A failure changes what a correct importer computes.
    Duty,
    /// The standard demands it, but no result depends on it.
    Form,
    /// The probe makes a wrong call. FMI 3 demands a refusal, and FMI 2 only advises one.
    WrongCall,
    /// It makes a wrong call that neither version demands anything for.
    Abuse,
    Courtesy,
}
use Kind::{Abuse, Duty, Form, WrongCall};

pub struct Rule {
    pub name: &'static str,
    pub kind: Kind,
    pub sections: Sections,
}

impl Rule {
    pub fn verdict(
        &self,
        is_fmi2: bool,
        Finding { outcome, gravity, detail, sections }: Finding,
    ) -> Verdict {
        let is_required = matches!((self.kind, is_fmi2), (Duty | Form, _) | (WrongCall, false))
            && gravity != Gravity::Slight;
        let is_grave =
            matches!((self.kind, gravity), (Duty, Gravity::Plain) | (Duty | Form, Gravity::Fatal));
        let version = if is_fmi2 { "2.0.5" } else { "3.0.2" };
        Verdict {
            probe: self.name,
            level: if is_required { Level::Required } else { Level::Manners },
            is_wrong_call: matches!(self.kind, WrongCall | Abuse),
            is_harmful: outcome == Outcome::Fail && is_grave,
            section: format!(
                "FMI {version}, {}",
                sections.unwrap_or(self.sections)[usize::from(is_fmi2)]
            ),
            outcome,
            detail,
        }
    }
}
