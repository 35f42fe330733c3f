//! The inputs and outputs that the FMU really had. The harness compares the importer's files with
//! them.

use std::fmt::{Display, Write};

use model_description::Causality;

use super::history::{is_get, is_set, verb};
use super::variables::Variables;
use crate::audit::journal;
use crate::instance::{Call, Instance};

pub struct ValueLog {
    /// Identifies this instance among those of all processes.
    id: String,
    wants_values: bool,
    inputs: Vec<usize>,
    outputs: Vec<usize>,
    /// Where the last step ended.
    reached: f64,
    furthest: f64,
    has_advanced: bool,
}

impl ValueLog {
    pub fn begin(serial: usize, variables: &Variables) -> Self {
        // A process may load several copies of the library, and each counts its own instances.
        let id = format!("{}-{:p}-{serial}", std::process::id(), Self::begin as fn(_, _) -> _);
        let with = |causality| {
            variables.0.iter().filter(|it| it.1.causality == causality).map(|it| *it.0).collect()
        };
        let (inputs, outputs, wants_values) =
            (with(Causality::Input), with(Causality::Output), journal::wants_values());
        journal::write(&[&"made", &id]);
        if wants_values {
            let names: Vec<_> =
                variables.0.iter().map(|(slot, it)| format!("{slot}={}", it.name)).collect();
            let names = names.iter().map(|name| name as &dyn Display);
            journal::write(
                &[&"names" as &dyn Display, &id].into_iter().chain(names).collect::<Vec<_>>(),
            );
        }
        Self {
            id,
            wants_values,
            inputs,
            outputs,
            reached: 0.0,
            furthest: f64::MIN,
            has_advanced: false,
        }
    }

    pub fn end(&self) {
        journal::write(&[&"freed", &self.id, &format_args!("{:?}", self.furthest)]);
    }

    pub fn follow(
        &mut self,
        function: &str,
        call: Call,
        instance: &mut Instance,
        variables: &Variables,
    ) {
        let (time, is_step) =
            (instance.host.time, matches!(call, Call::DoStep | Call::CompleteStep));
        if (is_step || call == Call::Integrate) && !std::mem::replace(&mut self.has_advanced, true)
        {
            journal::write(&[&"advanced", &self.id]);
        }
        if is_step {
            self.furthest = self.furthest.max(time);
        }
        if !self.wants_values {
            return;
        }
        let slots = match call {
            Call::DoStep | Call::CompleteStep | Call::Update | Call::ExitInitialization => {
                [&self.inputs[..], &self.outputs].concat()
            }
            _ if is_get(function) => instance.slots_last_got(),
            _ if is_set(function) && instance.mode.is_running() => instance.slots_last_set(),
            _ => Vec::new(),
        };
        if let Some(values) = listed(&slots, instance, variables) {
            journal::write(&[&"values", &self.id, &time, &values]);
        }
        if is_step && let Some(inputs) = listed(&self.inputs, instance, variables) {
            journal::write(&[&"step", &self.id, &self.reached, &time, &inputs]);
        }
        if is_step || call == Call::ExitInitialization || verb(function).starts_with("SetFMU") {
            self.reached = time;
        }
    }
}

/// `SLOT=VALUE` for each, with spaces between them.
fn listed(slots: &[usize], instance: &mut Instance, variables: &Variables) -> Option<String> {
    let sections = slots.iter().filter_map(|slot| variables.0.get(slot)).map(|it| it.section as u8);
    let values = instance.values_in(sections.reduce(|all, one| all | one)?).ok()?;
    let mut text = String::new();
    slots.iter().try_for_each(|&slot| write!(text, "{slot}={:?} ", values[slot])).ok()?;
    Some(text)
}
