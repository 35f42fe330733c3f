//! Finds start values at which outputs and derivatives have the values that are asked for.

use anyhow::{Context, Result, ensure};
use model_description::Variable;
use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};

use super::differences::Differences;
use super::least_squares::{Minimum, Problem, minimize};
use super::restart::Restart;
use super::simulate::{Extras, Simulation};
use super::unknowns::{Unknowns, has_few_digits, nominal_of};
use super::variables::states_and_rates;
use crate::importer::assignment::Given;
use crate::importer::catalog::Catalog;
use crate::importer::engine::Experiment;
use crate::importer::fmu::Fmu;
use crate::importer::instance::Instance;
use crate::importer::link::Request;
use crate::importer::reporter::Logging;
use crate::importer::selection::{Selection, Signal};

/// How far values are moved, in their own sizes, when the search is stuck where they have no effect.
const NUDGES: [f64; 9] = [0.01, -0.01, 0.5, -0.5, 10.0, -10.0, 100.0, -100.0, 1e4];

/// How many times its size a value may become in one descent, unless it was guessed to be 0.
const MOST_GROWTH: f64 = 1e4;

/// What to search for.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Trim {
    /// Its start values are also the first guesses. With a stop time, the targets are for that time.
    pub simulation: Simulation,
    /// Names or patterns of the variables that may change.
    pub free: Vec<String>,
    /// Names, each with a value as text.
    pub targets: Vec<(String, String)>,
    /// Also frees each state that can be set, and aims each derivative that has no target at 0.
    pub steady: bool,
}

/// The best point that was found.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Trimmed {
    /// The value of each free element.
    pub values: Vec<(String, f64)>,
    /// Each target's value there, less the one that was asked for.
    pub residuals: Vec<(String, f64)>,
    /// If the point is no solution, a sentence that names the worst target.
    pub failure: Option<String>,
    /// What else the user should know.
    pub notes: Vec<String>,
}

struct Equations<'a, 'f> {
    fmu: &'f Fmu,
    /// It prints nothing, since most of its runs are only tries.
    simulation: Simulation,
    unknowns: &'a Unknowns<'f>,
    /// With the values that are asked for.
    targets: Selection<'f>,
    /// Residuals are divided by these.
    sizes: Vec<f64>,
    uses_derivatives: bool,
}

impl Trim {
    /// An error means that the search could not begin.
    pub fn run(&self, fmu: &Fmu) -> Result<Trimmed> {
        let mut catalog = Catalog::new(fmu)?;
        catalog.resize(&self.simulation.assignments())?;
        if self.steady {
            return self.run_steady(&catalog);
        }
        let is_at_start = self.simulation.stop_time.is_none();
        ensure!(
            !is_at_start || self.simulation.initial_state.is_none(),
            "from a saved state, targets need a stop time"
        );
        let (unknowns, targets) = (
            Unknowns::new(&self.free, &catalog, &self.simulation)?,
            self.select_targets(&catalog)?,
        );
        let schedule = self.simulation.schedule(&catalog)?;
        if let Some(name) =
            schedule.iter().flat_map(|it| it.element_names()).find(|it| unknowns.names.contains(it))
        {
            anyhow::bail!("{name} is free, but is also in the input file");
        }
        let interface = fmu.interface()?;
        let has_derivatives =
            interface.provides_directional_derivatives || interface.provides_adjoint_derivatives;
        let mut equations = Equations {
            fmu,
            simulation: Simulation {
                logging: Logging { messages: false, ..self.simulation.logging },
                ..self.simulation.clone()
            },
            unknowns: &unknowns,
            sizes: targets
                .places()
                .iter()
                .zip(targets.numbers())
                .map(|(it, wanted)| nominal_of(it.0).max(wanted.abs()))
                .collect(),
            targets,
            uses_derivatives: has_derivatives && is_at_start && schedule.is_none(),
        };
        let best = equations.search()?;
        // This run prints the FMU's warnings about the result.
        equations.simulation.logging = self.simulation.logging;
        equations.evaluate(&best.point)?;
        equations.simulation.logging.messages = false;
        equations.report(&best)
    }

