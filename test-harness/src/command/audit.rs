//! `fmu-harness audit`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use serde_json::json;
use test_harness::audit::{self, Outcome};
use test_harness::process::supervision::SCRATCH;

use super::child::{Supervisor, TERMINAL};
use super::parsers::seconds;
use super::paths::Files;

#[derive(clap::Args)]
pub struct Audit {
    /// An FMU from `build-fmu --audit`
    fmu: PathBuf,
    /// Run only this scenario; repeatable
    #[arg(long, value_name = "NAME")]
    scenario: Vec<String>,
    /// Print the verdicts as JSON
    #[arg(long)]
    json: bool,
    /// How long after the start time the FMU misbehaves [default: 2.5 of its default steps]
    #[arg(long, value_name = "SECONDS")]
    at: Option<f64>,
    /// What {input} stands for [default: the input of the FMU's sample run]
    #[arg(long, value_name = "FILE")]
    input_file: Option<PathBuf>,
    /// A run that takes longer counts as a hang
    #[arg(long, value_name = "SECONDS", default_value = "20", value_parser = seconds)]
    time_limit: Duration,
    /// The importer's command, with {fmu} for the FMU, and perhaps {input} for a CSV to read and
    /// {result} for one to write
    #[arg(last = true, required = true)]
    command: Vec<String>,
}

impl Audit {
    pub fn files(&self) -> Files<'_> {
        Files {
            read: [&self.fmu].into_iter().chain(&self.input_file).collect(),
            prints: true,
            ..Files::default()
        }
    }

    /// Gives the exit status.
    pub fn run(self, supervisor: &Supervisor) -> Result<u8> {
        let audit = audit::Audit {
            fmu: &self.fmu,
            command: &self.command,
            scenarios: &self.scenario,
            time: self.at,
            input_file: self.input_file.as_deref(),
            time_limit: self.time_limit,
            // The importer may be this program, and must not take itself for our child.
            private_variables: &[SCRATCH, TERMINAL],
            go_on: &|| supervisor.check_interrupt(),
        };
        let mut verdicts = Vec::new();
        audit.run(|verdict| {
            if !self.json {
                supervisor.print(&verdict);
            }
            verdicts.push(verdict);
        })?;

        let [good, failed, unreached, skipped] =
            [Outcome::Pass, Outcome::Fail, Outcome::Unreached, Outcome::Skip]
                .map(|wanted| verdicts.iter().filter(|it| it.outcome == wanted).count());
        let misses_a_named_one = good < verdicts.len() && !self.scenario.is_empty();
        let (word, code) = match failed {
            0 if good == 0 || misses_a_named_one => ("untested", 2),
            0 => ("pass", 0),
            _ => ("FAIL", 1),
        };
        if self.json {
            supervisor.save_json(None, &json!({ "passed": code == 0, "verdicts": verdicts }))?;
        } else {
            supervisor.print(format_args!(
                "{word}: {good} passed, {failed} failed, {unreached} never reached, {skipped} skipped"
            ));
        }
        Ok(code)
    }
}
