//! Compares a result with a reference.

use std::fmt;

use anyhow::{Result, ensure};

use crate::files::series::{Column, Series, counterparts};
use crate::files::units::{Conversion, split_unit};

/// A signal may be off by `relative` times its largest size in the reference, or by `absolute` if
/// that is more.
#[derive(Clone, Copy, Debug)]
pub struct Tolerance {
    /// A fraction of the signal's largest size.
    pub relative: f64,
    /// The least allowance, in the signal's unit.
    pub absolute: f64,
}

impl Tolerance {
    /// The same figure for both.
    pub fn of(tolerance: f64) -> Self {
        Self { relative: tolerance, absolute: tolerance }
    }
}

/// Where one signal is furthest from the reference.
#[derive(Clone, Debug)]
pub struct Deviation {
    /// The signal's name in the reference.
    pub signal: String,
    /// When.
    pub time: f64,
    /// By how much; infinite for other text or a NaN.
    pub difference: f64,
    /// How much was allowed.
    pub allowed: f64,
}

impl Deviation {
    fn severity(&self) -> f64 {
        if self.difference == 0.0 { 0.0 } else { self.difference / self.allowed }
    }
}

/// The outcome of [`compare`]. Displays as a verdict.
#[derive(Clone, Debug)]
pub struct Comparison {
    /// One for each signal that both have, worst first.
    pub deviations: Vec<Deviation>,
    /// Signals or times of the reference that the result lacks.
    pub missing: Vec<String>,
}

impl Comparison {
    /// Whether the result has all of the reference, within the tolerance.
    pub fn passed(&self) -> bool {
        self.missing.is_empty() && self.deviations.iter().all(|it| it.severity() <= 1.0)
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let within = self.deviations.iter().filter(|it| it.severity() <= 1.0).count();
        let (verdict, count) = (if self.passed() { "pass" } else { "FAIL" }, self.deviations.len());
        write!(formatter, "{verdict}: {within} of {count} signals within tolerance")?;
        if let Some(Deviation { signal, time, difference, allowed }) = self.deviations.first() {
            write!(
                formatter,
                "; worst is {signal} at t = {time}, off by {difference:.3e} \
                 with {allowed:.3e} allowed"
            )?;
        }
        if !self.missing.is_empty() {
            write!(formatter, "; the result lacks {}", self.missing.join(", "))?;
        }
        Ok(())
    }
}

/// Compares every signal of the reference at each of its times. Between the result's own rows,
/// its numbers are interpolated.
pub fn compare(result: &Series, reference: &Series, tolerance: Tolerance) -> Result<Comparison> {
    let sound = |figure: f64| figure >= 0.0 && figure.is_finite();
    ensure!(
        sound(tolerance.relative) && sound(tolerance.absolute),
        "a tolerance must be at least 0"
    );
    ensure!(!reference.columns.is_empty(), "the reference has no signals");
    let positions = positions(&result.times, &reference.times);
    let mut comparison = Comparison { deviations: Vec::new(), missing: Vec::new() };
    if let Some(row) = positions.iter().position(Option::is_none) {
        comparison.missing.push(format!("the time {}", reference.times[row]));
    }
    for (expected, actual) in reference.columns.iter().zip(counterparts(reference, result)) {
        let Some(actual) = actual else {
            comparison.missing.push(expected.name.clone());
            continue;
        };
        if actual.is_text != expected.is_text {
            let kind = if expected.is_text { "with text in it" } else { "as numbers only" };
            comparison.missing.push(format!("{} {kind}", expected.name));
            continue;
        }
        let units = split_unit(&actual.name).zip(split_unit(&expected.name));
        let conversion = units
            .map_or(Ok(Conversion::NONE), |(from, to)| Conversion::between(from.1, to.1, &[]))?;
        let sizes = expected.values.iter().map(|value| value.abs());
        let peak = sizes.filter(|size| size.is_finite() && !expected.is_text).fold(0.0, f64::max);
        let allowed = tolerance.absolute.max(tolerance.relative * peak);
        let signal = expected.name.clone();
        let mut worst = Deviation { signal, time: reference.times[0], difference: 0.0, allowed };
        for ((&time, &wanted), position) in
            reference.times.iter().zip(&expected.values).zip(&positions)
        {
            let difference =
                position.map_or(0.0, |position| difference(actual, conversion, position, wanted));
            if difference > worst.difference {
                (worst.time, worst.difference) = (time, difference);
            }
        }
        if let Some(time) = hidden_failure([&result.times, &reference.times], [actual, expected]) {
            (worst.time, worst.difference) = (time, f64::INFINITY);
        }
        comparison.deviations.push(worst);
    }
    comparison.deviations.sort_by(|a, b| b.severity().total_cmp(&a.severity()));
    Ok(comparison)
}

/// The first time within the reference's at which the result is NaN or infinite, though the reference
/// is finite on both sides. The rows that are compared may all miss it.
fn hidden_failure(
    [times, reference_times]: [&[f64]; 2],
    [actual, expected]: [&Column; 2],
) -> Option<f64> {
    let span = *reference_times.first()?..=*reference_times.last()?;
    let mut failures = times
        .iter()
        .zip(&actual.values)
        .filter(|(time, value)| !value.is_finite() && span.contains(time));
    let is_unexpected = |time: f64| {
        let first = reference_times.partition_point(|&at| at < time).saturating_sub(1);
        let last = reference_times.partition_point(|&at| at <= time).min(reference_times.len() - 1);
        expected.values[first..=last].iter().all(|value| value.is_finite())
    };
    failures.find(|it| is_unexpected(*it.0)).map(|it| *it.0)
}

fn difference(
    actual: &Column,
    conversion: Conversion,
    (row, fraction): (usize, f64),
    wanted: f64,
) -> f64 {
    let mut value = actual.values[row];
    if fraction > 0.0 && !actual.is_text {
        value += fraction * (actual.values[row + 1] - value);
    }
    let value = conversion.apply(value);
    match (value - wanted).abs() {
        _ if value == wanted || value.is_nan() && wanted.is_nan() => 0.0,
        difference if difference.is_nan() || actual.is_text => f64::INFINITY,
        difference => difference,
    }
}

/// For each wanted time, a row of `times` and the fraction of the way to the next. Rows that share
/// a time, as at an event, are paired in order.
fn positions(times: &[f64], wanted: &[f64]) -> Vec<Option<(usize, f64)>> {
    let span = wanted.last().zip(wanted.first()).map_or(0.0, |(last, first)| last - first);
    let position = |(row, &time): (usize, &f64)| {
        let slack = 1e-6 * span / wanted.len() as f64 + 4.0 * f64::EPSILON * time.abs();
        let first = times.partition_point(|&at| at < time - slack);
        let end = times.partition_point(|&at| at <= time + slack);
        if first < end {
            let repeats = row - wanted.partition_point(|&at| at < time - slack);
            return Some(((first + repeats).min(end - 1), 0.0));
        }
        let (before, after) = (times[first.checked_sub(1)?], times.get(first)?);
        Some((first - 1, (time - before) / (after - before)))
    };
    wanted.iter().enumerate().map(position).collect()
}
