//! The witness of one call on an instance.

use std::time::Duration;

use super::conduct::Accepted;
use super::findings::Findings;
use super::process::{Record, Turn, end_turn, process, take_turn};
use crate::duty::Duty;
use crate::error::{Error, Kind, Result};
use crate::instance::{Call, Instance, Mode};
use crate::journal;

/// A call lasts microseconds, so a race would seldom show. So an instance's first calls each pause.
const SLOW_CALLS: u64 = 300;
const PAUSE: Duration = Duration::from_micros(20);
const AFTER_FATAL: &str = "no call is allowed after Fatal";

pub struct Witness {
    handle: usize,
    function: &'static str,
    has_waited: bool,
    /// `None` once the instance is freed.
    record: Option<Box<Record>>,
}

impl Witness {
    /// Waits for any other call on the instance. `None` if the instance must not be touched.
    pub fn of(handle: usize, function: &'static str) -> Option<Self> {
        let witness =
            |record, has_waited| Some(Self { handle, function, has_waited, record: Some(record) });
        let (duty, text) = match take_turn(handle) {
            Turn::Alone(record) => return witness(record, false),
            Turn::Waited(record) => return witness(record, true),
            Turn::Nested => (Duty::Overlap, "it was called from the log callback"),
            Turn::NoInstance if handle == 0 => (Duty::NullPointer, "the instance is NULL"),
            Turn::NoInstance => (Duty::FreedInstance, "the instance is freed, or never was one"),
        };
        Findings::default().report(None, function, duty, text);
        None
    }

    pub fn before(&mut self, instance: &Instance) -> Result {
        if self.has_waited {
            self.report(
                instance,
                Duty::Overlap,
                "it came during another thread's call on this instance",
            );
        }
        if let Some(record) = self.record.as_mut().filter(|record| record.calls < SLOW_CALLS) {
            record.calls += 1;
            std::thread::sleep(PAUSE);
        }
        let Some(thread) = process().fatal_on else { return Ok(()) };
        // Another thread's call may have been under way, so each instance there is forgiven one.
        let knew = self
            .record
            .as_mut()
            .is_some_and(|it| std::mem::replace(&mut it.has_returned_fatal, true));
        if knew || thread == std::thread::current().id() {
            self.report(instance, Duty::AfterFatal, AFTER_FATAL);
        }
        Err(Error::new(AFTER_FATAL).of_kind(Kind::Fatal))
    }

    pub fn succeeded(&mut self, instance: &mut Instance, call: Call, mode_before: Mode) {
        let function = self.function;
        let Some(Record { variables, conduct, findings, recording, .. }) =
            self.record.as_deref_mut()
        else {
            return;
        };
        for (duty, text) in
            conduct.judge(&Accepted { function, call, mode_before, instance, variables })
        {
            findings.report(Some(&instance.host.log), function, duty, &text);
        }
        recording.follow(function, call, instance, variables);
        if !instance.mode.is_running() {
            // A promise holds for one run.
            instance.host.earliest_restore = f64::MIN;
        }
        if call == Call::Set && instance.present_abilities().needs_own_process {
            process().is_taken = true;
            if process().instances_made > 1 {
                self.report(
                    instance,
                    Duty::SecondInstance,
                    "this process has made another instance",
                );
            }
        }
    }

    pub fn failed(&mut self, instance: &Instance, error: &Error) {
        let (function, is_discard) = (self.function, instance.discards(error));
        if let Some((duty, text)) = self
            .record
            .as_mut()
            .and_then(|it| it.conduct.judge_refusal(function, error, is_discard))
        {
            self.report(instance, duty, &text);
        }
        match error.kind() {
            Kind::Fatal => {
                process().fatal_on.get_or_insert(std::thread::current().id());
                self.record.iter_mut().for_each(|record| record.has_returned_fatal = true);
            }
            Kind::Model | Kind::Values if !is_discard => {
                journal::write(&[&"failed", &function, error])
            }
            _ => {}
        }
    }

    pub fn frees(mut self, instance: &Instance) {
        let _ = self.before(instance);
        let states = instance.unfreed_states();
        if states > 0 {
            self.report(
                instance,
                Duty::LeakedState,
                &format!("FMU states that were never freed: {states}"),
            );
        }
        if let Some((duty, text)) =
            self.record.as_mut().and_then(|record| record.conduct.judge_run())
        {
            self.report(instance, duty, &text);
        }
        self.record.take().inspect(|record| record.recording.end());
    }

    fn report(&mut self, instance: &Instance, duty: Duty, text: &str) {
        if let Some(record) = &mut self.record {
            record.findings.report(Some(&instance.host.log), self.function, duty, text);
        }
    }
}

impl Drop for Witness {
    fn drop(&mut self) {
        end_turn(self.handle, self.record.take());
    }
}