    fn run_steady(&self, catalog: &Catalog) -> Result<Trimmed> {
        let (states, rates) = states_and_rates(catalog.fmu)?;
        ensure!(!states.is_empty(), "the FMU declares no states; Model Exchange may show them");
        let [states, rates] = [states, rates].map(|it| catalog.select_variables(it));
        let restart = Restart::new(catalog.fmu, &self.simulation, self.simulation.start_time);
        let (mut trim, mut fixed) = (Self { steady: false, ..self.clone() }, Vec::new());
        for (setter, state) in
            restart.setters(&states, catalog)?.into_iter().zip(states.element_names())
        {
            match setter {
                Some(setter) => trim.free.push(setter),
                None => fixed.push(state),
            }
        }
        ensure!(!trim.free.is_empty(), "no start value sets a state, such as {}", fixed[0]);
        let aimed = if self.targets.is_empty() {
            Vec::new()
        } else {
            self.select_targets(catalog)?.element_names()
        };
        let others = rates.element_names().into_iter().filter(|it| !aimed.contains(it));
        trim.targets.extend(others.map(|rate| (rate, "0".into())));
        let mut trimmed = trim.run(catalog.fmu)?;
        if let (Some(failure), Some(state)) = (&mut trimmed.failure, fixed.first()) {
            *failure +=
                &format!("; no start value sets {} of the states, such as {state}", fixed.len());
        }
        Ok(trimmed)
    }

    fn select_targets<'f>(&self, catalog: &Catalog<'f>) -> Result<Selection<'f>> {
        let (mut signals, mut wanted) = (Vec::<Signal>::new(), Vec::new());
        for (name, text) in &self.targets {
            let name = if catalog.find(name).is_empty() {
                rate_named(name, catalog.fmu).unwrap_or(name)
            } else {
                name
            };
            let selection = catalog
                .assigned(name, Given::Text(text))
                .with_context(|| format!("can't aim at {name}"))?;
            let is_float = selection.wholes.iter().all(|it| it.0.variable_type.is_float());
            ensure!(
                is_float && selection.numbers().all(f64::is_finite),
                "the target {name} must be a float, with a finite value"
            );
            signals.extend(catalog.find(name));
            wanted.extend(selection.cells().flatten().cloned());
        }
        ensure!(!signals.is_empty(), "there is no target");
        let mut targets = catalog.selection(signals);
        let mut seen = std::collections::HashSet::new();
        for ((variable, place), value) in targets.places().into_iter().zip(wanted) {
            ensure!(seen.insert(place), "{} is a target twice", variable.name);
            targets.values[place] = value;
        }
        Ok(targets)
    }
}

/// The FMU's own name for `der(x)`.
fn rate_named<'f>(name: &str, fmu: &'f Fmu) -> Option<&'f String> {
    let (state, (states, rates)) =
        (fmu.variable(name.strip_prefix("der(")?.strip_suffix(')')?)?, states_and_rates(fmu).ok()?);
    Some(&rates[states.iter().position(|it| it.name == state.name)?].name)
}

