//! The witness of one call on an instance.

use std::time::Duration;

use super::conduct::Taken;
use super::findings::Findings;
use super::process::{File, Turn, end_turn, process, take_turn};
use crate::duty::Duty;
use crate::error::{Error, Kind, Result};
use crate::instance::{Call, Instance, Mode};

/// A call lasts microseconds, so a race would seldom show. An instance's first calls are drawn out.
const SLOW_CALLS: u64 = 300;
const PAUSE: Duration = Duration::from_micros(20);
const AFTER_FATAL: &str = "no call is allowed after Fatal";

pub struct Witness {
    handle: usize,
    function: &'static str,
    has_waited: bool,
    /// `None` once the instance is freed.
    file: Option<Box<File>>,
}

impl Witness {
    /// Waits for any other call on the instance. `None` if the instance must not be touched.
    pub fn of(handle: usize, function: &'static str) -> Option<Self> {
        let witness =
            |file, has_waited| Some(Self { handle, function, has_waited, file: Some(file) });
        let (duty, text) = match take_turn(handle) {
            Turn::Alone(file) => return witness(file, false),
            Turn::Waited(file) => return witness(file, true),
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
        if let Some(file) = self.file.as_mut().filter(|file| file.calls < SLOW_CALLS) {
            file.calls += 1;
            std::thread::sleep(PAUSE);
        }
        if process().has_returned_fatal {
            self.report(instance, Duty::AfterFatal, AFTER_FATAL);
            return Err(Error::new(AFTER_FATAL).of_kind(Kind::Fatal));
        }
        Ok(())
    }

    pub fn succeeded(&mut self, instance: &mut Instance, call: Call, mode_before: Mode) {
        let function = self.function;
        let Some(File { variables, conduct, findings, recording, .. }) = self.file.as_deref_mut()
        else {
            return;
        };
        for (duty, text) in
            conduct.judge(&Taken { function, call, mode_before, instance, variables })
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
        if let Some((duty, text)) =
            self.file.as_mut().and_then(|it| it.conduct.judge_refusal(function, error, is_discard))
        {
            self.report(instance, duty, &text);
        }
        if error.kind() == Kind::Fatal {
            process().has_returned_fatal = true;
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
        if let Some((duty, text)) = self.file.as_mut().and_then(|file| file.conduct.judge_run()) {
            self.report(instance, duty, &text);
        }
        self.file.take().inspect(|file| file.recording.end());
    }

    fn report(&mut self, instance: &Instance, duty: Duty, text: &str) {
        if let Some(file) = &mut self.file {
            file.findings.report(Some(&instance.host.log), self.function, duty, text);
        }
    }
}

impl Drop for Witness {
    fn drop(&mut self) {
        end_turn(self.handle, self.file.take());
    }
}
