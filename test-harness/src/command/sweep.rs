//! `fmu-harness sweep`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use test_harness::{Distribution, Variation, say};

use super::arguments::RunArguments;
use super::child::Supervisor;
use super::parsers::assignment;
use super::paths::Files;
use super::sweep_rows::SweepRows;
use super::trajectories::Trajectories;

const MOST_GRID_POINTS: u32 = 1_000_000;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("variation").required(true).multiple(true))]
pub struct Sweep {
    #[command(flatten)]
    run: RunArguments,
    /// Try each value, given as A,B,C or as LOW:HIGH:COUNT; repeatable
    #[arg(long, value_name = "NAME=VALUES", value_parser = grid, group = "variation")]
    grid: Vec<Variation>,
    /// Draw from LOW:HIGH, from loguniform:LOW:HIGH or from normal:MEAN:DEVIATION; repeatable
    #[arg(long, value_name = "NAME=DISTRIBUTION", value_parser = random, group = "variation")]
    #[arg(requires = "draws")]
    random: Vec<(String, Distribution)>,
    /// CSV with names in the header and one parameter set a row
    #[arg(long, value_name = "FILE", group = "variation")]
    parameter_file: Option<PathBuf>,
    /// Random draws for each point of the grid and row of the file
    #[arg(long, visible_alias = "runs", value_name = "COUNT", requires = "random")]
    draws: Option<u64>,
    /// Fixes the draws [default: 0]
    #[arg(long)]
    seed: Option<u64>,
    /// How many runs are under way at a time [default: all cores]
    #[arg(long, value_name = "COUNT")]
    threads: Option<NonZeroUsize>,
    /// Run only part K of N, to spread a study over machines
    #[arg(long, value_name = "K/N", value_parser = shard)]
    shard: Option<(u64, u64)>,
    /// Where the rows go [default: standard output]
    #[arg(long, value_name = "FILE")]
    output_file: Option<PathBuf>,
    /// Also write every run's rows as CSV, with the columns run, time and the outputs
    #[arg(long, value_name = "FILE")]
    trajectory_file: Option<PathBuf>,
}

fn grid(text: &str) -> Result<Variation> {
    let (name, values) = assignment(text)?;
    let [low, high, count] = values.split(':').map(str::trim).collect::<Vec<_>>()[..] else {
        return Ok(Variation::Grid(name, values.split(',').map(|it| it.trim().into()).collect()));
    };
    let (low, high, count): (f64, f64, u32) =
        (low.parse()?, high.parse()?, count.parse().context("COUNT must be a whole number")?);
    ensure!((2..=MOST_GRID_POINTS).contains(&count), "COUNT must be from 2 to {MOST_GRID_POINTS}");
    let point = |index| low + (high - low) * f64::from(index) / f64::from(count - 1);
    let points = (0..count - 1).map(point).chain([high]);
    Ok(Variation::Grid(name, points.map(|point| point.to_string()).collect()))
}

fn random(text: &str) -> Result<(String, Distribution)> {
    let (name, spelling) = assignment(text)?;
    let spelling = spelling.to_lowercase();
    let parts: Vec<_> = spelling.split(':').map(str::trim).collect();
    let distribution = match parts[..] {
        [low, high] | ["uniform", low, high] => Distribution::Uniform(low.parse()?..high.parse()?),
        ["loguniform" | "log-uniform" | "log", low, high] => {
            Distribution::LogUniform(low.parse()?..high.parse()?)
        }
        ["normal", mean, deviation] => {
            Distribution::Normal { mean: mean.parse()?, deviation: deviation.parse()? }
        }
        _ => bail!("write NAME=LOW:HIGH, NAME=loguniform:LOW:HIGH or NAME=normal:MEAN:DEVIATION"),
    };
    Ok((name, distribution))
}

fn shard(text: &str) -> Result<(u64, u64)> {
    let (part, parts) = text.split_once('/').context("write K/N, such as 1/4")?;
    Ok((part.parse()?, parts.parse()?))
}

impl Sweep {
    pub fn files(&self) -> Files<'_> {
        let mut files = self.run.files(&self.output_file);
        files.read.extend(&self.parameter_file);
        files.written.extend(&self.trajectory_file);
        files
    }

    pub fn run(self, supervisor: &Supervisor) -> Result<()> {
        let (fmu, mut simulation) = self.run.open()?;
        // Warnings go into each run's row.
        simulation.logging.messages = simulation.logging.debug;
        if self.seed.is_some() && self.random.is_empty() {
            say("warning: --seed has no effect without --random");
        }
        let Self { draws, shard, threads, random: distributions, .. } = self;
        let variations =
            self.parameter_file.map(Variation::File).into_iter().chain(self.grid).collect();
        let seed = self.seed.unwrap_or(0);
        let sweep = test_harness::Sweep {
            simulation,
            variations,
            distributions,
            draws,
            seed,
            shard,
            threads,
            time_limit: self.run.time_limit,
        };
        let study = if self.trajectory_file.is_some() {
            sweep.plan_with_rows(&fmu)
        } else {
            sweep.plan(&fmu)
        }?;
        study.notes.iter().for_each(|note| say(format_args!("warning: {note}")));

        let mut rows = SweepRows::open(&study, &fmu, supervisor, self.output_file.as_deref())?;
        let open = |path: PathBuf| Trajectories::open(&study, supervisor, &path);
        let mut trajectories = self.trajectory_file.map(open).transpose()?;
        study.run_while(&|| supervisor.check_interrupt(), |outcome| {
            trajectories.iter_mut().try_for_each(|it| it.add(&outcome))?;
            rows.add(outcome)
        })?;
        // One part of a study may well fail all through.
        rows.finish(shard.is_none())
    }
}
