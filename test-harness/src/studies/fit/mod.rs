//! Finds the parameters with which an FMU follows a log best.

mod log;
mod timing;
mod uncertainty;

use std::num::NonZeroUsize;
use std::ops::Range;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use nalgebra::{DMatrix, DVector};
use serde::{Deserialize, Serialize};

use self::log::{Log, Modelled};
use self::timing::Timing;
use self::uncertainty::{Uncertainty, autocorrelation, uncertainty};
use super::differences::Differences;
use super::least_squares::{Minimum, Problem, minimize};
use super::private_copy::PrivateCopy;
use super::separation::Separation;
use super::simulate::Simulation;
use super::unknowns::Unknowns;
use crate::files::series::{Column, Series};
use crate::files::table::Table;
use crate::importer::catalog::Catalog;
use crate::importer::fmu::Fmu;
use crate::process::worker::Worker;
use crate::process::workers::Workers;

pub const JOB: &str = "fit";
/// How often signals are weighted anew, by the scatter that the last search left in each.
const MOST_WEIGHINGS: usize = 8;
/// A signal that is matched to this part of its spread is matched exactly.
const EXACT: f64 = 1e-6;

/// Another timing must explain this many variances of a residual more, which chance rarely does.
const CLEARLY_BETTER: f64 = 6.0;

/// What to fit.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Fit {
    /// Its start values are also the first guesses. Its times and output variables, if given, choose
    /// the rows and the signals that count. Its input is not used.
    pub simulation: Simulation,
    /// Names or patterns of the parameters that may change.
    pub free: Vec<String>,
    /// How many runs are under way at a time; one for each core if not given.
    pub threads: Option<NonZeroUsize>,
    /// How long the search may take. A run that takes so long by itself is stopped, and does not count.
    pub time_limit: Option<Duration>,
}

/// The best fit that was found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fitted {
    /// The value of each free element.
    pub values: Vec<(String, f64)>,
    /// The standard error of each, unless it is inseparable.
    pub standard_errors: Vec<(String, Option<f64>)>,
    /// For each signal, the root mean square of the model less the log.
    pub residuals: Vec<(String, f64)>,
    /// Groups of parameters that the data can't tell apart. One that is alone has no effect.
    pub inseparable: Vec<Vec<String>>,
    /// False if the search was still moving when it gave up.
    pub has_converged: bool,
    /// What else the user should know.
    pub notes: Vec<String>,
    /// The model's signals at the log's times.
    pub model: Series,
    /// The log's, with NaN in its gaps.
    pub measured: Series,
}

struct Search<'a, 'f> {
    log: &'a Log<'f>,
    unknowns: &'a Unknowns<'f>,
    workers: Workers,
    /// Takes the number of runs so far, and the time that stopped ones have taken.
    go_on: &'a dyn Fn(usize, Duration) -> Result<()>,
    /// Those of the last run.
    warnings: Vec<String>,
    /// For each residual, its place in a run's result, and what was measured there.
    samples: Vec<(usize, f64)>,
    /// Each signal's residuals, and what they are divided by.
    signals: Vec<(Range<usize>, f64)>,
    timing: Timing,
    runs: usize,
    failures: Vec<String>,
}

impl Fit {
    /// The log's columns of inputs drive the FMU, and its other columns are matched.
    pub fn run(&self, fmu: &Fmu, log: &Table) -> Result<Fitted> {
        self.run_while(fmu, log, &|_| Ok(()))
    }

    fn prepare<'f>(&self, fmu: &'f Fmu, table: &Table) -> Result<(Unknowns<'f>, Log<'f>)> {
        let mut catalog = Catalog::new(fmu)?;
        catalog.resize(&self.simulation.assignments())?;
        let unknowns = Unknowns::new(&self.free, &catalog, &self.simulation)?;
        let log = Log::new(table, &catalog, &self.simulation)?;
        if let Some(name) = log.readings[0]
            .1
            .iter()
            .flat_map(|it| it.element_names())
            .find(|it| unknowns.names.contains(it))
        {
            bail!("{name} is free, but is also a column of the log");
        }
        Ok((unknowns, log))
    }

    /// The same until `go_on` fails, which is told the number of runs so far.
    pub fn run_while(
        &self,
        fmu: &Fmu,
        table: &Table,
        go_on: &dyn Fn(usize) -> Result<()>,
    ) -> Result<Fitted> {
        fmu.require_libraries()?;
        let (unknowns, log) = self.prepare(fmu, table)?;
        let (mut samples, mut signals) = (Vec::new(), Vec::new());
        for (index, Column { values, .. }) in log.measured.columns.iter().enumerate() {
            let first = samples.len();
            samples.extend(
                (index * values.len()..).zip(values.iter().copied()).filter(|it| !it.1.is_nan()),
            );
            signals.push((
                first..samples.len(),
                spread(&samples[first..].iter().map(|it| it.1).collect::<Vec<_>>()),
            ));
        }
        let (count, free) = (samples.len(), unknowns.names.len());
        ensure!(
            count > free,
            "the log has {count} measured values, which is too few for {free} free ones"
        );
        let (files, began) = (PrivateCopy::of(fmu)?, Instant::now());
        let go_on = |runs, lost| {
            let limit = self.time_limit.unwrap_or(Duration::MAX);
            let taken = began.elapsed().saturating_sub(lost);
            ensure!(
                taken <= limit,
                "the fit was stopped at its time limit of {limit:?}, after {runs} runs"
            );
            go_on(runs)
        };
        Search {
            log: &log,
            unknowns: &unknowns,
            workers: Workers::new(JOB, &(&files, self, table), self.threads, self.time_limit)?,
            go_on: &go_on,
            warnings: Vec::new(),
            samples,
            signals,
            timing: Timing::Held,
            runs: 0,
            failures: Vec::new(),
        }
        .run()
    }
}

