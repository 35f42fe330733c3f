//! Tests an importer: runs its command on an audit FMU, once for each scenario, and judges what
//! the FMU wrote down.
#![allow(missing_docs, reason = "this is the program's, and no interface")]

mod finding;
mod inputs;
mod journal;
mod results;
mod scenario;
mod verdict;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use self::inputs::Input;
use self::journal::Journal;
use self::scenario::{SCENARIOS, Scenario};
use self::verdict::Evidence;
pub use self::verdict::{Outcome, Verdict};
use crate::importer::fmu::Fmu;
use crate::process::child;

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
            report(match scenario.obstacle(setting.fmu.description()) {
                Some(reason) => Verdict::skipped(scenario, reason),
                None => self
                    .play(scenario, &setting)
                    .with_context(|| format!("in the scenario {}", scenario.name))?,
            });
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

    fn play(&self, scenario: &Scenario, setting: &Setting) -> Result<Verdict> {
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
        let ending = child::run(command, self.time_limit, self.go_on)?;
        let journal = Journal::read(&journal).context("can't read what the FMU wrote down")?;

        let result = self.mentions("{result}").then_some(&*result);
        let (input, description, time) =
            (setting.input.as_ref(), setting.fmu.description(), setting.time);
        Ok(Evidence { scenario, description, time, ending, journal, input, result }.verdict())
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
}
