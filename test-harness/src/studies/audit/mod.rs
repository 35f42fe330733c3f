//! Tests an importer: runs its command on an audit FMU, once for each scenario, and judges what
//! the FMU wrote down.
#![allow(missing_docs, reason = "this is the program's, and no interface")]

mod command;
mod finding;
mod inputs;
mod journal;
mod results;
mod scenario;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{fmt, fs};

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use tempfile::TempDir;

use self::command::Ending;
use self::finding::Finding;
use self::inputs::Input;
use self::journal::Journal;
use self::scenario::{SCENARIOS, Scenario};
use crate::files::series::Series;
use crate::importer::fmu::Fmu;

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

pub struct Audit<'a> {
    pub fmu: &'a Path,
    /// The importer's program and its arguments, with `{fmu}` and perhaps `{input}` and `{result}`.
    pub command: &'a [String],
    /// All, if empty.
    pub scenarios: &'a [String],
    /// How long after the start time things go wrong, if not when the FMU says.
    pub time: Option<f64>,
    /// In place of the FMU's own sample input.
    pub input_file: Option<&'a Path>,
    pub time_limit: Duration,
    /// Variables of this process's environment that are not for the importer.
    pub private_variables: &'a [&'a str],
    /// Fails once the user has asked to stop.
    pub go_on: &'a dyn Fn() -> Result<()>,
}

/// What all scenarios share.
struct Setting {
    fmu: Fmu,
    time: f64,
    input: Option<Input>,
}

