//! Audits one call on an instance.

use std::time::Duration;

use super::findings::Findings;
use super::history::Accepted;
use super::process::{Record, ThreadId, Turn, end_turn, process, take_turn};
use crate::audit::journal;
use crate::error::Rule;
use crate::error::{Error, Kind, Result};
use crate::instance::{Call, Instance, Mode};

/// A call lasts microseconds, so a race would seldom show. To widen the window, an instance's first
/// calls each pause.
const SLOW_CALLS: u64 = 300;
const PAUSE: Duration = Duration::from_micros(20);
const AFTER_FATAL: &str = "no call is allowed after Fatal";

pub struct Recorder {
    handle: usize,
    function: &'static str,
    has_waited: bool,
    /// `None` once the instance is freed.
    record: Option<Box<Record>>,
}

impl Recorder {
    /// Waits for any other call on the instance. `None` if the instance must not be touched.
    pub fn of(handle: usize, function: &'static str) -> Option<Self> {
        let recorder =
            |record, has_waited| Some(Self { handle, function, has_waited, record: Some(record) });
        let (rule, text) = match take_turn(handle) {
            Turn::Alone(record) => return recorder(record, false),
            Turn::Waited(record) => return recorder(record, true),
            Turn::Nested => (Rule::Overlap, "it was called from the log callback"),
            Turn::NoInstance if handle == 0 => (Rule::NullPointer, "the instance is NULL"),
            Turn::NoInstance => (Rule::FreedInstance, "the instance is freed, or never was one"),
        };
        Findings::default().report(None, function, rule, text);
        None
    }

    pub fn before(&mut self, instance: &Instance) -> Result {
        if self.has_waited {
            self.report(
                instance,
                Rule::Overlap,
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
        if knew || thread == ThreadId::current() {
            self.report(instance, Rule::AfterFatal, AFTER_FATAL);
        }
        Err(Error::new(AFTER_FATAL).of_kind(Kind::Fatal))
    }

    pub fn succeeded(&mut self, instance: &mut Instance, call: Call, mode_before: Mode) {
        let function = self.function;
        let Some(Record { variables, history, findings, value_log, .. }) =
            self.record.as_deref_mut()
        else {
            return;
        };
        for (rule, text) in
            history.judge(&Accepted { function, call, mode_before, instance, variables })
        {
            findings.report(Some(&instance.host.log), function, rule, &text);
        }
        value_log.follow(function, call, instance, variables);
        if !instance.mode.is_running() {
            // A promise holds for one run.
            instance.host.earliest_restore = f64::MIN;
        }
        if call == Call::Set && instance.present_capabilities().needs_own_process {
            process().is_taken = true;
            if process().instances_made > 1 {
                self.report(
                    instance,
                    Rule::SecondInstance,
                    "this process has made another instance",
                );
            }
        }
    }

    pub fn failed(&mut self, instance: &Instance, error: &Error) {
        let (function, is_discard) = (self.function, instance.discards(error));
        if let Some((rule, text)) = self
            .record
            .as_mut()
            .and_then(|it| it.history.judge_refusal(function, error, is_discard))
        {
            self.report(instance, rule, &text);
        }
        match error.kind() {
            Kind::Fatal => {
                process().fatal_on.get_or_insert(ThreadId::current());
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
        if let Some((rule, text)) =
            self.record.as_mut().and_then(|record| record.history.judge_run())
        {
            self.report(instance, rule, &text);
        }
        self.record.take().inspect(|record| record.value_log.end());
    }

    fn report(&mut self, instance: &Instance, rule: Rule, text: &str) {
        if let Some(record) = &mut self.record {
            record.findings.report(Some(&instance.host.log), self.function, rule, text);
        }
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        end_turn(self.handle, self.record.take());
    }
}
