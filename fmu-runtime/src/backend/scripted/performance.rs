//! What the script asks, and how far a run has come with it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use fmu_runtime_derive::Variables;

use super::script::Script;
use crate::backend::seam::{Backend, Host, Update};
use crate::catalog::reference_of;
use crate::error::{Error, Kind, Result, demand};
use crate::journal;
use crate::log::Category;

const STORM_EVENTS: f64 = 50.0;
const STORM_ROUNDS: f64 = 3.0;

/// FMU states hold this.
#[derive(Variables)]
pub struct Progress<T = f64> {
    /// When the script is next due, once the run has started.
    #[internal(start = f64::MAX)]
    due: T,
    /// How many rounds of the storm's events have been run.
    #[internal]
    rounds: T,
    /// The size of the first step, or 0 before it.
    #[internal]
    usual_step: T,
    /// After an early return, a step of another size may lead back to the grid.
    #[internal]
    has_returned_early: bool,
}

#[derive(Clone, Default)]
pub struct Performance {
    pub progress: Progress,
    /// No rollback undoes this, or an importer could never get past the step by repeating it.
    has_discarded: Arc<AtomicBool>,
}

/// Tells the harness that the importer got this far.
fn played(cue: &str, time: f64) {
    journal::write(&[&"played", &cue, &time]);
}

impl Performance {
    pub fn start(&mut self, script: &Script, time: f64) {
        self.progress = Progress { due: time + script.time, ..Progress::default() };
    }

    fn is_due(&self, time: f64) -> bool {
        time >= self.progress.due
    }

    /// Fails the work that leads to this time, if the script says so.
    pub fn fail_on_cue(&self, script: &Script, time: f64) -> Result {
        if self.is_due(time) && script.discard && !self.has_discarded.swap(true, Ordering::Relaxed)
        {
            return Err(failure("discard", Kind::Discard, time));
        }
        self.break_down_on_cue(script, time)
    }

    /// The same for a call that may not be discarded.
    pub fn break_down_on_cue(&self, script: &Script, time: f64) -> Result {
        match self.is_due(time) {
            true if script.fatal => Err(failure("fatal", Kind::Fatal, time)),
            true if script.error => Err(failure("error", Kind::Model, time)),
            _ => Ok(()),
        }
    }

    pub fn step(
        &mut self,
        script: &Script,
        plant: &mut dyn Backend,
        host: &mut Host,
        step: f64,
    ) -> Result {
        let (start, end) = (host.time, host.time + step);
        if self.progress.usual_step == 0.0 {
            self.progress.usual_step = step;
        }
        let usual = self.progress.usual_step;
        let is_usual = self.progress.has_returned_early
            || (step - usual).abs() <= 1e-9 * usual + 8.0 * f64::EPSILON * end.abs();
        demand!(
            FixedStep,
            is_usual || !script.fixed_step,
            "the step is {step} s, but must stay {usual} s"
        );
        self.fail_on_cue(script, end)?;

        let storms = script.event_storm && host.handover.event_mode;
        let stops = self.is_due(end)
            && host.handover.early_return
            && (script.early_return || script.end || storms);
        // A stop at either end of the step would be no early return.
        let length =
            Some(self.progress.due - start).filter(|it| (0.001..0.999).contains(&(it / step)));
        let length = if stops { length.unwrap_or(0.5 * step) } else { step };
        plant.step(host, length)?;
        if stops && host.outcome.ended_at.is_none() {
            host.outcome.ended_at = Some(start + length);
            script.early_return.then(|| played("earlyReturn", start + length));
            self.progress.due = start + length;
        }
        self.progress.has_returned_early = host.outcome.ended_at.is_some();

        let reached = host.outcome.ended_at.unwrap_or(end);
        host.outcome.needs_event |= storms && self.is_due(reached);
        self.conclude_step(script, host, reached, storms);
        Ok(())
    }

    /// Does what follows a step that the FMU or an outside solver has taken.
    pub fn conclude_step(&mut self, script: &Script, host: &mut Host, time: f64, storms: bool) {
        if !self.is_due(time) || self.progress.rounds > 0.0 {
            return;
        }
        if script.warning {
            host.warn(&"a warning, as audit.warning asks");
            played("warning", time);
        }
        if script.awkward_log {
            host.outcome.warned = true;
            awkward_messages()
                .iter()
                .for_each(|it| host.log.write_verbatim(Category::Warnings, it));
            host.log.is_on(Category::Warnings).then(|| played("awkwardLog", time));
        }
        if script.end {
            host.outcome.terminates = true;
            played("end", time);
        }
        // An outside solver may ask for the derivatives at this time only after it has kept its step.
        let owes_discard = script.discard && !self.has_discarded.load(Ordering::Relaxed);
        if !storms && !owes_discard {
            self.progress.due = f64::MAX;
        }
    }

    /// Adds a round of the storm to the plant's events. Its events come `spacing` apart.
    pub fn storm(&mut self, update: &mut Update, time: f64, spacing: f64) {
        if self.is_due(time) {
            self.progress.rounds += 1.0;
            (self.progress.rounds == 1.0).then(|| played("eventStorm", time));
            update.needs_update = self.progress.rounds % STORM_ROUNDS != 0.0;
            if self.progress.rounds >= STORM_EVENTS * STORM_ROUNDS {
                self.progress.due = f64::MAX;
            } else if !update.needs_update {
                self.progress.due = time + spacing;
            }
        }
    }

    /// When the script is next due, if it ever is.
    pub fn next_time(&self) -> Option<f64> {
        Some(self.progress.due).filter(|&due| due < f64::MAX)
    }
}

fn failure(cue: &str, kind: Kind, time: f64) -> Error {
    played(cue, time);
    Error::new(format_args!("a failure at t = {time}, as audit.{cue} asks")).of_kind(kind)
}

fn awkward_messages() -> [String; 7] {
    [
        "no format: 100% %s %s %s %s %n %d {} {0} {name} ${HOME} \\n".into(),
        format!("a reference #{}#, and an escaped ## sign", reference_of("audit.time")),
        "two\nlines, and a\ttab".into(),
        "UTF-8: 5 µΩ at 20 °C, 温度, 🚀".into(),
        r#"markup: <b>&amp;</b> ]]> "quoted", 'too'; =1+1"#.into(),
        String::new(),
        "a long one ".repeat(9091),
    ]
}
