//! A log as inputs and measurements, and the run that goes with it.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use model_description::Causality;

use super::timing::{Timing, has_feedthrough};
use crate::files::series::{Column, Series};
use crate::files::table::Table;
use crate::importer::assignment::Given;
use crate::importer::catalog::Catalog;
use crate::importer::fmu::Fmu;
use crate::importer::instance::Instance;
use crate::studies::columns::{Source, is_measured};
use crate::studies::grid::Grid;
use crate::studies::schedule::Schedule;
use crate::studies::simulate::{Extras, Simulation};

pub struct Log<'f> {
    fmu: &'f Fmu,
    /// It records the measured signals, and prints nothing.
    simulation: Simulation,
    /// The ways to read its inputs, beginning with the usual one. A log without inputs has only that.
    pub readings: Vec<(Timing, Option<Arc<Schedule<'f>>>)>,
    /// With NaN in its gaps.
    pub measured: Series,
    pub notes: Vec<String>,
    longest_step: f64,
    /// The start time, and where the outputs are read.
    stops: Vec<f64>,
    /// For each row, the stop at or after it, and how far back towards the one before it lies.
    places: Vec<(usize, f64)>,
}

/// The model's values in every row, signal by signal, and the warnings of its run.
pub type Modelled = (Vec<f64>, Vec<String>);

impl<'f> Log<'f> {
    pub fn new(table: &Table, catalog: &Catalog<'f>, given: &Simulation) -> Result<Self> {
        let (fmu, mut schedule) = (catalog.fmu, Schedule::of_log(table, catalog)?);
        let all = &schedule.times;
        let (start, stop) =
            (given.start_time.unwrap_or(all[0]), given.stop_time.unwrap_or(all[all.len() - 1]));
        let rows = all.partition_point(|&it| it < start)..all.partition_point(|&it| it <= stop);
        ensure!(rows.start < rows.end, "the log has no row from t = {start} to {stop}");
        let (measured, ignored) =
            measurements(table, &schedule, rows, catalog, &given.output_variables)?;

        // The rows before those that count still lead up to them.
        let first = if given.initial_state.is_some() { start } else { start.min(all[0]) };
        let last = measured.times[measured.times.len() - 1];
        let mut simulation = Simulation {
            start_time: Some(first),
            stop_time: Some(last),
            output_interval: given.output_interval.or(Some(last - first).filter(|&it| it > 0.0)),
            output_variables: measured.columns.iter().map(|it| it.name.clone()).collect(),
            ..given.clone()
        };
        simulation.logging.messages = simulation.logging.debug;
        let step = simulation.grid(fmu, None)?.step;
        (simulation.output_interval, simulation.step_size) = (
            step.or(simulation.output_interval),
            given.step_size.or(step.filter(|_| fmu.assembly.is_none())),
        );
        let (stops, places) = stops(&simulation.grid(fmu, None)?, &measured.times);
        simulation.stop_time = stops.last().copied();
        let grid = simulation.grid(fmu, None)?;

        let shortest_gap = all
            .windows(2)
            .map(|it| it[1] - it[0])
            .filter(|&it| it > 0.0)
            .fold(last - first, f64::min);
        let moment = (1e-6 * shortest_gap).max(1e3 * grid.rounding(last));
        let moment =
            if step.is_none() && has_feedthrough(&measured, catalog) { moment } else { 0.0 };
        schedule.ignored.clear();
        let has_inputs = !schedule.tracks.is_empty();
        let timings =
            [Timing::Held].into_iter().chain(Timing::others(moment > 0.0).filter(|_| has_inputs));
        let readings: Vec<_> = timings
            .map(|it| (it, has_inputs.then(|| Arc::new(schedule.read_as(it.reading(moment))))))
            .collect();
        let mut notes = simulation.notes(catalog, readings[0].1.as_deref(), &grid);
        notes.extend(
            (!ignored.is_empty())
                .then(|| format!("these columns of the log are not used: {}", ignored.join(", "))),
        );
        let longest_step =
            given.output_interval.filter(|_| step.is_none()).unwrap_or(f64::INFINITY);
        Ok(Self { fmu, simulation, readings, measured, notes, longest_step, stops, places })
    }

    /// `on_row` is called whenever the run has moved on.
    pub fn simulate(
        &self,
        values: Vec<(&str, Given)>,
        timing: Timing,
        on_row: &mut dyn FnMut(),
    ) -> Result<Modelled> {
        let instance = Instance::requested(self.fmu, self.simulation.request(self.fmu))?;
        let prepared = self.readings.iter().find(|it| it.0 == timing).map(|it| &it.1);
        let mut run =
            self.simulation.start_on(instance, Extras { values, prepared, overtime: Some(0.0) })?;
        let mut recorded: Vec<_> = run.outputs().numbers().collect();
        for &stop in &self.stops[1..] {
            while run.time() < stop {
                let pieces = ((stop - run.time()) / self.longest_step - 1e-6).ceil();
                run.move_to(if pieces > 1.0 {
                    run.time() + (stop - run.time()) / pieces
                } else {
                    stop
                })?;
                ensure!(
                    run.time() == stop || !run.instance.progress().has_ended,
                    "the FMU ended the run at t = {}",
                    run.time()
                );
                on_row();
            }
            run.read_row()?;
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
        let values =
            (0..width).flat_map(|signal| self.places.iter().map(move |place| value(signal, place)));
        Ok((values.collect(), run.instance.warnings()))
    }
}

/// The stops of a run, and each row's place among them. With fixed steps, a row between two is interpolated.
fn stops(grid: &Grid, rows: &[f64]) -> (Vec<f64>, Vec<(usize, f64)>) {
    let (mut stops, mut places) = (vec![grid.start], Vec::new());
    for &time in rows {
        let slack = if grid.step.is_some() { grid.slack() } else { grid.rounding(time) };
        let [before, after] = match grid.step_around(time) {
            Some([before, _]) if time - before <= slack => [before; 2],
            around => around.unwrap_or([time; 2]),
        };
        for stop in [before, after] {
            if stop > stops[stops.len() - 1] + slack {
                stops.push(stop);
            }
        }
        places.push((
            stops.len() - 1,
            if before < after { (after - time) / (after - before) } else { 0.0 },
        ));
    }
    (stops, places)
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
        let source = Source::named(index, header, catalog);
        let is_usable = source.signals.iter().all(|it| {
            is_measured(it.variable)
                && it.variable.variable_type.is_float()
                && it.variable.causality != Causality::Independent
        });
        let mut columns =
            Series::for_selection(&catalog.selection(source.signals.clone()), catalog.fmu).columns;
        let is_wanted = |it: &Column| wanted.is_empty() || wanted.contains(&it.name);
        if is_usable && columns.iter().any(is_wanted) {
            let source = source.prepared(table, description)?;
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
