//! The rows of every run of a sweep, in one table.

use std::path::Path;
use std::slice;

use anyhow::Result;
use test_harness::{Outcome, ResultWriter, Study, Value};

use super::child::{Supervisor, TrajectoryFile};

pub struct Trajectories<'a> {
    study: &'a Study<'a>,
    writer: ResultWriter<TrajectoryFile>,
}

impl<'a> Trajectories<'a> {
    pub fn open(study: &'a Study<'a>, supervisor: &Supervisor, path: &Path) -> Result<Self> {
        let names = ["run", "time"].into_iter().chain(study.outputs.iter().map(String::as_str));
        let mut writer = ResultWriter::new(supervisor.trajectories(path), names)?;
        writer.flush().map(|()| Self { study, writer })
    }

    /// A run that failed has the rows that it reached.
    pub fn add(&mut self, outcome: &Outcome) -> Result<()> {
        let mut cells = Vec::new();
        for (time, row) in
            self.study.times().zip(outcome.rows.chunks(self.study.outputs.len().max(1)))
        {
            cells.clear();
            cells.extend([Value::Integer(outcome.run.into()), Value::Float(time)]);
            cells.extend(row.iter().copied().map(Value::Float));
            self.writer.row(cells.iter().map(slice::from_ref))?;
        }
        self.writer.flush()
    }
}
