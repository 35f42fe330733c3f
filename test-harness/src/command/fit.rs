//! `fmu-harness fit`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;
use test_harness::{Fitted, Fmu, Table, plot, say};

use super::arguments::RunArguments;
use super::child::Supervisor;
use super::parsers::svg_path;
use super::paths::Files;
use super::start_values::ByName;

#[derive(clap::Args)]
#[command(mut_arg("start_time", |it| it.help("Match no earlier row [default: the log's first]")))]
#[command(mut_arg("stop_time", |it| it.help("Match no later row [default: the log's last]")))]
#[command(mut_arg("output_interval", |it| it.help("Longest step [default: about the usual time between rows]")))]
#[command(mut_arg("time_limit", |it| it.help("Stop a search that takes longer; a run that does so by itself only fails")))]
#[command(mut_arg("input_file", |it| it.hide(true)))]
#[command(mut_arg("output_variable", |it| it.help("Match only this signal; repeatable [default: all in the log]")))]
pub struct Fit {
    #[command(flatten)]
    run: RunArguments,
    /// CSV with a time column, the inputs, and what was measured
    #[arg(long, value_name = "FILE")]
    data: PathBuf,
    /// Search for this parameter, array or pattern; repeatable
    #[arg(long, value_name = "NAME", required = true)]
    free: Vec<String>,
    /// How many runs are under way at a time [default: all cores]
    #[arg(long, value_name = "COUNT")]
    threads: Option<NonZeroUsize>,
    /// Where the JSON goes [default: standard output]
    #[arg(long, value_name = "FILE")]
    output_file: Option<PathBuf>,
    /// Draw the model over the log
    #[arg(long, value_name = "FILE.svg", value_parser = svg_path)]
    plot: Option<PathBuf>,
}

#[derive(Serialize)]
struct Report<'a> {
    converged: bool,
    values: ByName<'a, f64>,
    standard_errors: ByName<'a, Option<f64>>,
    residuals: ByName<'a, f64>,
    inseparable: &'a [Vec<String>],
    start_values: &'a [(String, String)],
}

impl Fit {
    pub fn files(&self) -> Files<'_> {
        let mut files = self.run.files(&self.output_file);
        files.read.push(&self.data);
        files.written.extend(&self.plot);
        files
    }

    /// Gives the exit status.
    pub fn run(self, supervisor: &Supervisor) -> Result<u8> {
        ensure!(
            self.run.input_file.is_none(),
            "a fit takes its inputs from --data, and not from --input-file"
        );
        let (mut fit, (fmu, simulation)) = (test_harness::Fit::default(), self.run.open()?);
        (fit.simulation, fit.free, fit.threads) = (simulation, self.free.clone(), self.threads);
        fit.time_limit = self.run.time_limit;
        let fitted = self.search(&fit, &fmu, supervisor)?;
        fitted.notes.iter().for_each(|note| say(format_args!("warning: {note}")));
        if !fitted.has_converged {
            say("the fit had not converged when it gave up; try other first guesses");
        }
        let report = Report {
            converged: fitted.has_converged,
            values: ByName(&fitted.values),
            standard_errors: ByName(&fitted.standard_errors),
            residuals: ByName(&fitted.residuals),
            inseparable: &fitted.inseparable,
            start_values: &fit.simulation.start_values,
        };
        supervisor.save_json(self.output_file.as_deref(), &report)?;
        if let Some(path) = &self.plot {
            supervisor.save(Some(path), plot(&fitted.model, Some(&fitted.measured))?);
        }
        Ok((!fitted.has_converged).into())
    }

    fn search(
        &self,
        fit: &test_harness::Fit,
        fmu: &Fmu,
        supervisor: &Supervisor,
    ) -> Result<Fitted> {
        let style = ProgressStyle::with_template("{spinner} fitting: {pos} runs in {elapsed}")?;
        let bar =
            ProgressBar::new_spinner().with_style(style).with_finish(ProgressFinish::AndClear);
        fit.run_while(fmu, &Table::read(&self.data)?, &|runs| {
            bar.set_position(runs as u64);
            supervisor.check_interrupt()
        })
    }
}
