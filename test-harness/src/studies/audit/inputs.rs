//! The input file that an importer is given, and whether the FMU got its values in time.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::finding::Finding;
use super::journal::{Held, Journal};
use super::results::{columns_of, slack};
use crate::files::series::Series;
use crate::importer::fmu::Fmu;
use crate::studies::check::SAMPLE_FOLDER;

/// The input of the FMU's sample run.
pub fn sample_file(fmu: &Fmu) -> Result<PathBuf> {
    let name = format!("{}_in.csv", fmu.interface()?.model_identifier);
    let file = Some(fmu.folder().join(SAMPLE_FOLDER).join(name)).filter(|it| it.is_file());
    file.context("the command has {input}, but this FMU has no inputs")
}

pub struct Input {
    pub path: PathBuf,
    series: Series,
}

impl Input {
    pub fn read(path: &Path) -> Result<Self> {
        Ok(Self { path: std::path::absolute(path)?, series: Series::read(path)? })
    }

    /// The first step over which an input had a value that the file has nowhere in that step.
    pub fn judge(&self, journal: &Journal) -> Option<Finding> {
        let mut inputs = columns_of(&self.series, &journal.inputs).into_iter();
        inputs.find_map(|(column, found)| {
            let is_wrong = |step: &&Held| {
                let (least, most) = self.range(&column.values, step);
                let allowed = 1e-9 * least.abs().max(most.abs());
                !(least - allowed..=most + allowed).contains(&step.value)
            };
            let step @ &Held { from, to, value } = found?.1.iter().find(is_wrong)?;
            let (name, (least, most)) = (&column.name, self.range(&column.values, step));
            let wanted =
                if least == most { least.to_string() } else { format!("{least} to {most}") };
            let mut detail = format!(
                "from t = {from} to {to}, {name} was {value}, where the input file has {wanted}"
            );
            if let Some(row) =
                self.series.times.iter().find(|&&time| from < time && time <= from + slack(from))
            {
                detail +=
                    &format!("; the step starts a rounding error before the row at t = {row}");
            }
            Some(match self.had_before(&column.values, value, from) {
                true => Finding::new("late-input", detail),
                false => Finding::new("wrong-input", detail),
            })
        })
    }

    /// Whether the file has a value before a time, in a row or on the line between two.
    fn had_before(&self, values: &[f64], value: f64, time: f64) -> bool {
        let times = &self.series.times;
        (0..times.partition_point(|&it| it <= time)).any(|row| {
            let is_ramp = times.get(row + 1).is_some_and(|&next| next > times[row]);
            values[row] == value || is_ramp && (values[row] < value) != (values[row + 1] < value)
        })
    }

    /// The least and most that an importer may read for a step, whether it interpolates or holds a row.
    fn range(&self, values: &[f64], &Held { from, to, .. }: &Held) -> (f64, f64) {
        let times = &self.series.times;
        // A jump that is at the step's start but for rounding has happened.
        let held = times.partition_point(|&time| time <= from + slack(from)).saturating_sub(1);
        let next = times.partition_point(|&time| time <= to + slack(to));
        let at_end = (next.checked_sub(1).filter(|_| next < times.len())).map(|row| {
            values[row]
                + (values[next] - values[row]) * (to - times[row]) / (times[next] - times[row])
        });
        let seen = values[held..next.max(held + 1)].iter().copied().chain(at_end);
        seen.fold((f64::INFINITY, f64::NEG_INFINITY), |(least, most), it| {
            (least.min(it), most.max(it))
        })
    }
}
