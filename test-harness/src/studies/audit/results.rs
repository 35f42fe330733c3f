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

/// Each column of a file, with its name in the journal and what that has under it.
pub fn columns_of<'a, T>(
    file: &'a Series,
    by_name: &'a BTreeMap<String, T>,
) -> Vec<(&'a Column, Option<(&'a String, &'a T)>)> {
    let column = |name: &String| Column { name: name.clone(), ..Column::default() };
    let names = Series { times: Vec::new(), columns: by_name.keys().map(column).collect() };
    let found = counterparts(file, &names).into_iter().map(|it| by_name.get_key_value(&it?.name));
    file.columns.iter().zip(found).collect()
}

/// The findings, and a sentence on what was compared. After a failure, rows may be missing.
pub fn judge(result: &Series, journal: &Journal, may_be_cut_short: bool) -> (Vec<Finding>, String) {
    let columns = columns_of(result, &journal.samples);
    let known: Vec<_> = columns
        .iter()
        .filter_map(|&(column, found)| found.map(|(name, samples)| (column, samples, name)))
        .collect();
    let times = || known.iter().flat_map(|it| it.1).map(|sample| sample.time);
    let Some((first, last)) = times().reduce(f64::min).zip(times().reduce(f64::max)) else {
        return (
            vec![Finding::new("no-result", "no column is named after a variable of the FMU")],
            String::new(),
        );
    };
    let mut findings = Vec::new();
    let time_digits = Digits::of(&result.times);
    let row_gap = longest_gap(result.times.iter().copied());
    let is_of_run = |&time: &f64| {
        let nearest = time.clamp(first, last);
        // Rounding moves a time by at most half its last digit.
        (time - nearest).abs() <= slack(time).max(0.501 * time_digits.last_place(time).min(row_gap))
    };
    if let Some(time) = result.times.iter().find(|time| !is_of_run(time)) {
        let detail =
            format!("there is a row at t = {time}, but the FMU ran from {first} to {last}");
        findings.push(Finding::new("invented-row", detail));
    }
    let steps = known.iter().map(|it| longest_gap(it.1.iter().map(|sample| sample.time)));
    let usual_gap = steps.fold(row_gap, f64::max);
    if let Some(end) =
        result.times.last().filter(|&end| last - end > 2.0 * usual_gap && !may_be_cut_short)
    {
        findings.push(Finding::new(
            "missing-rows",
            format!("the rows end at t = {end}, but the FMU ran to {last}"),
        ));
    }
    for &(column, samples, name) in &known {
        let is_input = journal.inputs.contains_key(name);
        let found = Track { times: &result.times, time_digits, column, samples, is_input }.judge();
        findings.extend(found.filter(|new| findings.iter().all(|old| old.rule != new.rule)));
    }

    let mut note = format!("rows compared: {}, signals: {}", result.times.len(), known.len());
    if known.iter().all(|(column, ..)| column.values.iter().all(|&it| it == column.values[0])) {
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
    time_digits: Digits,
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
        if wrong.is_empty() {
            return None;
        }
        let is_from = |row: usize, other: Option<usize>| {
            other
                .and_then(|other| self.times.get(other))
                .is_some_and(|&time| self.admits(time, values[row]))
        };
        let digits = Digits::of(values);
        let is_rounded = |row: usize| {
            self.near(self.times[row]).iter().any(|it| digits.could_round(it.value, values[row]))
        };
        let has_rounded_time = |row: usize| {
            let (time, unit) =
                (self.times[row], 0.501 * self.time_digits.last_place(self.times[row]));
            let around = &self.samples[self.at(time - unit).start..self.at(time + unit).end];
            self.at(time).is_empty() && around.iter().any(|it| it.value == values[row])
        };
        let is_early = |row: usize| is_from(row, Some(row + 1));
        let explanations: [(_, _, &dyn Fn(usize) -> bool); 5] = [
            ("lost-digits", ", as its times are rounded", &has_rounded_time),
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
        let distance = |it: &&Sample| (it.value - value).abs();
        let truth =
            self.held(time).iter().min_by(|a, b| distance(a).total_cmp(&distance(b)))?.value;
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

    /// The samples at a time or, if there are none, the last before it.
    fn held(&self, time: f64) -> &[Sample] {
        let exact = self.at(time);
        let before = self.samples[exact.start.saturating_sub(1)].time;
        &self.samples[if exact.is_empty() { self.at(before) } else { exact }]
    }

    /// Between samples, an importer may hold the earlier one or interpolate.
    fn admits(&self, time: f64, value: f64) -> bool {
        let near = self.near(time);
        let is_between =
            near.iter().any(|it| it.value < value) && near.iter().any(|it| it.value > value);
        self.held(time).iter().any(|it| (it.value - value).abs() <= PRECISION * it.value.abs())
            || is_between && self.at(time).is_empty()
    }
}

fn longest_gap(times: impl Iterator<Item = f64> + Clone) -> f64 {
    times.clone().zip(times.skip(1)).map(|(before, after)| after - before).fold(0.0, f64::max)
}

/// The most decimals that a column has. They tell how finely a whole number in it was written.
#[derive(Clone, Copy)]
struct Digits(usize);

fn decimals(number: f64) -> usize {
    number.to_string().split_once('.').map_or(0, |(_, digits)| digits.len())
}

impl Digits {
    fn of(column: &[f64]) -> Self {
        Self(column.iter().copied().map(decimals).max().unwrap_or(0))
    }

    /// The size of a number's last digit, or 0 in a column of whole numbers.
    fn last_place(self, written: f64) -> f64 {
        [decimals(written), self.0]
            .into_iter()
            .find(|&it| it > 0)
            .map_or(0.0, |it| 0.1_f64.powi(it as i32))
    }

    /// Whether a number may be the truth cut off, or with only a Float32's six digits.
    fn could_round(self, truth: f64, written: f64) -> bool {
        (written - truth).abs() < self.last_place(written).max(5e-6 * truth.abs())
    }
}