pub fn serve(mut worker: Worker) -> Result<()> {
    let (files, fit, table): (PrivateCopy, Fit, Table) = worker.job()?;
    let fmu = files.open()?;
    let (unknowns, log) = fit.prepare(&fmu, &table)?;
    let separation = Separation::new(&fmu);
    worker.serve(|(point, timing): (Vec<f64>, Timing), on_row| {
        let run = || {
            log.simulate(unknowns.assignments(&point), timing, on_row)
                .map_err(|error| format!("{error:#}"))
        };
        separation.around(run, Result::is_err)
    })
}

fn rms(values: &[f64]) -> f64 {
    (values.iter().map(|it| it * it).sum::<f64>() / values.len() as f64).sqrt()
}

/// The standard deviation, or for a constant its size, or 1.
fn spread(values: &[f64]) -> f64 {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    let deviation = rms(&values.iter().map(|it| it - mean).collect::<Vec<_>>());
    [deviation, mean.abs()].into_iter().find(|&it| it > 1e-12 * mean.abs()).unwrap_or(1.0)
}

impl Search<'_, '_> {
    fn simulate(&mut self, points: &[Vec<f64>]) -> Result<Vec<Result<Vec<f64>>>> {
        let (mut results, timing, runs, go_on) = (Vec::new(), self.timing, self.runs, self.go_on);
        // The time limit is looked at between runs, since each run has its own.
        go_on(runs, self.workers.time_lost)?;
        let requests = points.iter().map(|point| (point, timing));
        self.workers.run(
            requests,
            &|| go_on(runs, Duration::MAX),
            |_, answer: Result<Result<Modelled, String>, String>| {
                results.push(answer.flatten().map_err(anyhow::Error::msg).map(
                    |(values, warnings)| {
                        self.warnings = warnings;
                        values
                    },
                ));
                Ok(())
            },
        )?;
        self.runs += points.len();
        self.failures
            .extend(results.iter().filter_map(|it| Some(format!("{:#}", it.as_ref().err()?))));
        Ok(results)
    }

    fn residuals_of(&self, model: &[f64]) -> Vec<f64> {
        let of_signal = |(rows, size): (Range<usize>, f64)| {
            self.samples[rows].iter().map(move |&(at, measured)| (model[at] - measured) / size)
        };
        self.signals.iter().cloned().flat_map(of_signal).collect()
    }

    fn differences(
        &mut self,
        point: &[f64],
        centre: &[f64],
        fraction: f64,
        is_central: bool,
    ) -> Result<DMatrix<f64>> {
        let (steps, ranges) = (
            self.unknowns.scales(point).map(|scale| fraction * scale).collect(),
            &self.unknowns.ranges,
        );
        Differences { point, centre, steps, ranges }.jacobian(is_central, &mut |points| {
            Ok(self
                .simulate(points)?
                .into_iter()
                .map(|it| Some(self.residuals_of(&it.ok()?)))
                .collect())
        })
    }

    fn run(mut self) -> Result<Fitted> {
        let (unknowns, spreads): (_, Vec<_>) =
            (self.unknowns, self.signals.iter().map(|it| it.1).collect());
        let first = self
            .simulate(std::slice::from_ref(&unknowns.guesses))?
            .remove(0)
            .context("the run with the first guesses failed")?;
        let mut best = Minimum {
            point: unknowns.guesses.clone(),
            residuals: self.residuals_of(&first),
            has_converged: false,
        };
        best = self.descend(best, &spreads)?;
        if let Some(start) = self.better_timing(&best)? {
            best = self.descend(start, &spreads)?;
        }
        self.report(best, &spreads)
    }

