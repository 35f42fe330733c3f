//! `fmu-harness check`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use serde_json::json;
use test_harness::check::{Level, Options, Outcome, Verdict, check_as};
use test_harness::{InterfaceType, Unsupported};

use super::child::Supervisor;
use super::parsers::{interface_type, seconds};

#[derive(clap::Args)]
pub struct Check {
    /// The FMU, or a folder with an unpacked one
    pub fmu: PathBuf,
    /// cs for Co-Simulation, or me for Model Exchange [default: cs, if the FMU has it]
    #[arg(long, value_name = "TYPE", value_parser = interface_type)]
    interface_type: Option<InterfaceType>,
    /// Print the verdicts as JSON
    #[arg(long)]
    json: bool,
    /// Fail for bad manners too
    #[arg(long)]
    strict: bool,
    /// Fail only for what changes a result or crashes
    #[arg(long, conflicts_with = "strict")]
    lenient: bool,
    /// Run only this probe; repeatable
    #[arg(long, value_name = "NAME")]
    probe: Vec<String>,
    /// A probe that takes longer counts as a hang
    #[arg(long, value_name = "SECONDS", default_value = "20", value_parser = seconds)]
    time_limit: Duration,
}

impl Check {
    /// Gives the exit status.
    pub fn run(self, supervisor: &Supervisor) -> Result<u8> {
        let options = Options {
            harness: std::env::current_exe()?,
            time_limit: self.time_limit,
            only: self.probe,
        };
        let mut verdicts = Vec::new();
        let checked = check_as(&self.fmu, self.interface_type, &options, |verdict| {
            verdicts.push(verdict.clone());
            if !self.json {
                supervisor.print(verdict);
            }
        });
        let unsupported = match checked {
            Err(error) => Some(error.downcast::<Unsupported>()?.to_string()),
            Ok(_) => None,
        };

        let count =
            |counts: &dyn Fn(&Verdict) -> bool| verdicts.iter().filter(|it| counts(it)).count();
        let failed =
            |counts: fn(&Verdict) -> bool| count(&|it| it.outcome == Outcome::Fail && counts(it));
        let harmful = failed(|it| it.is_harmful);
        let against = failed(|it| it.level == Level::Required);
        let lax = failed(|it| it.level == Level::Required && it.is_wrong_call);
        let impolite = failed(|it| it.level == Level::Manners);
        let has_failed = harmful > 0 || against > 0 && !self.lenient || impolite > 0 && self.strict;
        let (word, code) = match &unsupported {
            _ if has_failed => ("FAIL", 1),
            Some(_) => ("unsupported", 2),
            None => ("pass", 0),
        };
        if self.json {
            let report =
                json!({ "passed": code == 0, "unsupported": unsupported, "verdicts": verdicts });
            return supervisor.save_json(None, &report).map(|()| code);
        }
        unsupported
            .iter()
            .for_each(|reason| supervisor.print(format_args!("unsupported: {reason}")));
        let [good, skipped] =
            [Outcome::Pass, Outcome::Skip].map(|wanted| count(&|it| it.outcome == wanted));
        supervisor.print(format_args!(
            "{word}: {good} good, {against} against the standard, {impolite} bad manners, {skipped} skipped; \
             {harmful} would hurt a correct importer, {lax} only concern wrong calls"
        ));
        Ok(code)
    }
}