impl Audit<'_> {
    /// Reports each verdict as soon as it is known.
    pub fn run(&self, mut report: impl FnMut(Verdict)) -> Result<()> {
        let names = SCENARIOS.map(|scenario| scenario.name);
        for name in self.scenarios {
            ensure!(
                names.contains(&name.as_str()),
                "no scenario {name:?}; there are {}",
                names.join(", ")
            );
        }
        let setting = self.setting()?;
        let is_wanted = |it: &&Scenario| {
            self.scenarios.is_empty() || self.scenarios.iter().any(|name| name == it.name)
        };
        for scenario in SCENARIOS.iter().filter(is_wanted) {
            let (outcome, detail, findings) = match scenario.obstacle(setting.fmu.description()) {
                Some(reason) => (Outcome::Skip, reason.into(), Vec::new()),
                None => self
                    .play(scenario, &setting)
                    .with_context(|| format!("in the scenario {}", scenario.name))?,
            };
            report(Verdict { scenario: scenario.name, outcome, detail, findings });
        }
        Ok(())
    }

    fn mentions(&self, placeholder: &str) -> bool {
        self.command.iter().any(|word| word.contains(placeholder))
    }

    fn setting(&self) -> Result<Setting> {
        ensure!(self.mentions("{fmu}"), "the command must have {{fmu}} where the FMU's path goes");
        ensure!(
            self.input_file.is_none() || self.mentions("{input}"),
            "the command has no {{input}} for the input file"
        );
        ensure!(
            self.time.is_none_or(|time| time > 0.0 && time.is_finite()),
            "the time must be above 0"
        );
        ensure!(
            !self.fmu.is_dir(),
            "{} is a folder, and an audit needs the archive",
            self.fmu.display()
        );
        let fmu = Fmu::open(self.fmu)?;
        let usual_time = scenario::default_time(fmu.description())
            .with_context(|| self.fmu.display().to_string())?;
        let input = || {
            Input::read(
                &self.input_file.map_or_else(|| inputs::sample_file(&fmu), |it| Ok(it.into()))?,
            )
        };
        let input = self.mentions("{input}").then(input).transpose()?;
        Ok(Setting { time: self.time.unwrap_or(usual_time), input, fmu })
    }

    fn play(
        &self,
        scenario: &Scenario,
        setting: &Setting,
    ) -> Result<(Outcome, String, Vec<Finding>)> {
        let scratch = TempDir::with_prefix("fmu-audit-")?;
        let folder = std::path::absolute(scratch.path())?;
        // In a folder of its own, since some importers unpack an FMU beside itself.
        fs::create_dir(folder.join("fmu"))?;
        let copy = folder.join("fmu").join(self.fmu.file_name().unwrap_or_default());
        let (journal, result) = (folder.join("journal"), folder.join("result.csv"));
        let start_values =
            scenario.stage(self.fmu, setting.fmu.description(), setting.time, &copy)?;
        File::create(&journal)?;

        let input = setting.input.as_ref().map_or_else(PathBuf::new, |it| it.path.clone());
        let mut command =
            self.command_with([("{fmu}", &copy), ("{input}", &input), ("{result}", &result)])?;
        command.env("FMU_AUDIT_JOURNAL", &journal).env("FMU_AUDIT_SCENARIO", start_values);
        if self.mentions("{input}") || self.mentions("{result}") {
            command.env("FMU_AUDIT_VALUES", "1");
        }
        let ending = command::run(command, self.time_limit, self.go_on)?;
        let journal = Journal::read(&journal).context("can't read what the FMU wrote down")?;

        let reach = reach(scenario, &journal, setting.time);
        let mut findings = journal.findings.clone();
        findings.extend(self.judge_ending(&ending, &journal, setting.fmu.description().is_fmi2()));
        findings.extend(setting.input.iter().filter_map(|input| input.judge(&journal)));
        let mut remarks = vec![reach.clone().unwrap_or_else(|reason| reason)];
        let has_ended_well = ending.status.is_some_and(|it| !command::is_crash(it));
        if self.mentions("{result}") && journal.has_advanced && has_ended_well {
            match Series::read(&result) {
                Ok(result) => {
                    let (found, remark) = results::judge(&result, &journal);
                    findings.extend(found);
                    remarks.push(remark);
                }
                Err(_) if scenario.may_end_run => {
                    remarks.push("there is no result to compare".into())
                }
                Err(_) if !result.exists() => {
                    findings.push(Finding::new("no-result", "the importer wrote none"))
                }
                Err(error) => {
                    findings.push(Finding::new("no-result", error.root_cause().to_string()))
                }
            }
        }

        let outcome = if reach.is_ok() { Outcome::Pass } else { Outcome::Unreached };
        let outcome = if findings.is_empty() { outcome } else { Outcome::Fail };
        if outcome == Outcome::Fail {
            remarks = findings.iter().map(Finding::to_string).collect();
        }
        if let Some(status) = ending.status.filter(|it| has_ended_well && !it.success()) {
            remarks
                .push(format!("the importer ended with {status}, after {:?}", ending.last_words));
        }
        Ok((outcome, remarks.join("; "), findings))
    }

    fn command_with(&self, paths: [(&str, &Path); 3]) -> Result<Command> {
        let fill = |word: &String| {
            paths.iter().fold(word.clone(), |word, (name, path)| {
                word.replace(name, &path.to_string_lossy())
            })
        };
        let mut words = self.command.iter().map(fill);
        let mut command = Command::new(words.next().context("there is no command")?);
        command.args(words);
        self.private_variables.iter().for_each(|name| _ = command.env_remove(name));
        Ok(command)
    }

    fn judge_ending(&self, ending: &Ending, journal: &Journal, is_fmi2: bool) -> Option<Finding> {
        let (leaked, made) = (journal.unfreed.len(), journal.instances);
        match ending.status {
            None => {
                Some(Finding::new("hang", format!("it did not end within {:?}", self.time_limit)))
            }
            Some(status) if command::is_crash(status) => {
                Some(Finding::new("crash", format!("it ended with {status}")))
            }
            // After Fatal, not even a free is allowed.
            _ if leaked == 0 || journal.played.contains_key("fatal") => None,
            _ => Some(Finding {
                call: Some(if is_fmi2 { "fmi2FreeInstance" } else { "fmi3FreeInstance" }.into()),
                section: Some(if is_fmi2 { "FMI 2.0.5, 2.1.5" } else { "FMI 3.0.2, 2.3.1" }.into()),
                ..Finding::new(
                    "leaked-instance",
                    format!("it was never called for {leaked} of {made} instances"),
                )
            }),
        }
    }
}

/// What the importer met, or why it did not.
fn reach(scenario: &Scenario, journal: &Journal, time: f64) -> Result<String, String> {
    match scenario.cue.and_then(|cue| journal.played.get(cue)) {
        Some(time) => Ok(format!("met at t = {time}, and no rule was broken")),
        None if journal.instances == 0 => {
            Err("never reached, as the importer made no instance".into())
        }
        None if !journal.has_advanced => Err("never reached, as the importer made no step".into()),
        None if scenario.is_timed => Err(format!(
            "never reached, as that takes a run past {time} s from its start{}",
            scenario.needs
        )),
        None => Ok("no rule was broken".into()),
    }
}
