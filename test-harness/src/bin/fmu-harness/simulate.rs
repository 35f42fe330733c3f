//! `fmu-harness simulate`.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use test_harness::{Fmu, ResultWriter, Run, Selection, Series, StepResponse, Value, plot};

use crate::arguments::{RunArguments, protect, svg_path};
use crate::supervisor::check_interrupt;
use crate::{destination, progress, write_file};

/// How often rows are passed on, and the progress bar moves.
const REPORT_EVERY: Duration = Duration::from_millis(100);
/// So many rows are passed on one by one, so that a crash loses none. All would slow long runs.
const UNBUFFERED_ROWS: u64 = 10_000;

#[derive(clap::Args)]
pub struct Simulate {
    #[command(flatten)]
    run: RunArguments,
    /// Where the rows go [default: standard output]
    #[arg(long, value_name = "FILE")]
    output_file: Option<PathBuf>,
    /// Save the state at the end
    #[arg(long, value_name = "FILE")]
    final_fmu_state_file: Option<PathBuf>,
    /// Draw the recorded signals
    #[arg(long, value_name = "FILE.svg", value_parser = svg_path)]
    plot: Option<PathBuf>,
    /// Print a signal's final value, settling time and overshoot; repeatable [default target: the
    /// final value]
    #[arg(long, value_name = "NAME[=TARGET]", value_parser = signal_and_target)]
    step_response: Vec<(String, Option<f64>)>,
    /// How near its target a signal has settled
    #[arg(long, default_value_t = StepResponse::DEFAULT_BAND)]
    band: f64,
}

fn signal_and_target(text: &str) -> Result<(String, Option<f64>)> {
    let Some((name, target)) = text.split_once('=') else { return Ok((text.into(), None)) };
    Ok((name.trim().into(), Some(target.trim().parse().context("the target is no number")?)))
}

/// A signal whose step response is wanted. It need not be among the recorded ones.
struct Watched<'f> {
    selection: Selection<'f>,
    series: Series,
    target: Option<f64>,
}

impl Simulate {
    pub fn run(self) -> Result<()> {
        let (fmu, simulation) = self.run.open(self.output_file.iter().chain(&self.plot))?;
        // A state file may be replaced by its successor.
        protect(
            [&self.run.fmu],
            [&self.output_file, &self.plot, &self.final_fmu_state_file].into_iter().flatten(),
        )?;
        let mut run = simulation.start(&fmu)?;
        if self.final_fmu_state_file.is_some() {
            run.instance.require_serialization()?;
        }
        let mut watched = self.watch(&run, &fmu)?;
        let mut drawn = self.plot.as_ref().map(|_| Series::for_selection(run.outputs(), &fmu));

        let outcome = self.record(&mut run, |run| {
            drawn.iter_mut().for_each(|series| series.push(run.time(), run.outputs().numbers()));
            watched.iter_mut().try_for_each(|Watched { selection, series, .. }| {
                run.instance.read(selection)?;
                series.push(run.time(), selection.numbers());
                Ok(())
            })
        });
        // The picture of a run that failed is the one most worth seeing.
        if let Some((path, series)) = self.plot.as_ref().zip(drawn) {
            write_file(path, plot(&series, None)?)?;
        }
        outcome?;
        if let Some(path) = &self.final_fmu_state_file {
            write_file(path, run.instance.save_state()?)?;
        }
        run.instance.terminate()?;
        watched.iter().try_for_each(|watched| self.print_response(watched))
    }

    fn watch<'f>(&self, run: &Run<'f>, fmu: &Fmu) -> Result<Vec<Watched<'f>>> {
        let watch = |(name, target): &(String, Option<f64>)| {
            let selection = run.instance.select(&[name])?;
            Ok(Watched {
                series: Series::for_selection(&selection, fmu),
                selection,
                target: *target,
            })
        };
        self.step_response.iter().map(watch).collect()
    }

    fn record<'f>(
        &self,
        run: &mut Run<'f>,
        mut also: impl FnMut(&mut Run<'f>) -> Result<()>,
    ) -> Result<()> {
        let names = run.outputs().signals().iter().map(|signal| signal.name.as_str());
        let file = destination(self.output_file.as_deref())?;
        let mut writer = ResultWriter::new(file, ["time"].into_iter().chain(names))?;
        let (bar, mut reported) =
            (progress(run.steps(), self.output_file.is_some())?, Instant::now());
        for row in 0.. {
            writer
                .row([&[Value::Float(run.time())][..]].into_iter().chain(run.outputs().cells()))?;
            also(run)?;
            if row < UNBUFFERED_ROWS || reported.elapsed() > REPORT_EVERY {
                writer.flush()?;
                check_interrupt().with_context(|| format!("at t = {}", run.time()))?;
                bar.set_position(row);
                reported = Instant::now();
            }
            if !run.advance()? {
                break;
            }
        }
        writer.flush()
    }

    fn print_response(&self, Watched { series, target, .. }: &Watched) -> Result<()> {
        for column in &series.columns {
            let response = StepResponse::of(&series.times, &column.values, *target, self.band)?;
            let line = format!("{}: {response}", column.name);
            if self.output_file.is_some() { println!("{line}") } else { eprintln!("{line}") }
        }
        Ok(())
    }
}
