//! `fmu-harness sweep`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use test_harness::{Outcome, Study, Variation};

use crate::arguments::{RunArguments, assignment, protect};
use crate::supervisor::{Crash, Supervised};
use crate::sweep_rows::SweepRows;

const MOST_GRID_POINTS: u32 = 1_000_000;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("variation").required(true).multiple(true))]
pub struct Sweep {
    #[command(flatten)]
    run: RunArguments,
    /// Try each value, given as A,B,C or as LOW:HIGH:COUNT; repeatable
    #[arg(long, value_name = "NAME=VALUES", value_parser = grid, group = "variation")]
    grid: Vec<Variation>,
    /// Draw uniformly from a range; repeatable
    #[arg(long, value_name = "NAME=LOW:HIGH", value_parser = random, group = "variation")]
    #[arg(requires = "draws")]
    random: Vec<Variation>,
    /// CSV with names in the header and one parameter set a row
    #[arg(long, value_name = "FILE", group = "variation")]
    parameter_file: Option<PathBuf>,
    /// Random draws for each point of the grid and row of the file
    #[arg(long, visible_alias = "runs", value_name = "COUNT", requires = "random")]
    draws: Option<u64>,
    /// Fixes the draws
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// [default: all cores]
    #[arg(long, value_name = "COUNT")]
    threads: Option<NonZeroUsize>,
    /// Run only part K of N, to spread a study over machines
    #[arg(long, value_name = "K/N", value_parser = shard)]
    shard: Option<(u64, u64)>,
    /// Where the rows go [default: standard output]
    #[arg(long, value_name = "FILE")]
    output_file: Option<PathBuf>,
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

fn random(text: &str) -> Result<Variation> {
    let (name, range) = assignment(text)?;
    let (low, high) = range.split_once(':').context("write NAME=LOW:HIGH")?;
    Ok(Variation::Random(name, low.trim().parse()?..high.trim().parse()?))
}

fn shard(text: &str) -> Result<(u64, u64)> {
    let (part, parts) = text.split_once('/').context("write K/N, such as 1/4")?;
    Ok((part.parse()?, parts.parse()?))
}

impl Sweep {
    pub fn run(self, supervised: &mut Supervised) -> Result<()> {
        protect(&self.parameter_file, &self.output_file)?;
        let (fmu, simulation) = self.run.open(&self.output_file)?;
        let file = Vec::from_iter(self.parameter_file.map(Variation::File));
        let Self { draws, seed, shard, threads, .. } = self;
        let variations = [file, self.grid, self.random].concat();
        let sweep = test_harness::Sweep { simulation, variations, draws, seed, shard, threads };
        let mut study = sweep.plan(&fmu)?;

        let Supervised { notepad, earlier_crash } = supervised;
        let checkpoint = earlier_crash.as_ref().map(|crash| crash.checkpoint);
        let mut rows = SweepRows::open(&study, self.output_file.as_deref(), notepad, checkpoint)?;
        match earlier_crash {
            None => study.run(|outcome| rows.add(outcome))?,
            Some(crash) if crash.checkpoint.is_alone => {
                rows.add(crashed_run(&study, crash))?;
                study.runs.start = crash.checkpoint.next_run + 1;
                study.run(|outcome| rows.add(outcome))?;
            }
            // Several runs were under way. Only one at a time can show which of them crashes.
            Some(crash) => {
                for run in crash.checkpoint.next_run..study.runs.end {
                    rows.begin_alone()?;
                    rows.add(study.outcome(run))?;
                }
                let status = &crash.status;
                eprintln!("warning: the FMU crashed ({status}), but not with one run at a time");
            }
        }
        rows.finish();
        Ok(())
    }
}

fn crashed_run(study: &Study, Crash { checkpoint, status }: &Crash) -> Outcome {
    let (run, error) = (checkpoint.next_run, Some(format!("the FMU crashed ({status})")));
    Outcome { run, parameters: study.parameters_of(run), end_time: None, figures: vec![], error }
}