    /// Takes up another timing if that fits clearly better. One gets a search only if the parameters
    /// could make up for most of what it changes.
    fn better_timing(&mut self, best: &Minimum) -> Result<Option<Minimum>> {
        if self.log.readings.len() == 1 {
            return Ok(None);
        }
        let reachable = self.jacobian(&best.point, &best.residuals)?.qr().q();
        let promise = |residuals: &[f64]| {
            let residuals = DVector::from_row_slice(residuals);
            (&residuals - &reachable * reachable.tr_mul(&residuals)).norm_squared()
        };
        // The weights have made that variance 1.
        let (mut least, mut chosen) = (best.cost() - CLEARLY_BETTER, (Timing::Held, None));
        let (log, ranges) = (self.log, &self.unknowns.ranges);
        for &(timing, _) in &log.readings[1..] {
            self.timing = timing;
            let Some(residuals) = self.residuals(&best.point)? else { continue };
            let start = Minimum { point: best.point.clone(), residuals, has_converged: false };
            if promise(&start.residuals) < least + 0.2 * (start.cost() - best.cost()).max(0.0) {
                let found = minimize(self, start.point, start.residuals, ranges, 1e-4)?;
                if found.cost() < least {
                    (least, chosen) = (found.cost(), (timing, Some(found)));
                }
            }
        }
        self.timing = chosen.0;
        Ok(chosen.1)
    }

    /// Weighting each signal by its own scatter gives the most likely values for Gaussian noise.
    fn descend(&mut self, mut best: Minimum, spreads: &[f64]) -> Result<Minimum> {
        let ranges = &self.unknowns.ranges;
        for _ in 0..MOST_WEIGHINGS {
            best = minimize(self, best.point, best.residuals, ranges, 1e-8)?;
            let mut factors = Vec::new();
            for ((rows, size), spread) in self.signals.iter_mut().zip(spreads) {
                let factor = rms(&best.residuals[rows.clone()]).max(EXACT * spread / *size);
                best.residuals[rows.clone()].iter_mut().for_each(|residual| *residual /= factor);
                *size *= factor;
                factors.push(factor);
            }
            if factors.iter().all(|factor| (factor / factors[0] - 1.0).abs() < 0.02) {
                break;
            }
        }
        Ok(best)
    }

    fn report(
        mut self,
        Minimum { point, residuals, has_converged }: Minimum,
        spreads: &[f64],
    ) -> Result<Fitted> {
        let jacobians = [
            self.differences(&point, &residuals, 1e-3, true)?,
            self.differences(&point, &residuals, 3e-4, true)?,
        ];
        let scatter = rms(&residuals)
            * (residuals.len() as f64 / (residuals.len() - point.len()) as f64).sqrt();
        let Uncertainty { standard_errors, inseparable } =
            uncertainty(jacobians, scatter, &self.unknowns.scales(&point).collect::<Vec<_>>());
        let inseparable: Vec<Vec<_>> = inseparable
            .iter()
            .map(|it| it.iter().map(|&at| self.unknowns.names[at].clone()).collect())
            .collect();

        let (measured, values) =
            (self.log.measured.clone(), self.simulate(std::slice::from_ref(&point))?.remove(0)?);
        let mut model = measured.clone();
        model
            .columns
            .iter_mut()
            .zip(values.chunks(measured.times.len()))
            .for_each(|(column, values)| column.values = values.into());
        let mut notes =
            [self.log.notes.clone(), self.warnings.clone(), self.unknowns.at_bounds(&point)]
                .concat();
        notes.extend(self.timing.note());
        notes.extend(inseparable.iter().map(|group| match &group[..] {
            [name] => {
                format!("{name} has no effect on the matched signals, so its value means nothing")
            }
            names => format!(
                "the data can't tell these apart, so their values are one choice of many: {}",
                names.join(", ")
            ),
        }));
        let mut errors = Vec::new();
        for ((Column { name, .. }, (rows, size)), spread) in
            measured.columns.iter().zip(&self.signals).zip(spreads)
        {
            let own = &residuals[rows.clone()];
            errors.push((name.clone(), rms(own) * size));
            if own.len() > 20 && rms(own) * size > 1e-4 * spread && autocorrelation(own) > 0.5 {
                notes.push(format!("what is left of {name} is no independent noise: the model may not fit, and the standard errors are too small"));
            }
        }
        notes.extend(self.failures.first().map(|first| {
            format!(
                "{} of {} runs failed and were avoided; the first: {first}",
                self.failures.len(),
                self.runs
            )
        }));
        let (values, standard_errors) =
            (self.unknowns.named(&point), self.unknowns.named(&standard_errors));
        Ok(Fitted {
            values,
            standard_errors,
            residuals: errors,
            inseparable,
            has_converged,
            notes,
            model,
            measured,
        })
    }
}

impl Problem for Search<'_, '_> {
    fn residuals(&mut self, point: &[f64]) -> Result<Option<Vec<f64>>> {
        Ok(self.simulate(&[point.into()])?.remove(0).ok().map(|it| self.residuals_of(&it)))
    }

    fn jacobian(&mut self, point: &[f64], residuals: &[f64]) -> Result<DMatrix<f64>> {
        self.differences(point, residuals, 1e-4, false)
    }
}
