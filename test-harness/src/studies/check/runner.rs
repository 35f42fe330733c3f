//! Runs a probe in a process of its own. Findings travel by file, since an FMU may print anything.

use std::env;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use super::probes::{PROBES, Probe};
use super::trial::Trial;
use super::verdict::{Finding, Outcome};
use crate::importer::fmu::{Fmu, InterfaceType};
use crate::process::child::{self, Ending};
use crate::process::program;

const FINDING: &str = "finding.json";
/// The environment variables that tell a child more than its arguments do.
const EXCHANGED: &str = "FMU_HARNESS_MODEL_EXCHANGE";
const TIME_LIMIT: &str = "FMU_HARNESS_TIME_LIMIT";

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

pub struct Runner<'a> {
    fmu: &'a Fmu,
    options: &'a Options,
    scratch: TempDir,
    /// The first probe during which the FMU printed, and the start of what it printed.
    noise: Option<(&'static str, String)>,
}

impl<'a> Runner<'a> {
    pub fn new(fmu: &'a Fmu, options: &'a Options) -> Result<Self> {
        Ok(Self { fmu, options, scratch: TempDir::with_prefix("fmu-check-")?, noise: None })
    }

    pub fn run(&mut self, probe: &Probe) -> Result<Finding> {
        let mut finding = self.run_stage(probe, 0)?;
        for stage in 1..probe.stages.len() {
            if finding.outcome == Outcome::Pass {
                finding = self.run_stage(probe, stage)?;
            }
        }
        Ok(finding)
    }

    fn run_stage(&mut self, probe: &Probe, stage: usize) -> Result<Finding> {
        let (scratch, limit) = (self.scratch.path(), self.options.time_limit);
        let (finding, harness) = (scratch.join(FINDING), &self.options.harness);
        File::create(&finding)?;
        let named = || Command::new(harness.canonicalize().unwrap_or(harness.clone()));
        let mut command = program::launcher().unwrap_or_else(named);
        command
            .args(["probe", probe.rule.name, &stage.to_string()])
            .args([self.fmu.folder(), scratch])
            .envs(self.fmu.is_exchanged().then_some((EXCHANGED, "1")))
            .env(TIME_LIMIT, limit.as_secs_f64().to_string())
            .current_dir(scratch);
        let Ending { status: Some(status), printed: [start, _] } =
            child::run(command, limit, &|| Ok(()))?
        else {
            return Ok(Finding::fatal(format!("hang: no answer within {limit:?}")));
        };
        if !start.is_empty() {
            self.noise.get_or_insert((probe.rule.name, start.chars().take(120).collect()));
        }
        let found = serde_json::from_slice(&fs::read(finding)?).ok().filter(|_| status.success());
        Ok(found
            .unwrap_or_else(|| Finding::fatal(format!("crash: the FMU ended its host ({status})"))))
    }

    pub fn silence(&self) -> Result<String> {
        let (probe, text) = self.noise.clone().unwrap_or_default();
        ensure!(self.noise.is_none(), "during {probe} it printed {text:?}");
        Ok("prints nothing to its host's terminal".into())
    }
}

/// The child's side: runs one stage of a probe on an unpacked FMU.
#[doc(hidden)]
pub fn serve(probe: &str, stage: usize, folder: &Path, scratch: &Path) -> Result<()> {
    let probe = PROBES.iter().find(|known| known.rule.name == probe);
    let stage = probe.and_then(|probe| probe.stages.get(stage)).context("no such probe")?;
    let mut fmu = Fmu::open(folder)?;
    if env::var_os(EXCHANGED).is_some() {
        fmu = fmu.with_interface(InterfaceType::ModelExchange)?;
    }
    let time_limit = Duration::try_from_secs_f64(env::var(TIME_LIMIT)?.parse()?)?;
    let finding =
        Finding::of(Trial::new(&fmu, scratch, time_limit).and_then(|trial| stage(&trial)));
    // Unloading is part of the test.
    drop(fmu);
    Ok(fs::write(scratch.join(FINDING), serde_json::to_vec(&finding)?)?)
}
