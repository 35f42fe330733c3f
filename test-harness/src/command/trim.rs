//! `fmu-harness trim` and `linearize`, which work at an operating point.

use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;
use test_harness::{Fmu, Linearization, Simulation, Trimmed, say};

use super::arguments::RunArguments;
use super::child::Supervisor;
use super::parsers::assignment;
use super::start_values::ByName;

#[derive(clap::Args)]
#[command(mut_arg("stop_time", |it| it.help("Run until then first [default: the start]")))]
#[command(group = clap::ArgGroup::new("unknowns").args(["free", "steady"]).multiple(true))]
#[command(group = clap::ArgGroup::new("aims").args(["target", "steady"]).multiple(true))]
pub struct PointArguments {
    #[command(flatten)]
    pub run: RunArguments,
    /// Search for this start value, array or pattern; repeatable
    #[arg(long, value_name = "NAME", requires = "aims")]
    free: Vec<String>,
    /// What an output or a derivative such as der(x) is to be; repeatable
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment, requires = "unknowns")]
    target: Vec<(String, String)>,
    /// Free every state, and aim every derivative that has no target at 0
    #[arg(long)]
    steady: bool,
    /// Where the JSON goes [default: standard output]
    #[arg(long, value_name = "FILE")]
    pub output_file: Option<PathBuf>,
}

impl PointArguments {
    fn open(&self) -> Result<(Fmu, Simulation)> {
        if self.run.output_interval.is_some() && self.run.stop_time.is_none() {
            say("warning: --output-interval has no effect without --stop-time");
        }
        self.run.open()
    }

    fn trim(&self, fmu: &Fmu, simulation: &Simulation) -> Result<Trimmed> {
        let mut trim = test_harness::Trim::default();
        (trim.simulation, trim.free, trim.targets, trim.steady) =
            (simulation.clone(), self.free.clone(), self.target.clone(), self.steady);
        let trimmed = trim.run(fmu)?;
        trimmed.notes.iter().for_each(|note| say(format_args!("warning: {note}")));
        trimmed.failure.iter().for_each(say);
        Ok(trimmed)
    }
}

#[derive(clap::Args)]
#[command(mut_arg("free", |it| it.required_unless_present("steady")))]
pub struct Trim {
    #[command(flatten)]
    pub point: PointArguments,
}

#[derive(Serialize)]
struct Report<'a> {
    converged: bool,
    values: ByName<'a, f64>,
    residuals: ByName<'a, f64>,
    start_values: &'a [(String, String)],
}

impl Trim {
    /// Gives the exit status.
    pub fn run(self, supervisor: &Supervisor) -> Result<u8> {
        let (fmu, simulation) = self.point.open()?;
        if !simulation.output_variables.is_empty() {
            say("warning: --output-variable has no effect on a trim");
        }
        let Trimmed { values, residuals, failure, .. } = &self.point.trim(&fmu, &simulation)?;
        let (converged, start_values) = (failure.is_none(), &simulation.start_values);
        let report = Report {
            converged,
            values: ByName(values),
            residuals: ByName(residuals),
            start_values,
        };
        supervisor
            .save_json(self.point.output_file.as_deref(), &report)
            .map(|()| (!converged).into())
    }
}

#[derive(clap::Args)]
pub struct Linearize {
    #[command(flatten)]
    pub point: PointArguments,
    /// Also give Ad and Bd, for inputs held over this time
    #[arg(long, value_name = "SECONDS")]
    dt: Option<f64>,
    /// Leave out the states that no input moves, and those that move no output
    #[arg(long)]
    minimal: bool,
}

impl Linearize {
    /// Gives the exit status.
    pub fn run(self, supervisor: &Supervisor) -> Result<u8> {
        let (fmu, mut simulation) = self.point.open()?;
        if self.point.steady || !self.point.free.is_empty() {
            let Trimmed { values, failure: None, .. } = self.point.trim(&fmu, &simulation)? else {
                return Ok(1);
            };
            simulation
                .start_values
                .extend(values.into_iter().map(|(name, value)| (name, value.to_string())));
        }
        let found = Linearization::of(&fmu, &simulation, self.dt)?;
        found.warnings().iter().for_each(|it| say(format_args!("warning: {it}")));
        let found = if self.minimal { found.minimal() } else { found };
        if self.minimal && found.model.states.is_empty() {
            say(
                "warning: at this point no input reaches an output through a state, so none is left",
            );
        }
        supervisor.save_json(self.point.output_file.as_deref(), &found).map(|()| 0)
    }
}
