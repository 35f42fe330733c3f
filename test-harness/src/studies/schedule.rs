//! An input table, matched with an FMU's variables and read. Many runs can share one.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, anyhow, bail, ensure};
use model_description::{Variability, Variable};

use super::columns::{Source, headers, is_drivable, is_measured, refuse_misspelt};
use crate::files::table::Table;
use crate::files::value::Value;
use crate::importer::catalog::{Catalog, unknown_name};
use crate::importer::selection::Signal;

#[derive(Clone)]
pub struct Schedule<'f> {
    pub times: Vec<f64>,
    pub signals: Vec<Signal<'f>>,
    /// One for each element of the signals.
    pub tracks: Vec<Track<'f>>,
    /// When a value changes course, and whether one jumps then.
    pub corners: Vec<(f64, bool)>,
    /// The names of the columns that drive nothing.
    pub ignored: Vec<String>,
    /// The sizes of arrays that it holds for.
    pub sizes: HashMap<u32, usize>,
}

/// One value over the rows.
#[derive(Clone)]
pub struct Track<'f> {
    pub variable: &'f Variable,
    /// Those of a float, with NaN in the gaps of a log.
    pub numbers: Vec<f64>,
    /// Those of any other type.
    others: Vec<Value>,
    /// Whether it moves in straight lines between rows, and does not hold.
    pub ramps: bool,
    /// From its least to its greatest number.
    pub range: f64,
}

impl Track<'_> {
    pub fn value(&self, row: usize) -> Result<Value> {
        self.others
            .get(row)
            .cloned()
            .map_or_else(|| Value::from_number(self.numbers[row], self.variable.variable_type), Ok)
    }

    fn changes_after(&self, row: usize) -> bool {
        self.numbers.get(row) != self.numbers.get(row + 1)
            || self.others.get(row) != self.others.get(row + 1)
    }

    /// A gap in a ramp is bridged, and otherwise the last value holds.
    fn fill_gaps(&mut self, times: &[f64]) {
        let mut filled = (0..self.numbers.len())
            .filter(|&row| !self.numbers[row].is_nan())
            .collect::<Vec<_>>()
            .into_iter()
            .peekable();
        let Some(&(mut before)) = filled.peek() else { return };
        for row in 0..self.numbers.len() {
            before = filled.next_if_eq(&row).unwrap_or(before);
            let after =
                filled.peek().copied().filter(|&it| self.ramps && times[it] > times[before]);
            let slope = after.map_or(0.0, |it| {
                (self.numbers[it] - self.numbers[before]) / (times[it] - times[before])
            });
            if self.numbers[row].is_nan() {
                self.numbers[row] = self.numbers[before] + slope * (times[row] - times[before]);
            }
        }
    }
}

/// How a log's inputs relate to the times of its rows.
#[derive(Clone, Copy)]
pub struct Reading {
    pub ramps: bool,
    /// Whether each value is the one since the row before.
    pub is_a_row_late: bool,
    /// What is added to every time.
    pub delay: f64,
}

impl<'f> Schedule<'f> {
    pub fn new(table: &Table, catalog: &Catalog<'f>) -> Result<Self> {
        Ok(Self::read(table, catalog, false)?.with_corners())
    }

    /// A log may have gaps, and need not have any input. [`Self::read_as`] makes it one to run by.
    pub fn of_log(table: &Table, catalog: &Catalog<'f>) -> Result<Self> {
        Self::read(table, catalog, true)
    }

    fn read(table: &Table, catalog: &Catalog<'f>, is_log: bool) -> Result<Self> {
        let (time_column, times) = table.times()?;
        let (sources, ignored) = match_columns(table, catalog, time_column, is_log)?;
        let mut tracks = Vec::new();
        for source in &sources {
            tracks.extend(read_tracks(table, source, catalog, is_log)?);
        }
        let signals = sources.into_iter().flat_map(|it| it.signals).collect();
        Ok(Self {
            times,
            signals,
            tracks,
            corners: Vec::new(),
            ignored: headers(table, &ignored),
            sizes: catalog.sizes.clone(),
        })
    }

    pub fn read_as(&self, Reading { ramps, is_a_row_late, delay }: Reading) -> Self {
        let mut schedule = self.clone();
        for track in &mut schedule.tracks {
            track.ramps &= ramps;
            track.fill_gaps(&self.times);
        }
        if is_a_row_late {
            schedule.times.insert(0, self.times[0] - 1.0);
            schedule.times.pop();
        }
        schedule.times.iter_mut().for_each(|time| *time += delay);
        schedule.with_corners()
    }

