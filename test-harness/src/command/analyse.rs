//! `compare` and `bench`, which end in one verdict or one set of figures.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::Result;
use test_harness::{Benchmark, Pace, Series, Tolerance, bench, compare, plot};

use super::arguments::RunArguments;
use super::child::Supervisor;
use super::parsers::svg_path;
use super::paths::Files;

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
    pub fn files(&self) -> Files<'_> {
        let (read, written) = (vec![&self.result, &self.reference], self.plot.iter().collect());
        Files { read, written, succession: None, prints: true }
    }

    /// Gives the exit status.
    pub fn run(self, supervisor: &Supervisor) -> Result<u8> {
        let (mut result, reference) = (Series::read(&self.result)?, Series::read(&self.reference)?);
        let absolute = self.absolute_tolerance.unwrap_or(self.tolerance.min(1e-6));
        let comparison =
            compare(&result, &reference, Tolerance { relative: self.tolerance, absolute })?;
        supervisor.print(&comparison);
        if let Some(path) = self.plot {
            let ranks: HashMap<_, _> =
                comparison.deviations.iter().map(|it| &it.signal).zip(0..).collect();
            result
                .columns
                .sort_by_key(|column| ranks.get(&column.name).copied().unwrap_or(usize::MAX));
            supervisor.save(Some(&path), plot(&result, Some(&reference))?);
        }
        Ok((!comparison.passed()).into())
    }
}

#[derive(clap::Args)]
pub struct Bench {
    #[command(flatten)]
    pub run: RunArguments,
    /// Pace the steps to the wall clock
    #[arg(long)]
    realtime: bool,
    /// Print the figures as JSON
    #[arg(long)]
    json: bool,
}

impl Bench {
    pub fn run(self, supervisor: &Supervisor) -> Result<()> {
        let (fmu, simulation) = self.run.open()?;
        let figures =
            bench(&fmu, &simulation, if self.realtime { Pace::RealTime } else { Pace::FlatOut })?;
        if self.json {
            return supervisor.save_json(None, &figures);
        }
        let Benchmark { steps, steps_per_second, real_time_factor, missed_deadlines, .. } = figures;
        let Benchmark { median_us, p99_us, p999_us, worst_us, .. } = figures;
        supervisor.print(format_args!(
            "steps             {steps}\n\
             steps a second    {steps_per_second:.0}\n\
             real-time factor  {real_time_factor:.2}\n\
             latency in µs     median {median_us:.2}, 99% {p99_us:.2}, \
                               99.9% {p999_us:.2}, worst {worst_us:.2}\n\
             missed deadlines  {missed_deadlines}"
        ));
        Ok(())
    }
}
