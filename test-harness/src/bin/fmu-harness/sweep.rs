//! `fmu-harness sweep`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use test_harness::{Outcome, ResultWriter, Study, Value, Variation};

use crate::arguments::{RunArguments, assignment, protect};
use crate::supervisor::check_interrupt;
use crate::{destination, progress};

const MOST_GRID_POINTS: u32 = 1_000_000;
const FIGURES: [&str; 3] = ["final", "min", "max"];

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
    pub fn run(self) -> Result<()> {
        protect(&self.parameter_file, &self.output_file)?;
        let (fmu, simulation) = self.run.open(&self.output_file)?;
        let file = Vec::from_iter(self.parameter_file.map(Variation::File));
        let Self { draws, seed, shard, threads, .. } = self;
        let variations = [file, self.grid, self.random].concat();
        let sweep = test_harness::Sweep { simulation, variations, draws, seed, shard, threads };
        let study = sweep.plan(&fmu)?;

        let file = destination(self.output_file.as_deref())?;
        let mut writer = ResultWriter::new(file, header(&study).iter().map(String::as_str))?;
        let count = study.runs.end - study.runs.start;
        let (bar, mut failed) = (progress(count, self.output_file.is_some())?, 0);
        study.run(|outcome| {
            failed += u64::from(outcome.error.is_some());
            writer.row(cells(outcome, &study).iter().map(Vec::as_slice))?;
            writer.flush()?;
            bar.inc(1);
            check_interrupt()
        })?;
        drop(bar);
        if failed > 0 {
            eprintln!("{failed} of {count} runs failed; the message column says why");
        }
        writer.flush()
    }
}

fn header(study: &Study) -> Vec<String> {
    let mut names = vec!["run".to_owned()];
    names.extend(study.parameters.iter().cloned());
    names.extend(["status".into(), "end_time".into()]);
    names.extend(
        study.outputs.iter().flat_map(|output| FIGURES.map(|it| format!("{it}({output})"))),
    );
    names.push("message".into());
    names
}

fn cells(outcome: Outcome, study: &Study) -> Vec<Vec<Value>> {
    let text = |text: &str| vec![Value::Text(text.to_owned())];
    let number =
        |number: Option<f64>| Vec::from_iter(number.filter(|it| !it.is_nan()).map(Value::Float));
    let figures = outcome.figures.as_flattened();
    let mut cells = vec![vec![Value::Integer(outcome.run.into())]];
    cells.extend(outcome.parameters);
    cells.extend([
        text(if outcome.error.is_some() { "failed" } else { "ok" }),
        number(outcome.end_time),
    ]);
    cells.extend(
        (0..FIGURES.len() * study.outputs.len()).map(|it| number(figures.get(it).copied())),
    );
    cells.push(text(&outcome.error.unwrap_or_default()));
    cells
}
