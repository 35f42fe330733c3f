//! A log as inputs and measurements, and the run that goes with it.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use model_description::Causality;

use super::timing::{Timing, has_feedthrough};
use crate::files::series::{Column, Series};
use crate::files::table::Table;
use crate::importer::Given;
use crate::importer::catalog::Catalog;
use crate::importer::fmu::Fmu;
use crate::importer::instance::Instance;
use crate::studies::schedule::{Schedule, Source, find_signals, is_measured};
use crate::studies::simulate::{Extras, Simulation};

pub struct Log<'f> {
    fmu: &'f Fmu,
    /// It records the measured signals, and prints nothing.
    simulation: Simulation,
    pub schedule: Option<Arc<Schedule<'f>>>,
    /// With NaN in its gaps.
    pub measured: Series,
    pub notes: Vec<String>,
    /// The ways to read its inputs, beside holding them.
    pub timings: Vec<Timing>,
    /// If outputs follow inputs at once, the length of a last, tiny step with each row's own inputs.
    /// The standard allows no get straight after a set.
    catching_up: Option<f64>,
    /// Where steps end, after the start time.
    stops: Vec<f64>,
    /// For each row, the stop at or after it, and how far back towards the one before it lies.
    places: Vec<(usize, f64)>,
}

impl<'f> Log<'f> {
    pub fn new(table: &Table, catalog: &Catalog<'f>, given: &Simulation) -> Result<Self> {
        let mut schedule = Schedule::of_log(table, catalog)?;
        let all = &schedule.times;
        let (start, stop) =
            (given.start_time.unwrap_or(all[0]), given.stop_time.unwrap_or(all[all.len() - 1]));
        let rows = all.partition_point(|&it| it < start)..all.partition_point(|&it| it <= stop);
        ensure!(rows.start < rows.end, "the log has no row from t = {start} to {stop}");
        let (measured, ignored) =
            measurements(table, &schedule, rows, catalog, &given.output_variables)?;

        let mut gaps: Vec<_> =
            measured.times.windows(2).map(|it| it[1] - it[0]).filter(|&it| it > 0.0).collect();
        gaps.sort_by(f64::total_cmp);
        let mut simulation = Simulation {
            // The rows before those that count still lead up to them.
            start_time: Some(if given.initial_state.is_some() { start } else { start.min(all[0]) }),
            stop_time: measured.times.last().copied(),
            output_variables: measured.columns.iter().map(|it| it.name.clone()).collect(),
            ..given.clone()
        };
        simulation.logging.messages = simulation.logging.debug;
        let fmu = catalog.fmu;
        // The members of a system exchange their values only between steps.
        if simulation.grid(fmu, None)?.variable_step && given.output_interval.is_none() {
            let declared = fmu
                .assembly
                .as_ref()
                .and(fmu.description().default_experiment)
                .and_then(|it| it.step_size);
            simulation.output_interval =
                gaps.get(gaps.len() / 2).map(|&usual| declared.map_or(usual, |it| it.min(usual)));
        }
        let stops = stops(&mut simulation, fmu, &all[..all.partition_point(|&it| it <= stop)])?;
        let grid = simulation.grid(fmu, None)?;
        let slack = grid.slack();
        let place = |&time: &f64| {
            let next = stops.partition_point(|&it| it < time - slack);
            (
                next,
                if stops[next] - time <= slack {
                    0.0
                } else {
                    (stops[next] - time) / (stops[next] - stops[next - 1])
                },
            )
        };
        let places = measured.times.iter().map(place).collect();

        schedule.ignored.clear();
        let schedule = Some(schedule).filter(|it| !it.sources.is_empty()).map(Arc::new);
        let mut notes = simulation.notes(catalog, schedule.as_deref(), &grid);
        notes.extend(
            (!ignored.is_empty())
                .then(|| format!("these columns of the log are not used: {}", ignored.join(", "))),
        );
        // In Model Exchange the inputs follow their ramps, as in any run.
        let is_sampled = schedule.is_some() && !fmu.is_exchanged();
        let catching_up = (is_sampled && grid.variable_step && has_feedthrough(&measured, catalog))
            .then_some(10.0 * slack);
        let timings = Timing::others(catching_up.is_some()).filter(|_| is_sampled).collect();
        Ok(Self { fmu, simulation, schedule, measured, notes, timings, catching_up, stops, places })
    }

