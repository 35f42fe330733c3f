//! The witness of an instantiation.

use std::path::Path;

use super::conduct::Conduct;
use super::findings::{Findings, is_fmi2};
use super::process::{File, end_turn, process};
use super::recording::Recording;
use super::variables::Variables;
use crate::backend::Interface;
use crate::duty::Duty;
use crate::error::{Error, Kind, Result, demand};
use crate::instance::Instance;
use crate::log::Log;

pub struct CreationWitness {
    function: &'static str,
    log: Log,
    findings: Findings,
}

impl CreationWitness {
    pub fn new(function: &'static str, log: &Log) -> Self {
        Self { function, log: log.clone(), findings: Findings::default() }
    }

    pub fn asked_for(&mut self, location: Option<&str>) -> Result {
        let flaw = if is_fmi2(self.function) { flaw_of_uri } else { flaw_of_path };
        if let Some((location, flaw)) = location.and_then(|it| Some((it, flaw(it)?))) {
            self.report(Duty::ResourcePath, &format!("{location:?} {flaw}"));
        }
        let has_returned_fatal = process().has_returned_fatal;
        demand!(AfterFatal, !has_returned_fatal, "no call is allowed after Fatal");
        Ok(())
    }

    pub fn made(&mut self, instance: &Instance) -> Result {
        let (serial, is_taken) = {
            let mut process = process();
            process.instances_made += 1;
            process.is_taken |= instance.present_abilities().needs_own_process;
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
        let recording = Recording::begin(serial, &variables);
        let file = File { variables, conduct: Conduct::default(), findings, recording, calls: 0 };
        end_turn(std::ptr::from_ref(instance).addr(), Some(file.into()));
        Ok(())
    }

    pub fn refused(&mut self, error: &Error) {
        if let Kind::Misuse(duty) = error.kind() {
            self.report(duty, &error.to_string());
        }
    }

    fn report(&mut self, duty: Duty, text: &str) {
        self.findings.report(Some(&self.log), self.function, duty, text);
    }
}

const WRONG_FOLDER: &str = "must lead to the FMU's folder `resources`";

fn flaw_of_path(path: &str) -> Option<&'static str> {
    match path {
        _ if !Path::new(path).is_absolute() => Some("must be an absolute path or NULL, and no URI"),
        _ if !path.ends_with(std::path::is_separator) => Some("must end in a file separator"),
        _ => (!Path::new(path).ends_with("resources")).then_some(WRONG_FOLDER),
    }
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
        _ if !rest.chars().all(is_legal) => Some("has characters that a URI must escape"),
        _ => (!rest.trim_end_matches('/').ends_with("/resources")).then_some(WRONG_FOLDER),
    }
}
