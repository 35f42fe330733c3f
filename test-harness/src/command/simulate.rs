//! `fmu-harness simulate`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use test_harness::{Fmu, Pacer, ResultWriter, Run, Selection, Series, StepResponse, Value, say};

use super::arguments::RunArguments;
use super::child::{Supervisor, progress};
use super::parsers::{split_name, svg_path};
use super::paths::Files;

/// In seconds. Any operating system is this late now and then.
const NOTICEABLE_LAG: f64 = 0.02;

#[derive(clap::Args)]
pub struct Simulate {
    #[command(flatten)]
    pub run: RunArguments,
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
    /// How near its target a signal has settled [default: 0.5]
    #[arg(long)]
    band: Option<f64>,
    /// Keep to the wall clock, and write each row when its time has come
    #[arg(long)]
    realtime: bool,
}

fn signal_and_target(text: &str) -> Result<(String, Option<f64>)> {
    let Some((name, target)) = split_name(text) else { return Ok((text.into(), None)) };
    Ok((name.into(), Some(target.trim().parse().context("the target is no number")?)))
}

/// A signal whose step response is wanted. It need not be among the recorded ones.
struct Watched<'f> {
    selection: Selection<'f>,
    series: Series,
    target: Option<f64>,
}

impl Simulate {
    pub fn files(&self) -> Files<'_> {
        let mut files = self.run.files(&self.output_file);
        files.written.extend(self.plot.iter().chain(&self.final_fmu_state_file));
        files.succession =
            self.run.initial_fmu_state_file.as_ref().zip(self.final_fmu_state_file.as_ref());
        files.prints |= !self.step_response.is_empty();
        files
    }

    pub fn run(self, supervisor: &Supervisor) -> Result<()> {
        let (fmu, simulation) = self.run.open()?;
        if self.band.is_some() && self.step_response.is_empty() {
            say("warning: --band has no effect without --step-response");
        }
        // With a stop time in it, the state could not be taken any further.
        let mut run = if self.final_fmu_state_file.is_some() {
            simulation.start_open_ended(&fmu)
        } else {
            simulation.start(&fmu)
        }?;
        if self.final_fmu_state_file.is_some() {
            run.instance.require_serialization()?;
        }
        let mut watched = self.watch(&run, &fmu)?;
        if let Some(path) = &self.plot {
            supervisor.start_plot(path, run.outputs(), &fmu, false)?;
        }

        self.record(&mut run, supervisor, |run| {
            self.plot.iter().for_each(|_| supervisor.plot_sample(run.time(), run.outputs()));
            watched.iter_mut().try_for_each(|Watched { selection, series, .. }| {
                run.instance.read(selection)?;
                series.push(run.time(), selection.numbers());
                Ok(())
            })
        })?;
        if let Some(path) = &self.final_fmu_state_file {
            supervisor.save(Some(path), run.instance.save_state()?);
        }
        run.instance.terminate()?;
        watched.iter().try_for_each(|watched| self.print_response(watched, supervisor))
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
        supervisor: &Supervisor,
        mut also: impl FnMut(&mut Run<'f>) -> Result<()>,
    ) -> Result<()> {
        let names = run.outputs().signals().iter().map(|signal| signal.name.as_str());
        let rows = supervisor.rows(self.output_file.as_deref());
        let mut writer = ResultWriter::new(rows, ["time"].into_iter().chain(names))?;
        let bar = progress(run.steps(), self.output_file.is_some())?;
        let (pacer, mut worst_lag) = (Pacer::new(run.time()), 0.0_f64);
        loop {
            writer
                .row([&[Value::Float(run.time())][..]].into_iter().chain(run.outputs().cells()))?;
            writer.flush()?;
            also(run)?;
            supervisor.check_interrupt().with_context(|| format!("at t = {}", run.time()))?;
            if run.steps_done().is_multiple_of(1 + run.steps() / 1000) {
                bar.set_position(run.steps_done());
            }
            let before = run.time();
            if !run.advance()? {
                break;
            }
            if self.realtime {
                let lag = pacer.lag(run.time());
                worst_lag = if lag > (run.time() - before).max(NOTICEABLE_LAG) {
                    worst_lag.max(lag)
                } else {
                    worst_lag
                };
                while !pacer.nap_until(run.time()) && supervisor.check_interrupt().is_ok() {}
            }
        }
        if worst_lag > 0.0 {
            say(format_args!("warning: the run fell behind the clock by up to {worst_lag:.3} s"));
        }
        Ok(())
    }

    fn print_response(
        &self,
        Watched { series, target, .. }: &Watched,
        supervisor: &Supervisor,
    ) -> Result<()> {
        let band = self.band.unwrap_or(StepResponse::DEFAULT_BAND);
        for column in &series.columns {
            let line = format!(
                "{}: {}",
                column.name,
                StepResponse::of(&series.times, &column.values, *target, band)?
            );
            if self.output_file.is_some() { supervisor.print(line) } else { say(line) }
        }
        Ok(())
    }
}
