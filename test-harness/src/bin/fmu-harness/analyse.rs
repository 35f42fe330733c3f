//! The commands that end in one verdict or one set of figures.

use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::json;
use test_harness::check::{self, Level, Outcome, Verdict};
use test_harness::{Benchmark, Pace, Series, Tolerance, bench, compare, linearize, plot};

use crate::arguments::{RunArguments, protect, svg_path};
use crate::{write_file, write_json};

#[derive(clap::Args)]
pub struct Compare {
    /// The file to judge
    result: PathBuf,
    /// The file to judge it by; all of its signals and times must be in the result
    reference: PathBuf,
    /// Allowed difference, as a fraction of a signal's largest size in the reference
    #[arg(long, default_value_t = 1e-6)]
    tolerance: f64,
    /// Difference that is allowed however small the signal [default: 1e-6, or the tolerance if
    /// that is less]
    #[arg(long)]
    absolute_tolerance: Option<f64>,
    /// Draw the two over each other, worst signal first
    #[arg(long, value_name = "FILE.svg", value_parser = svg_path)]
    plot: Option<PathBuf>,
}

impl Compare {
    pub fn run(self) -> Result<bool> {
        protect([&self.result, &self.reference], &self.plot)?;
        let (mut result, reference) = (Series::read(&self.result)?, Series::read(&self.reference)?);
        let absolute = self.absolute_tolerance.unwrap_or(self.tolerance.min(1e-6));
        let comparison =
            compare(&result, &reference, Tolerance { relative: self.tolerance, absolute })?;
        writeln!(io::stdout(), "{comparison}")?;
        if let Some(path) = self.plot {
            let rank = |name: &str| comparison.deviations.iter().position(|it| it.signal == name);
            result.columns.sort_by_key(|column| rank(&column.name).unwrap_or(usize::MAX));
            write_file(&path, plot(&result, Some(&reference))?)?;
        }
        Ok(comparison.passed())
    }
}

#[derive(clap::Args)]
#[command(mut_arg("stop_time", |it| it.help("Run until then first [default: the start]")))]
pub struct Linearize {
    #[command(flatten)]
    run: RunArguments,
    /// Also give Ad and Bd, for inputs held over this time
    #[arg(long, value_name = "SECONDS")]
    dt: Option<f64>,
    /// Where the JSON goes [default: standard output]
    #[arg(long, value_name = "FILE")]
    output_file: Option<PathBuf>,
}

impl Linearize {
    pub fn run(self) -> Result<()> {
        let (fmu, simulation) = self.run.open(&self.output_file)?;
        let model = linearize(&fmu, &simulation, self.dt)?;
        if !model.left_out.is_empty() {
            eprintln!(
                "warning: the linear model leaves out what events or the FMU's own step do to {}",
                model.left_out.join(", ")
            );
        }
        write_json(self.output_file.as_deref(), &model)
    }
}

#[derive(clap::Args)]
pub struct Check {
    /// The FMU, or a folder with an unpacked one
    fmu: PathBuf,
    /// Print the verdicts as JSON
    #[arg(long)]
    json: bool,
    /// Fail for bad manners too
    #[arg(long)]
    strict: bool,
    /// Run only this probe; repeatable
    #[arg(long, value_name = "NAME")]
    probe: Vec<String>,
    /// A probe that takes longer counts as a hang
    #[arg(long, value_name = "SECONDS", default_value_t = 20.0)]
    time_limit: f64,
}

impl Check {
    pub fn run(self) -> Result<bool> {
        let time_limit = Duration::try_from_secs_f64(self.time_limit).context("--time-limit")?;
        let options =
            check::Options { harness: std::env::current_exe()?, time_limit, only: self.probe };
        let verdicts = check::check(&self.fmu, &options, |verdict| {
            if !self.json {
                // A closed pipe shows at the summary.
                let _ = writeln!(io::stdout(), "{verdict}");
            }
        })?;
        let count =
            |counts: &dyn Fn(&Verdict) -> bool| verdicts.iter().filter(|it| counts(it)).count();
        let failed = |level| count(&|it| it.outcome == Outcome::Fail && it.level == level);
        let (broken, impolite) = (failed(Level::Required), failed(Level::Manners));
        let passed = broken == 0 && (impolite == 0 || !self.strict);
        if self.json {
            write_json(None, &json!({ "passed": passed, "verdicts": verdicts }))?;
        } else {
            let [good, skipped] =
                [Outcome::Pass, Outcome::Skip].map(|wanted| count(&|it| it.outcome == wanted));
            let verdict = if passed { "pass" } else { "FAIL" };
            writeln!(
                io::stdout(),
                "{verdict}: {good} good, {broken} against the standard, {impolite} bad manners, \
                 {skipped} skipped"
            )?;
        }
        Ok(passed)
    }
}

#[derive(clap::Args)]
pub struct Bench {
    #[command(flatten)]
    run: RunArguments,
    /// Pace the steps to the wall clock
    #[arg(long)]
    realtime: bool,
    /// Print the figures as JSON
    #[arg(long)]
    json: bool,
}

impl Bench {
    pub fn run(self) -> Result<()> {
        let (fmu, simulation) = self.run.open([])?;
        let figures =
            bench(&fmu, &simulation, if self.realtime { Pace::RealTime } else { Pace::FlatOut })?;
        if self.json {
            return write_json(None, &figures);
        }
        let Benchmark { steps, steps_per_second, real_time_factor, missed_deadlines, .. } = figures;
        let Benchmark { median_us, p99_us, p999_us, worst_us, .. } = figures;
        Ok(writeln!(
            io::stdout(),
            "steps             {steps}\n\
             steps a second    {steps_per_second:.0}\n\
             real-time factor  {real_time_factor:.2}\n\
             latency in µs     median {median_us:.2}, 99% {p99_us:.2}, \
                               99.9% {p999_us:.2}, worst {worst_us:.2}\n\
             missed deadlines  {missed_deadlines}"
        )?)
    }
}