impl<'f> Equations<'_, 'f> {
    /// Each try is a new instance, so the result is just what a run with these start values sees.
    fn evaluate(&self, point: &[f64]) -> Result<Vec<f64>> {
        let instance = Instance::requested(self.fmu, self.simulation.request(self.fmu))?;
        let extras = Extras {
            values: self.unknowns.assignments(point),
            overtime: Some(0.0),
            ..Extras::default()
        };
        let (mut run, mut found) =
            (self.simulation.start_on(instance, extras)?, self.targets.clone());
        while self.simulation.stop_time.is_some() && run.advance()? {}
        ensure!(
            self.simulation.stop_time.is_none() || run.steps_done() == run.steps(),
            "the FMU ended the run at t = {}",
            run.time()
        );
        run.instance.read(&mut found)?;
        // A system then tells of its coupling error.
        run.instance.terminate()?;
        ensure!(found.numbers().all(f64::is_finite), "a target is NaN or infinite");
        Ok(found
            .numbers()
            .zip(self.targets.numbers())
            .zip(&self.sizes)
            .map(|((found, wanted), size)| (found - wanted) / size)
            .collect())
    }

    /// In Initialization Mode, where start values are among the knowns.
    fn derivatives(&self, point: &[f64]) -> Result<DMatrix<f64>> {
        let mut instance = Instance::requested(self.fmu, Request::default())?;
        let assignments =
            [self.simulation.assignments(), self.unknowns.assignments(point)].concat();
        instance.assign(&assignments)?;
        let start_time = self.simulation.grid(self.fmu, None)?.start;
        instance.enter_initialization(Experiment {
            start_time,
            tolerance: self.simulation.tolerance,
            ..Experiment::default()
        })?;
        let [(rows, unknowns), (columns, knowns)] =
            [&self.targets, &self.unknowns.selection].map(|it| {
                (
                    it.places().iter().map(|it| it.1).collect::<Vec<_>>(),
                    it.wholes.iter().map(|it| it.0).collect::<Vec<&Variable>>(),
                )
            });
        let whole = instance.jacobian(&unknowns, &knowns)?;
        ensure!(whole.iter().all(|it| it.is_finite()), "a derivative is not finite");
        Ok(DMatrix::from_fn(rows.len(), columns.len(), |row, column| {
            whole[(rows[row], columns[column])] / self.sizes[row]
        }))
    }

    fn has_few_digits(&self) -> bool {
        has_few_digits(&self.targets) || has_few_digits(&self.unknowns.selection)
    }

    /// Each residual over what it may be: the effect of a change in the free values' last digits.
    fn misses(&mut self, at: &Minimum) -> Result<Vec<f64>> {
        let (jacobian, mut misses) = (self.jacobian(&at.point, &at.residuals)?, Vec::new());
        let is_rough = self.has_few_digits() || self.simulation.stop_time.is_some();
        for (row, wanted) in self.targets.numbers().enumerate() {
            let terms = jacobian
                .row(row)
                .iter()
                .zip(self.unknowns.scales(&at.point))
                .map(|(slope, scale)| slope.abs() * scale)
                .sum::<f64>();
            let rounding =
                if self.has_few_digits() { 2e-7 } else { 1e-14 } * wanted.abs() / self.sizes[row];
            let allowed = if is_rough { 1e-6 } else { 1e-9 } * terms + rounding;
            misses.push(
                at.residuals[row].abs() / if terms > 0.0 { allowed } else { allowed.max(1e-14) },
            );
        }
        Ok(misses)
    }

    fn is_solved(&mut self, at: &Minimum) -> Result<bool> {
        Ok(self.misses(at)?.iter().all(|&miss| miss <= 1.0))
    }

    fn descend(&mut self, point: Vec<f64>) -> Result<Minimum> {
        let (residuals, unknowns) = (self.evaluate(&point)?, self.unknowns);
        // A value that runs off for ever less gain can make each run endless.
        let fence = |at: usize| {
            let farthest = if unknowns.guesses[at] == 0.0 {
                f64::INFINITY
            } else {
                MOST_GROWTH * point[at].abs().max(unknowns.sizes[at])
            };
            [unknowns.ranges[at][0].max(-farthest), unknowns.ranges[at][1].min(farthest)]
        };
        let ranges: Vec<_> = (0..point.len()).map(fence).collect();
        minimize(self, point, residuals, &ranges, 1e-13)
    }

    fn search(&mut self) -> Result<Minimum> {
        let unknowns = self.unknowns;
        let mut best = self.descend(unknowns.guesses.clone());
        // Some FMUs give 0 for the derivatives that they don't know, so differences get a turn too.
        for uses_derivatives in [true, false].into_iter().skip(usize::from(!self.uses_derivatives))
        {
            self.uses_derivatives = uses_derivatives;
            for (moves_all, nudge) in [(false, 0.0); 3]
                .into_iter()
                .chain([false, true].into_iter().flat_map(|all| NUDGES.map(|it| (all, it))))
            {
                let mut point =
                    best.as_ref().map_or(unknowns.guesses.clone(), |it| it.point.clone());
                let mut is_idle = vec![true; point.len()];
                if let Ok(found) = &best {
                    if self.is_solved(found)? {
                        return best;
                    }
                    let jacobian = self.jacobian(&found.point, &found.residuals)?;
                    is_idle = jacobian
                        .column_iter()
                        .map(|column| {
                            moves_all || column.amax() < 1e-9 * jacobian.amax().max(1e-300)
                        })
                        .collect();
                }
                for (at, [low, high]) in
                    unknowns.ranges.iter().enumerate().filter(|it| is_idle[it.0])
                {
                    point[at] =
                        (unknowns.guesses[at] + nudge * unknowns.sizes[at]).max(*low).min(*high);
                }
                let is_better = |found: &Minimum| {
                    best.as_ref().map_or(true, |best| found.cost() < best.cost() * (1.0 - 1e-9))
                };
                if let Some(found) = (is_idle.contains(&true) || nudge == 0.0)
                    .then(|| self.descend(point).ok())
                    .flatten()
                    .filter(is_better)
                {
                    best = Ok(found);
                }
            }
        }
        best
    }

    fn report(&mut self, best: &Minimum) -> Result<Trimmed> {
        let misses = self.misses(best)?;
        let errors =
            best.residuals.iter().zip(&self.sizes).map(|(residual, size)| residual * size + 0.0);
        let residuals: Vec<_> = self.targets.element_names().into_iter().zip(errors).collect();
        let worst = (0..misses.len())
            .filter(|&at| misses[at] > 1.0)
            .max_by(|&a, &b| best.residuals[a].abs().total_cmp(&best.residuals[b].abs()));
        let limits = self
            .unknowns
            .at_bounds(&best.point)
            .into_iter()
            .map(|it| format!("; {it}"))
            .collect::<String>();
        let failure = worst.map(|at| {
            format!(
                "found no solution: the worst target, {}, is off by {:.3e}{limits}",
                residuals[at].0, residuals[at].1
            )
        });

        let mut jacobian = self.jacobian(&best.point, &best.residuals)?;
        jacobian.column_iter_mut().for_each(|mut column| _ = column.try_normalize_mut(0.0));
        jacobian.row_iter_mut().for_each(|mut row| _ = row.try_normalize_mut(0.0));
        let (fixed, free) = (jacobian.rank(1e-7), best.point.len());
        let note = format!(
            "the targets fix only {fixed} of the {free} free values, so this may be one solution of many"
        );
        let notes = Vec::from_iter((fixed < free && failure.is_none()).then_some(note));
        Ok(Trimmed { values: self.unknowns.named(&best.point), residuals, failure, notes })
    }
}

impl Problem for Equations<'_, '_> {
    fn residuals(&mut self, point: &[f64]) -> Result<Option<Vec<f64>>> {
        Ok(self.evaluate(point).ok())
    }

    fn jacobian(&mut self, point: &[f64], centre: &[f64]) -> Result<DMatrix<f64>> {
        if let Some(jacobian) =
            self.uses_derivatives.then(|| self.derivatives(point).ok()).flatten()
        {
            return Ok(jacobian);
        }
        self.uses_derivatives = false;
        let fraction =
            if self.has_few_digits() || self.simulation.stop_time.is_some() { 1e-3 } else { 1e-5 };
        let steps = self.unknowns.scales(point).map(|scale| fraction * scale).collect();
        let differences = Differences { point, centre, steps, ranges: &self.unknowns.ranges };
        differences.jacobian(true, &mut |points| {
            Ok(points.iter().map(|it| self.evaluate(it).ok()).collect())
        })
    }
}
