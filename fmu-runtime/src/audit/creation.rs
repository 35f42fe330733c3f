//! Audits an instantiation.

use std::path::Path;

use super::findings::{Findings, is_fmi2};
use super::history::History;
use super::process::{Record, end_turn, process};
use super::value_log::ValueLog;
use super::variables::Variables;
use crate::error::Rule;
use crate::error::{Error, Kind, Result, demand};
use crate::instance::Instance;
use crate::instance::backend::Interface;
use crate::instance::log::Log;

pub struct CreationRecorder {
    function: &'static str,
    log: Log,
    findings: Findings,
}

impl CreationRecorder {
    pub fn new(function: &'static str, log: &Log) -> Self {
        Self { function, log: log.clone(), findings: Findings::default() }
    }

    pub fn asked_for(&mut self, location: Option<&str>, folder: &Path) -> Result {
        let flaw = if is_fmi2(self.function) { flaw_of_uri } else { flaw_of_path };
        if let Some((location, flaw)) =
            location.and_then(|it| Some((it, flaw(it).or_else(|| flaw_of_folder(folder))?)))
        {
            self.report(Rule::ResourcePath, &format!("{location:?} {flaw}"));
        }
        let has_returned_fatal = process().fatal_on.is_some();
        demand!(AfterFatal, !has_returned_fatal, "no call is allowed after Fatal");
        Ok(())
    }

    pub fn made(&mut self, instance: &Instance) -> Result {
        let (serial, is_taken) = {
            let mut process = process();
            process.instances_made += 1;
            process.is_taken |= instance.present_capabilities().needs_own_process;
            (process.instances_made, process.is_taken)
        };
        demand!(
            SecondInstance,
            serial == 1 || !is_taken,
            "this FMU may be instantiated only once in a process"
        );
        let mut findings = std::mem::take(&mut self.findings);
        findings.is_exchanged = instance.interface() == Interface::ModelExchange;
        let variables = Variables::of(&instance.catalog()?);
        let value_log = ValueLog::begin(serial, &variables);
        let record = Record {
            variables,
            history: History::default(),
            findings,
            value_log,
            calls: 0,
            has_returned_fatal: false,
        };
        end_turn(std::ptr::from_ref(instance).addr(), Some(record.into()));
        Ok(())
    }

    pub fn refused(&mut self, error: &Error) {
        if let Kind::Misuse(rule) = error.kind() {
            self.report(rule, &error.to_string());
        }
    }

    fn report(&mut self, rule: Rule, text: &str) {
        self.findings.report(Some(&self.log), self.function, rule, text);
    }
}

/// The folder itself is missing if the FMU has no resources.
fn flaw_of_folder(folder: &Path) -> Option<&'static str> {
    let is_right = folder.ends_with("resources") && folder.parent().is_some_and(Path::is_dir);
    (!is_right).then_some("must lead to the folder `resources` of the unpacked FMU")
}

fn flaw_of_path(path: &str) -> Option<&'static str> {
    if !Path::new(path).is_absolute() {
        return Some("must be an absolute path or NULL, and no URI");
    }
    (!path.ends_with(std::path::is_separator)).then_some("must end in a file separator")
}

fn flaw_of_uri(uri: &str) -> Option<&'static str> {
    let is_legal = |it: char| it.is_ascii_alphanumeric() || "-._~:/!$&'()*+,;=@%".contains(it);
    let Some(rest) = uri.get(..6).filter(|it| it.eq_ignore_ascii_case("file:/")).map(|_| &uri[6..])
    else {
        return Some("must be a file: URI with an absolute path");
    };
    match rest.strip_prefix('/').and_then(|it| it.split('/').next()) {
        Some(host) if !cfg!(windows) && !["", "localhost"].contains(&host) => {
            Some("names a host; write file:///")
        }
        _ => (!rest.chars().all(is_legal)).then_some("has characters that a URI must escape"),
    }
}
