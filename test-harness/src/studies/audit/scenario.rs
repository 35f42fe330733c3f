//! The scenarios, and the copy of an audit FMU that plays one.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};
use model_description::ModelDescription;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::importer::archive;

const TIME: &str = "audit.time";

pub struct Scenario {
    pub name: &'static str,
    /// The parameter that turns it on, after `audit.`.
    pub cue: Option<&'static str>,
    /// Whether it happens at `audit.time`, rather than all along.
    pub is_timed: bool,
    /// Whether an importer is right to give up.
    pub may_end_run: bool,
    /// What an importer must do to get there, besides running.
    pub needs: &'static str,
}

const fn timed(name: &'static str, cue: &'static str, needs: &'static str) -> Scenario {
    Scenario { name, cue: Some(cue), is_timed: true, may_end_run: false, needs }
}

const fn failure(name: &'static str) -> Scenario {
    Scenario { may_end_run: true, ..timed(name, name, "") }
}

const fn lasting(name: &'static str, cue: Option<&'static str>) -> Scenario {
    Scenario { name, cue, is_timed: false, may_end_run: false, needs: "" }
}

pub const SCENARIOS: [Scenario; 11] = [
    lasting("plain", None),
    timed("warning", "warning", ""),
    failure("discard"),
    failure("error"),
    failure("fatal"),
    timed("end", "end", ""),
    timed("early-return", "earlyReturn", " with early return allowed"),
    timed("event-storm", "eventStorm", " with Event Mode"),
    lasting("fixed-step", Some("fixedStep")),
    lasting("one-instance", Some("oneInstance")),
    timed("awkward-log", "awkwardLog", " with warnings logged"),
];

/// `audit.time`, which every audit FMU has.
pub fn default_time(description: &ModelDescription) -> Result<f64> {
    let start = description.variable(TIME).and_then(|it| it.start.as_ref()?.parse().ok());
    start.context("it is no audit FMU; make one with `build-fmu --audit`")
}

impl Scenario {
    /// Why this FMU's interface has no room for it, if so.
    pub fn obstacle(&self, description: &ModelDescription) -> Option<&'static str> {
        let (is_stepped, is_fmi2) = (description.co_simulation.is_some(), description.is_fmi2());
        match self.name {
            "early-return" if is_fmi2 || !is_stepped => {
                Some("only FMI 3 Co-Simulation has early return")
            }
            "event-storm" if is_fmi2 && is_stepped => Some("FMI 2 Co-Simulation has no events"),
            "discard"
                if !is_stepped
                    && description.model_structure.continuous_state_derivatives.is_empty() =>
            {
                Some("this FMU has no derivatives to discard")
            }
            "fixed-step" if !is_stepped => Some("Model Exchange has no communication steps"),
            _ => None,
        }
    }

    /// Writes the FMU with a description that tells of this scenario, as an importer may go by that
    /// alone. Gives the same start values as the library reads them from the environment.
    pub fn stage(
        &self,
        fmu: &Path,
        original: &ModelDescription,
        time: f64,
        copy: &Path,
    ) -> Result<String> {
        let (mut description, mut values) = (original.clone(), Vec::new());
        for variable in &mut description.model_variables {
            let cue = variable
                .name
                .strip_prefix("audit.")
                .filter(|&cue| SCENARIOS.iter().any(|it| it.cue == Some(cue)));
            let (start, number) = match cue {
                Some(_) => ((cue == self.cue).to_string(), f64::from(cue == self.cue)),
                None if variable.name == TIME => (format!("{time:?}"), time),
                None => continue,
            };
            variable.start = Some(start);
            values.push(format!("{}={number:?}", variable.reference_in_calls()));
        }
        for interface in description.co_simulation.iter_mut().chain(&mut description.model_exchange)
        {
            interface.can_be_instantiated_only_once_per_process = self.name == "one-instance";
        }
        if let Some(interface) = &mut description.co_simulation {
            interface.can_handle_variable_communication_step_size = self.name != "fixed-step";
        }
        let xml =
            if original.is_fmi2() { description.to_fmi2_xml() } else { description.to_xml() }?;

        let (mut source, mut zip) = (archive::open(fmu)?, ZipWriter::new(File::create(copy)?));
        for index in 0..source.len() {
            let entry = source.by_index_raw(index)?;
            if entry.name_raw() != b"modelDescription.xml" {
                zip.raw_copy_file(entry)?;
            }
        }
        zip.start_file(
            "modelDescription.xml",
            SimpleFileOptions::default().unix_permissions(0o644),
        )?;
        zip.write_all(xml.as_bytes())?;
        zip.finish()?;
        Ok(values.join(";"))
    }
}
