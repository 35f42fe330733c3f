//! Tests an FMU against the standard, and for good manners.
//!
//! Whatever runs the FMU's code does so in a child process with a time limit, so a crash or a hang
//! is a finding like any other.

mod archive;
mod derivatives;
mod names;
mod probes;
mod repeatability;
mod replay;
mod rules;
mod runner;
mod sample;
mod trial;
mod verdict;
mod wrong_calls;

use std::path::Path;

use anyhow::{Result, ensure};

use self::probes::{ARCHIVE, DESCRIPTION, PROBES, SILENCE};
use self::runner::Runner;
pub use self::runner::{Options, serve};
pub(crate) use self::sample::SAMPLE_FOLDER;
use self::verdict::{Finding, Gravity, Rule, Skip};
pub use self::verdict::{Level, Outcome, Verdict};
use crate::importer::fmu::{Fmu, InterfaceType, Unsupported};
use crate::system::sources::is_system;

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

    record(&ARCHIVE, Finding::of(archive::rules(path, is_fmi2)));
    let fmu = match opened {
        Ok(fmu) => fmu,
        Err(error) => {
            record(&DESCRIPTION, Finding::fatal(format!("{error:#}")));
            return Ok(verdicts);
        }
    };
    record(&DESCRIPTION, Finding::of(rules::description(&fmu)));
    let wanted = |name: &str| options.only.is_empty() || options.only.iter().any(|it| it == name);
    if !names[2..].iter().any(|name| wanted(name)) {
        return Ok(verdicts);
    }
    let chosen = interface_type.unwrap_or(fmu.interface_type());
    let fmu = fmu.with_interface(chosen)?;
    fmu.require_libraries()?;

    let (mut runner, mut obstacle) = (Runner::new(&fmu, options)?, None);
    for probe in PROBES.iter().filter(|probe| probe.is_foundation || wanted(probe.rule.name)) {
        let mut finding = match obstacle {
            Some(name) => Finding::of(Err(Skip(format!("needs {name} to pass")).into())),
            None => runner.run(probe)?,
        };
        if probe.is_foundation && finding.outcome != Outcome::Pass {
            (obstacle, finding.gravity) = (Some(probe.rule.name), Gravity::Fatal);
        }
        record(&probe.rule, finding);
    }
    if wanted(SILENCE.name) {
        record(&SILENCE, Finding::of(runner.silence()));
    }
    Ok(verdicts)
}
