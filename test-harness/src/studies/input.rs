//! Drives one instance's inputs from a schedule.

use std::sync::Arc;

use anyhow::Result;
use model_description::{Variable, VariableType};

use super::schedule::{Schedule, between, is_interpolated};
use crate::files::value::Value;
use crate::importer::equations::Ramp;
use crate::importer::instance::Instance;
use crate::importer::selection::Selection;

pub struct Input<'f> {
    schedule: Arc<Schedule<'f>>,
    /// The continuous Float64 inputs, which a solver can follow between steps, and all others.
    smooth: Group<'f>,
    others: Group<'f>,
    /// The row in use, its values, and those of the next if there is one.
    row: Option<usize>,
    from: Vec<Value>,
    to: Vec<Value>,
    /// Whether the harness integrates, and so must stop at every row to follow the next line.
    stops_at_rows: bool,
}

struct Group<'f> {
    selection: Selection<'f>,
    /// For each of its values, the variable, the place in a row and the place in the selection.
    places: Vec<(&'f Variable, usize, usize)>,
    /// Whether the instance has the selection's values.
    is_written: bool,
    /// Whether the elements of arrays that the table lacks have been filled in.
    is_complete: bool,
}

impl<'f> Input<'f> {
    pub fn new(schedule: Arc<Schedule<'f>>, instance: &mut Instance<'f>) -> Result<Self> {
        let mut group = |is_smooth: bool| {
            let belongs = |it: &Variable| {
                (is_interpolated(it) && it.variable_type == VariableType::Float64) == is_smooth
            };
            let signals = schedule
                .sources
                .iter()
                .flat_map(|it| &it.signals)
                .filter(|it| belongs(it.variable));
            let selection = instance.catalog.selection(signals.cloned().collect());
            let in_row = schedule.variables().enumerate().filter(|it| belongs(it.1));
            let places = in_row
                .zip(selection.places())
                .map(|((index, _), (it, place))| (it, index, place))
                .collect();
            instance.recall_arrays(&selection).map(|()| Group {
                selection,
                places,
                is_written: false,
                is_complete: false,
            })
        };
        let (smooth, others) = (group(true)?, group(false)?);
        let stops_at_rows = instance.fmu().is_exchanged();
        Ok(Self {
            schedule,
            smooth,
            others,
            row: None,
            from: Vec::new(),
            to: Vec::new(),
            stops_at_rows,
        })
    }

    /// Sets the values for a step that starts at `time`. Times within `slack` count as the same.
    pub fn apply(&mut self, instance: &mut Instance, time: f64, slack: f64) -> Result<()> {
        let row = self.move_to(time + slack)?;
        let (start, end) = (self.schedule.times[row], self.schedule.times.get(row + 1).copied());
        let fraction =
            end.filter(|_| time > start + slack).map(|end| (time - start) / (end - start));
        for group in [&mut self.smooth, &mut self.others] {
            if !std::mem::replace(&mut group.is_complete, true) {
                instance.complete_arrays(&mut group.selection);
            }
            group.interpolate(&self.from, &self.to, fraction)?;
        }
        let ramp = || match end {
            _ if time + slack < start => {
                self.smooth.ramp(&self.from, &self.from, time, Some(start))
            }
            None => self.smooth.ramp(&self.from, &self.from, start, None),
            Some(_) => self.smooth.ramp(&self.from, &self.to, start, end),
        };
        let is_followed = instance.follow(ramp)?;
        self.smooth.is_written |= is_followed;
        self.smooth.write(instance).and_then(|()| self.others.write(instance))
    }

    /// Takes up the last row that has begun by then, or else the first.
    fn move_to(&mut self, time: f64) -> Result<usize> {
        let times = &self.schedule.times;
        let lasts =
            |&row: &usize| times[row] <= time && times.get(row + 1).is_none_or(|&next| next > time);
        let row = self
            .row
            .filter(lasts)
            .unwrap_or_else(|| times.partition_point(|&at| at <= time).saturating_sub(1));
        if self.row != Some(row) {
            self.schedule.read_row(row, &mut self.from)?;
            self.schedule.read_row((row + 1).min(times.len() - 1), &mut self.to)?;
            self.row = Some(row);
        }
        Ok(row)
    }

    /// The first later time at which a step should end, and whether a value jumps then.
    pub fn next_stop(&self, time: f64) -> Option<(f64, bool)> {
        let next = |times: &[f64]| times.get(times.partition_point(|&at| at <= time)).copied();
        let jump = next(&self.schedule.jumps);
        let stop = if self.stops_at_rows { next(&self.schedule.times) } else { jump };
        Some((stop?, stop == jump))
    }

    /// Assumes nothing about the instance's inputs, as after a restore.
    pub fn forget(&mut self) {
        (self.smooth.is_written, self.others.is_written) = (false, false);
    }
}

impl Group<'_> {
    fn interpolate(&mut self, from: &[Value], to: &[Value], fraction: Option<f64>) -> Result<()> {
        for &(variable, index, place) in &self.places {
            let value = match fraction {
                Some(fraction) => between(&from[index], &to[index], fraction, variable)?,
                None => from[index].clone(),
            };
            self.is_written &= self.selection.values[place] == value;
            self.selection.values[place] = value;
        }
        Ok(())
    }

    fn ramp(&self, from: &[Value], to: &[Value], origin: f64, until: Option<f64>) -> Ramp {
        let number = |value: &Value| value.number().unwrap_or(f64::NAN);
        let mut values: Vec<_> = self.selection.values.iter().map(number).collect();
        let (mut slopes, span) =
            (vec![0.0; values.len()], until.map_or(1.0, |until| until - origin));
        for &(_, index, place) in &self.places {
            values[place] = number(&from[index]);
            slopes[place] = (number(&to[index]) - values[place]) / span;
        }
        let references =
            self.selection.batches.iter().flat_map(|it| it.references.clone()).collect();
        Ramp { references, origin, until, values, slopes }
    }

    fn write(&mut self, instance: &mut Instance) -> Result<()> {
        let is_current = std::mem::replace(&mut self.is_written, true) || self.places.is_empty();
        if is_current { Ok(()) } else { instance.write(&self.selection) }
    }
}
