//! Holds an importer's result file against what the FMU really put out.

use std::collections::BTreeMap;

use super::finding::Finding;
use super::journal::{Journal, Sample};
use crate::files::series::{Column, Series, counterparts};

/// A number that is written with 15 digits is off by less.
const PRECISION: f64 = 1e-14;

/// How far apart two times may be and count as one.
pub fn slack(time: f64) -> f64 {
    1e-12 + 1e-9 * time.abs()
}

/// Each column of a file, with what the journal has under its name.
pub fn columns_of<'a, T>(
    file: &'a Series,
    by_name: &'a BTreeMap<String, T>,
) -> Vec<(&'a Column, Option<&'a T>)> {
    let column = |name: &String| Column { name: name.clone(), ..Column::default() };
    let names = Series { times: Vec::new(), columns: by_name.keys().map(column).collect() };
    let found = counterparts(file, &names).into_iter().map(|it| by_name.get(&it?.name));
    file.columns.iter().zip(found).collect()
}

/// The findings, and a sentence on what was compared.
pub fn judge(result: &Series, journal: &Journal) -> (Vec<Finding>, String) {
    let columns = columns_of(result, &journal.samples);
    let known: Vec<_> =
        columns.iter().filter_map(|&(column, samples)| Some((column, samples?))).collect();
    let times = || known.iter().flat_map(|it| it.1).map(|sample| sample.time);
    let Some((first, last)) = times().reduce(f64::min).zip(times().reduce(f64::max)) else {
        return (
            vec![Finding::new("no-result", "no column is named after a variable of the FMU")],
            String::new(),
        );
    };
    let mut findings = Vec::new();
    // Times that were written with six digits are still those of the run.
    let rounding = 5e-6 * first.abs().max(last.abs());
    if let Some(time) =
        result.times.iter().find(|time| !(first - rounding..=last + rounding).contains(time))
    {
        let detail =
            format!("there is a row at t = {time}, but the FMU ran from {first} to {last}");
        findings.push(Finding::new("invented-row", detail));
    }
    for &(column, samples) in &known {
        let is_input =
            journal.inputs.keys().any(|name| std::ptr::eq(&journal.samples[name], samples));
        let found = Track { times: &result.times, column, samples, is_input }.judge();
        findings.extend(found.filter(|new| findings.iter().all(|old| old.rule != new.rule)));
    }

    let mut note = format!("{} rows of {} signals were compared", result.times.len(), known.len());
    if known.iter().all(|(_, samples)| samples.iter().all(|it| it.value == samples[0].value)) {
        note += ", but none of them moved";
    }
    let unknown: Vec<_> =
        columns.iter().filter(|it| it.1.is_none()).map(|it| it.0.name.as_str()).collect();
    if !unknown.is_empty() {
        note += &format!("; not compared: {}", unknown.join(", "));
    }
    (findings, note)
}

/// One column of the result, beside the FMU's values.
struct Track<'a> {
    times: &'a [f64],
    column: &'a Column,
    samples: &'a [Sample],
    is_input: bool,
}

impl Track<'_> {
    /// Names the fault that explains the most wrong rows, and shows the first of those.
    fn judge(&self) -> Option<Finding> {
        let (name, values) = (&self.column.name, &self.column.values);
        if self.column.is_text {
            return Some(Finding::new(
                "wrong-value",
                format!("{name} has a cell that is no number"),
            ));
        }
        let wrong: Vec<_> =
            (0..values.len()).filter(|&row| !self.admits(self.times[row], values[row])).collect();
        let is_from = |row: usize, other: Option<usize>| {
            other
                .and_then(|other| self.times.get(other))
                .is_some_and(|&time| self.admits(time, values[row]))
        };
        let is_rounded = |row: usize| {
            self.near(self.times[row]).iter().any(|it| is_rounding(values[row], it.value))
        };
        let is_early = |row: usize| is_from(row, Some(row + 1));
        let explanations: [(_, _, &dyn Fn(usize) -> bool); 4] = [
            ("shifted-rows", ", which it had one row earlier", &|row| {
                is_from(row, row.checked_sub(1))
            }),
            (
                if self.is_input { "late-input" } else { "shifted-rows" },
                ", which it had one row later",
                &is_early,
            ),
            ("lost-digits", "", &is_rounded),
            ("wrong-value", "", &|_| true),
        ];
        let (rule, remark, explains) = explanations.into_iter().find(|(.., explains)| {
            4 * wrong.iter().filter(|&&row| explains(row)).count() >= 3 * wrong.len()
        })?;
        let row = *wrong.iter().find(|&&row| explains(row))?;
        let (time, value) = (self.times[row], values[row]);
        let truth = self
            .near(time)
            .iter()
            .map(|it| it.value)
            .min_by(|a, b| (a - value).abs().total_cmp(&(b - value).abs()))?;
        let count = format!("{} of {} rows differ", wrong.len(), values.len());
        Some(Finding::new(
            rule,
            format!(
                "at t = {time} the FMU had {name} = {truth}, but the file has {value}{remark}; {count}"
            ),
        ))
    }

    fn at(&self, time: f64) -> std::ops::Range<usize> {
        let first = self.samples.partition_point(|it| it.time < time - slack(time));
        first..self.samples.partition_point(|it| it.time <= time + slack(time))
    }

    /// The samples at a time or, if there are none, those at the times before and after it.
    fn near(&self, time: f64) -> &[Sample] {
        let exact = self.at(time);
        if !exact.is_empty() {
            return &self.samples[exact];
        }
        let around = |index: usize| self.at(self.samples[index.min(self.samples.len() - 1)].time);
        &self.samples[around(exact.start.saturating_sub(1)).start..around(exact.start).end]
    }

    /// Between samples, an importer may hold or interpolate.
    fn admits(&self, time: f64, value: f64) -> bool {
        let mut near = self.near(time).iter().map(|it| it.value);
        let is_between = near.clone().any(|it| it < value) && near.clone().any(|it| it > value);
        near.any(|it| (it - value).abs() <= PRECISION * it.abs())
            || is_between && self.at(time).is_empty()
    }
}

/// Whether a number is another as a Float32, or cut off after the digits that it has.
fn is_rounding(written: f64, truth: f64) -> bool {
    let decimals = written.to_string().split_once('.').map_or(0, |(_, digits)| digits.len());
    let difference = (written - truth).abs();
    difference < 0.1_f64.powi(decimals as i32)
        || difference <= f64::from(f32::EPSILON) * truth.abs()
}
