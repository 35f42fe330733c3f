//! The table that a sweep writes, which another process can take over after any row.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use anyhow::Result;
use indicatif::ProgressBar;
use test_harness::{Outcome, ResultWriter, Study, Value};

use crate::note::{Checkpoint, Note, Notepad};
use crate::supervisor::check_interrupt;
use crate::{destination, destination_with, progress};

const FIGURES: [&str; 3] = ["final", "min", "max"];

pub struct SweepRows<'a> {
    writer: ResultWriter<Box<dyn Write>>,
    output_count: usize,
    run_count: u64,
    checkpoint: Checkpoint,
    notepad: &'a mut Notepad,
    bar: ProgressBar,
}

impl<'a> SweepRows<'a> {
    /// Starts the table, or goes on with it from an earlier process's checkpoint.
    pub fn open(
        study: &Study,
        path: Option<&Path>,
        notepad: &'a mut Notepad,
        earlier: Option<Checkpoint>,
    ) -> Result<Self> {
        let start = Checkpoint { next_run: study.runs.start, failed_runs: 0, is_alone: false };
        let mut writer = if earlier.is_some() {
            ResultWriter::appending(destination_with(path, File::options().append(true))?)
        } else {
            notepad.write(&Note::Reached(start))?;
            ResultWriter::new(destination(path)?, header(study).iter().map(String::as_str))?
        };
        writer.flush()?;
        let (checkpoint, run_count) = (earlier.unwrap_or(start), study.runs.end - start.next_run);
        let bar = progress(run_count, path.is_some())?;
        bar.set_position(checkpoint.next_run - start.next_run);
        Ok(Self { writer, output_count: study.outputs.len(), run_count, checkpoint, notepad, bar })
    }

    /// Lays any crash before the next row on that row's run.
    pub fn begin_alone(&mut self) -> Result<()> {
        self.notepad.write(&Note::Reached(Checkpoint { is_alone: true, ..self.checkpoint }))
    }

    pub fn add(&mut self, outcome: Outcome) -> Result<()> {
        let failed_runs = self.checkpoint.failed_runs + u64::from(outcome.error.is_some());
        self.checkpoint = Checkpoint { next_run: outcome.run + 1, failed_runs, is_alone: false };
        self.writer.row(cells(outcome, self.output_count).iter().map(Vec::as_slice))?;
        self.writer.flush()?;
        self.notepad.write(&Note::Reached(self.checkpoint))?;
        self.bar.inc(1);
        check_interrupt()
    }

    pub fn finish(self) {
        drop(self.bar);
        let (failed, count) = (self.checkpoint.failed_runs, self.run_count);
        if failed > 0 {
            eprintln!("{failed} of {count} runs failed; the message column says why");
        }
    }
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
    let number =
        |number: Option<f64>| Vec::from_iter(number.filter(|it| !it.is_nan()).map(Value::Float));
    let figures = outcome.figures.as_flattened();
    let mut cells = vec![vec![Value::Integer(outcome.run.into())]];
    cells.extend(outcome.parameters);
    cells.extend([
        text(if outcome.error.is_some() { "failed" } else { "ok" }),
        number(outcome.end_time),
    ]);
    cells.extend((0..FIGURES.len() * output_count).map(|it| number(figures.get(it).copied())));
    cells.push(text(&outcome.error.unwrap_or_default()));
    cells
}