    /// The model's values in every row, signal by signal.
    pub fn simulate(
        &self,
        values: Vec<(&str, Given)>,
        timing: Timing,
        copies: &[PathBuf],
    ) -> Result<Vec<f64>> {
        let instance = Instance::requested(self.fmu, self.simulation.request(self.fmu), copies)?;
        let extras = Extras { values, prepared: Some(&self.schedule), overtime: Some(0.0) };
        let mut run = self.simulation.start_on(instance, extras)?;
        let mut recorded: Vec<_> = run.outputs().numbers().collect();
        for &stop in &self.stops[1..] {
            run.input_lead = timing.lead();
            if let Some(tiny) =
                self.catching_up.filter(|&it| timing.catches_up() && run.time() < stop - 2.0 * it)
            {
                run.move_to(stop - tiny)?;
                run.input_lead = 2.0;
            }
            run.move_to(stop).and_then(|()| run.read_row())?;
            ensure!(run.time() == stop, "the FMU ended the run at t = {}", run.time());
            recorded.extend(run.outputs().numbers());
        }
        run.instance.terminate()?;
        let width = self.measured.columns.len();
        if let Some(at) = recorded.iter().position(|it| !it.is_finite()) {
            anyhow::bail!(
                "{} is {} at t = {}",
                self.measured.columns[at % width].name,
                recorded[at],
                self.stops[at / width]
            );
        }
        let value = |signal: usize, &(stop, back): &(usize, f64)| {
            let [late, early] =
                [stop, stop.saturating_sub(1)].map(|it| recorded[it * width + signal]);
            late + back * (early - late)
        };
        Ok((0..width)
            .flat_map(|signal| self.places.iter().map(move |place| value(signal, place)))
            .collect())
    }
}

/// The start time, and where each step ends: at every row, and within gaps at about the interval.
/// An FMU with a fixed step runs on past the last row, and is interpolated.
fn stops(simulation: &mut Simulation, fmu: &Fmu, rows: &[f64]) -> Result<Vec<f64>> {
    let mut grid = simulation.grid(fmu, None)?;
    if !grid.variable_step {
        grid.steps += u64::from(grid.time_of(grid.steps) < grid.stop - grid.slack());
        (simulation.output_interval, simulation.stop_time) =
            (Some(grid.interval), Some(grid.time_of(grid.steps)));
        return Ok((0..=grid.steps).map(|row| grid.time_of(row)).collect());
    }
    let (mut stops, mut last) = (vec![grid.start], grid.start);
    for &time in rows {
        if time - last > grid.slack() {
            let pieces = ((time - last) / grid.interval).round().max(1.0);
            stops.extend(
                (1..pieces as u64)
                    .map(|piece| last + (time - last) * piece as f64 / pieces)
                    .chain([time]),
            );
            last = time;
        }
    }
    Ok(stops)
}

/// The columns of floats that the FMU calculates, and the names of those that are left over.
fn measurements(
    table: &Table,
    schedule: &Schedule,
    rows: std::ops::Range<usize>,
    catalog: &Catalog,
    wanted: &[String],
) -> Result<(Series, Vec<String>)> {
    let (description, wanted) =
        (catalog.fmu.description(), catalog.select_where(wanted, |_| true)?.element_names());
    let (mut series, mut ignored) =
        (Series { times: schedule.times[rows.clone()].into(), columns: Vec::new() }, Vec::new());
    for (index, header) in
        table.names().enumerate().filter(|it| schedule.ignored.iter().any(|name| name == it.1))
    {
        let (name, signals, unit) = find_signals(header, catalog);
        let is_usable = signals.iter().all(|it| {
            is_measured(it.variable)
                && it.variable.variable_type.is_float()
                && it.variable.causality != Causality::Independent
        });
        let mut columns =
            Series::for_selection(&catalog.selection(signals.clone()), catalog.fmu).columns;
        let is_wanted = |it: &Column| wanted.is_empty() || wanted.contains(&it.name);
        if is_usable && columns.iter().any(is_wanted) {
            let source = Source::new(index, name, signals, unit, description)
                .map_err(|problem| table.about_column(index, problem))?;
            let mut cell = Vec::new();
            for row in rows.clone() {
                cell.clear();
                if !table.is_gap(row, index) {
                    source.read(table, row, description, &mut cell)?;
                }
                let numbers =
                    cell.iter().filter_map(|it| it.number()).chain(std::iter::repeat(f64::NAN));
                columns
                    .iter_mut()
                    .zip(numbers)
                    .for_each(|(column, number)| column.values.push(number));
                ensure!(
                    cell.iter().all(|it| it.number().is_some_and(f64::is_finite)),
                    table.about_cell(row, index, anyhow::anyhow!("the value is infinite"))
                );
            }
        }
        columns.retain(|it| is_wanted(it) && it.values.iter().any(|value| !value.is_nan()));
        ensure!(
            columns.iter().all(|new| series.columns.iter().all(|it| it.name != new.name)),
            table.about_column(index, anyhow::anyhow!("an earlier column has this signal"))
        );
        ignored.extend(columns.is_empty().then(|| header.to_owned()));
        series.columns.extend(columns);
    }
    wanted
        .iter()
        .try_for_each(|name| series.values(name).map(drop))
        .context("the log lacks a signal")?;
    ensure!(
        !series.columns.is_empty(),
        "no column of the log is a float that the FMU calculates, so there is nothing to match"
    );
    Ok((series, ignored))
}