    fn with_corners(mut self) -> Self {
        let mut add =
            |time: f64, is_jump: bool| match self.corners.last_mut().filter(|it| it.0 == time) {
                Some((_, jumps)) => *jumps |= is_jump,
                None => self.corners.push((time, is_jump)),
            };
        for (row, pair) in self.times.windows(2).enumerate() {
            let changing = || self.tracks.iter().filter(|it| it.changes_after(row));
            let (ramps, jumps) = (
                changing().any(|it| it.ramps && pair[0] < pair[1]),
                changing().any(|it| !it.ramps || pair[0] == pair[1]),
            );
            if ramps {
                add(pair[0], false);
            }
            if ramps || jumps {
                add(pair[1], jumps);
            }
        }
        self
    }

    /// The name of every element that it drives.
    pub fn element_names(&self) -> impl Iterator<Item = String> {
        self.signals.iter().flat_map(|signal| signal.elements.clone())
    }
}

/// The columns that drive variables, and the others.
fn match_columns<'f>(
    table: &Table,
    catalog: &Catalog<'f>,
    time_column: usize,
    is_log: bool,
) -> Result<(Vec<Source<'f>>, Vec<Source<'f>>)> {
    let (description, mut driven) = (catalog.fmu.description(), HashSet::new());
    let (mut sources, mut ignored) = (Vec::new(), Vec::new());
    for (column, header) in table.names().enumerate().filter(|it| it.0 != time_column) {
        let source = Source::named(column, header, catalog);
        if source.signals.iter().all(|it| is_measured(it.variable)) {
            ignored.push(source);
            continue;
        }
        check_drivable(&source.signals, &mut driven)
            .map_err(|problem| table.about_column(column, problem))?;
        sources.push(source.prepared(table, description)?);
    }
    let variables = description.model_variables.iter();
    let unused: Vec<_> =
        variables.clone().filter(|it| is_drivable(it) && !driven.contains(&it.name)).collect();
    refuse_misspelt(table, &ignored, &unused)?;
    if let Some(first) = ignored.first().filter(|_| sources.is_empty() && !is_log) {
        bail!(match ignored.iter().find(|it| it.signals.is_empty()) {
            Some(unknown) =>
                table.about_column(unknown.column, unknown_name(&unknown.name, variables)),
            None => table.about_column(
                first.column,
                anyhow!("this is no input or tunable parameter, nor is any other column")
            ),
        });
    }
    Ok((sources, ignored))
}

fn read_tracks<'f>(
    table: &Table,
    source: &Source<'f>,
    catalog: &Catalog,
    has_gaps: bool,
) -> Result<Vec<Track<'f>>> {
    let track = |&variable: &&'f Variable| {
        let ramps =
            variable.variability() == Variability::Continuous && variable.variable_type.is_float();
        Track { variable, numbers: Vec::new(), others: Vec::new(), ramps, range: 0.0 }
    };
    let (mut tracks, mut values): (Vec<_>, _) =
        (source.variables.iter().map(track).collect(), Vec::new());
    let is_gap = |row: usize| has_gaps && !source.is_text() && table.is_gap(row, source.column);
    let first = (0..table.row_count()).find(|&row| !is_gap(row));
    let first = first
        .ok_or_else(|| table.about_column(source.column, anyhow!("the column has no value")))?;
    for row in 0..table.row_count() {
        if row == 0 || !is_gap(row) {
            values.clear();
            source.read(table, row.max(first), catalog.fmu.description(), &mut values)?;
        }
        for (track, value) in tracks.iter_mut().zip(&values) {
            match value.number().filter(|_| track.variable.variable_type.is_float()) {
                Some(number) => {
                    track.numbers.push(if row > first && is_gap(row) { f64::NAN } else { number })
                }
                None => track.others.push(value.clone()),
            }
        }
    }
    for Track { numbers, range, .. } in &mut tracks {
        *range = numbers.iter().copied().fold(f64::MIN, f64::max)
            - numbers.iter().copied().fold(f64::MAX, f64::min);
    }
    Ok(tracks)
}

fn check_drivable(signals: &[Signal], driven: &mut HashSet<String>) -> Result<()> {
    for Signal { name, variable, elements, .. } in signals {
        let (causality, variability) = (variable.causality, variable.variability());
        ensure!(
            is_drivable(variable),
            "{name} is no input or tunable parameter, but a {variability} {causality}"
        );
        if let Some(twice) = elements.iter().find(|element| !driven.insert((*element).clone())) {
            bail!("an earlier column already drives {twice}");
        }
    }
    Ok(())
}
