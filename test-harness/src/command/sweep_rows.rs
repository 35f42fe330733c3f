//! The table that a sweep writes.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Result, ensure};
use indicatif::ProgressBar;
use test_harness::model_description::{Item, ModelDescription};
use test_harness::{Fmu, Outcome, ResultWriter, Study, Value, say};

use super::child::{Supervisor, progress};

const FIGURES: [&str; 3] = ["final", "min", "max"];

pub struct SweepRows {
    writer: ResultWriter<Supervisor>,
    output_count: usize,
    /// For each parameter, the names that its values are written as.
    item_names: Vec<HashMap<i128, String>>,
    runs: u64,
    failures: u64,
    first_failure: Option<String>,
    /// Runs that did not fail, but have a message.
    warned: u64,
    bar: ProgressBar,
}

impl SweepRows {
    pub fn open(
        study: &Study,
        fmu: &Fmu,
        supervisor: &Supervisor,
        path: Option<&Path>,
    ) -> Result<Self> {
        let mut writer =
            ResultWriter::new(supervisor.rows(path), header(study).iter().map(String::as_str))?;
        writer.flush()?;
        Ok(Self {
            writer,
            output_count: study.outputs.len(),
            item_names: study
                .parameters
                .iter()
                .map(|name| item_names(name, fmu.description()))
                .collect(),
            runs: 0,
            failures: 0,
            first_failure: None,
            warned: 0,
            bar: progress(study.runs.end - study.runs.start, path.is_some())?,
        })
    }

    pub fn add(&mut self, mut outcome: Outcome) -> Result<()> {
        self.runs += 1;
        self.failures += u64::from(outcome.error.is_some());
        self.warned += u64::from(outcome.error.is_none() && !outcome.warnings.is_empty());
        self.first_failure = self.first_failure.take().or_else(|| outcome.error.clone());
        for (values, names) in outcome.parameters.iter_mut().zip(&self.item_names) {
            if let [Value::Integer(number)] = values[..]
                && let Some(name) = names.get(&number)
            {
                values[0] = Value::Text(name.clone());
            }
        }
        self.writer.row(cells(outcome, self.output_count).iter().map(Vec::as_slice))?;
        self.bar.inc(1);
        self.writer.flush()
    }

    pub fn finish(self, needs_a_success: bool) -> Result<()> {
        let Self { runs, failures, warned, first_failure, bar, .. } = self;
        drop(bar);
        let reason = first_failure.unwrap_or_default();
        ensure!(failures < runs || !needs_a_success, "all {runs} runs failed; the first: {reason}");
        if failures > 0 {
            say(format_args!("{failures} of {runs} runs failed; the message column says why"));
        }
        if warned > 0 {
            say(format_args!("{warned} of {runs} runs have a warning in the message column"));
        }
        Ok(())
    }
}

/// An enumeration is written as its number, unless that would read back as the name of another item.
fn item_names(name: &str, description: &ModelDescription) -> HashMap<i128, String> {
    let declared =
        description.variable(name).and_then(|variable| description.declared_type(variable));
    let items = declared.map_or(&[][..], |declared| &declared.items);
    let misleads = |item: &Item| item.name.parse().is_ok_and(|number: i64| number != item.value);
    let names = items.iter().map(|item| (item.value.into(), item.name.clone()));
    if items.iter().any(misleads) { names.collect() } else { HashMap::new() }
}

fn header(study: &Study) -> Vec<String> {
    let mut names = vec!["run".to_owned()];
    names.extend(study.parameters.iter().cloned());
    names.extend(["status".into(), "end_time".into()]);
    names.extend(
        study.outputs.iter().flat_map(|output| FIGURES.map(|it| format!("{it}({output})"))),
    );
    names.push("message".into());
    names
}

fn cells(outcome: Outcome, output_count: usize) -> Vec<Vec<Value>> {
    let text = |text: &str| vec![Value::Text(text.to_owned())];
    // Text counts as NaN too, and has no figures.
    let has_failed = outcome.error.is_some();
    let number = |number: Option<f64>| {
        Vec::from_iter(number.filter(|it| has_failed || !it.is_nan()).map(Value::Float))
    };
    let figures = outcome.figures.as_flattened();
    let mut cells = vec![vec![Value::Integer(outcome.run.into())]];
    cells.extend(outcome.parameters);
    cells.extend([
        text(if outcome.error.is_some() { "failed" } else { "ok" }),
        number(outcome.end_time),
    ]);
    cells.extend((0..FIGURES.len() * output_count).map(|it| number(figures.get(it).copied())));
    cells.push(text(
        &outcome.error.into_iter().chain(outcome.warnings).collect::<Vec<_>>().join("; "),
    ));
    cells
}
