//! Drives one instance's inputs from a schedule.

use std::sync::Arc;

use anyhow::Result;
use model_description::VariableType;

use super::schedule::{Schedule, Track};
use crate::files::value::Value;
use crate::importer::engine::Ramp;
use crate::importer::instance::Instance;
use crate::importer::selection::Selection;

pub struct Input<'f> {
    schedule: Arc<Schedule<'f>>,
    /// The Float64 inputs that ramp, which an engine may follow within a step, and all others.
    smooth: Group<'f>,
    others: Group<'f>,
    /// The row in use, and the corner after the time that was last asked about.
    row: usize,
    corner: usize,
    ramp: Ramp,
    /// Whether the instance follows that ramp by itself.
    is_followed: bool,
}

struct Group<'f> {
    selection: Selection<'f>,
    /// For each of its values, its track and its place in the selection.
    places: Vec<(usize, usize)>,
    /// Whether the instance has the selection's values.
    is_written: bool,
    /// Whether the elements of arrays that the table lacks have been filled in.
    is_complete: bool,
}

impl<'f> Input<'f> {
    pub fn new(schedule: Arc<Schedule<'f>>, instance: &mut Instance<'f>) -> Result<Self> {
        let mut group = |is_smooth: bool| {
            let belongs = |it: &Track| {
                (it.ramps && it.variable.variable_type == VariableType::Float64) == is_smooth
            };
            let tracks: Vec<_> =
                (0..schedule.tracks.len()).filter(|&it| belongs(&schedule.tracks[it])).collect();
            let signals = schedule.signals.iter().filter(|signal| {
                tracks.iter().any(|&it| std::ptr::eq(schedule.tracks[it].variable, signal.variable))
            });
            let selection = instance.catalog.selection(signals.cloned().collect());
            let places =
                tracks.into_iter().zip(selection.places().into_iter().map(|it| it.1)).collect();
            instance.recall_arrays(&selection).map(|()| Group {
                selection,
                places,
                is_written: false,
                is_complete: false,
            })
        };
        let (smooth, others) = (group(true)?, group(false)?);
        let references =
            smooth.selection.batches.iter().flat_map(|it| it.references.clone()).collect();
        let ramp = Ramp { references, ..Ramp::default() };
        Ok(Self { schedule, smooth, others, row: 0, corner: 0, ramp, is_followed: false })
    }

    /// Sets the values for a step that starts at `time`, and if it `follows`, lets the instance follow
    /// them from there if it can. Times within `slack` count as the same.
    pub fn apply(
        &mut self,
        instance: &mut Instance,
        time: f64,
        slack: f64,
        follows: bool,
    ) -> Result<()> {
        self.move_to(time + slack);
        let time = if time > self.schedule.times[self.row] + slack {
            time
        } else {
            self.schedule.times[self.row].min(time)
        };
        for group in [&mut self.smooth, &mut self.others] {
            if !std::mem::replace(&mut group.is_complete, true) {
                instance.complete_arrays(&mut group.selection);
            }
        }
        self.others.set(instance, &self.schedule, self.row, time)?;
        self.is_followed =
            follows && !self.smooth.places.is_empty() && self.offer_ramp(instance)?;
        if self.is_followed {
            self.smooth.is_written = false;
            return Ok(());
        }
        self.smooth.set(instance, &self.schedule, self.row, time)
    }

    fn offer_ramp(&mut self, instance: &mut Instance) -> Result<bool> {
        let (Schedule { times, tracks, .. }, ramp) = (&*self.schedule, &mut self.ramp);
        let rows = [self.row, (self.row + 1).min(times.len() - 1)];
        ramp.times = rows.map(|row| times[row]);
        ramp.values.clear();
        ramp.values.extend(
            self.smooth.selection.values.iter().map(|it| [it.number().unwrap_or(f64::NAN); 2]),
        );
        for &(track, place) in &self.smooth.places {
            ramp.values[place] = rows.map(|row| tracks[track].numbers[row]);
        }
        instance.follow(ramp)
    }

    /// Sets what the instance does not follow to its value at a later time of the present row.
    pub fn hold(&mut self, instance: &mut Instance, time: f64) -> Result<()> {
        self.others.set(instance, &self.schedule, self.row, time)?;
        match self.is_followed {
            true => self.offer_ramp(instance).map(drop),
            false => self.smooth.set(instance, &self.schedule, self.row, time),
        }
    }

    /// How fast the quickest of those moves after `time`, in parts of its range a second.
    pub fn pace(&self, time: f64) -> f64 {
        let Schedule { times, tracks, .. } = &*self.schedule;
        let Some(&[start, end]) = times[self.row..].first_chunk().filter(|it| it[0] <= time) else {
            return 0.0;
        };
        let held = self
            .others
            .places
            .iter()
            .chain(self.smooth.places.iter().filter(|_| !self.is_followed));
        let ramping = held.map(|it| &tracks[it.0]).filter(|it| it.ramps);
        ramping
            .map(|it| {
                (it.numbers[self.row + 1] - it.numbers[self.row]).abs() / it.range / (end - start)
            })
            .fold(0.0, f64::max)
    }

    /// Takes up the last row that has begun by then, or else the first.
    fn move_to(&mut self, time: f64) {
        let times = &self.schedule.times;
        if times[self.row] > time || times.get(self.row + 1).is_some_and(|&next| next <= time) {
            self.row = times.partition_point(|&at| at <= time).saturating_sub(1);
        }
    }

    /// The first later time at which a value changes course, and whether one jumps then.
    pub fn next_corner(&mut self, time: f64) -> Option<(f64, bool)> {
        let corners = &self.schedule.corners;
        let (passed, coming) = corners.split_at(self.corner);
        if passed.last().is_some_and(|it| it.0 > time)
            || coming.first().is_some_and(|it| it.0 <= time)
        {
            self.corner = corners.partition_point(|it| it.0 <= time);
        }
        corners.get(self.corner).copied()
    }

    /// Assumes nothing about the instance's inputs, as after a restore.
    pub fn forget(&mut self) {
        (self.smooth.is_written, self.others.is_written) = (false, false);
    }
}

impl Group<'_> {
    /// Writes the values at a time in a row, if they have changed.
    #[inline]
    fn set(
        &mut self,
        instance: &mut Instance,
        schedule: &Schedule,
        row: usize,
        time: f64,
    ) -> Result<()> {
        let ends = schedule.times[row..].first_chunk().filter(|&&[start, _]| time > start);
        for &(track, place) in &self.places {
            let track = &schedule.tracks[track];
            let value = match ends.filter(|_| track.ramps) {
                Some(&[_, end]) if time >= end => track.value(row + 1)?,
                Some(&[start, end]) => {
                    let [from, to] = [track.numbers[row], track.numbers[row + 1]];
                    let number = if from == to {
                        from
                    } else {
                        from + (time - start) / (end - start) * (to - from)
                    };
                    Value::from_number(number, track.variable.variable_type)?
                }
                None => track.value(row)?,
            };
            self.is_written &= self.selection.values[place] == value;
            self.selection.values[place] = value;
        }
        let is_current = std::mem::replace(&mut self.is_written, true) || self.places.is_empty();
        if is_current { Ok(()) } else { instance.write(&self.selection) }
    }
}
