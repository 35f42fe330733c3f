//! When the faults that the `audit.` parameters ask for are due, and which have been injected.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use fmu_runtime_derive::Variables;

use super::parameters::Faults;
use crate::audit::journal;
use crate::error::{Error, Kind, Result, demand};
use crate::instance::backend::{Backend, Host, Update};
use crate::instance::catalog::reference_of;
use crate::instance::log::Category;

const STORM_EVENTS: f64 = 50.0;
const STORM_ROUNDS: f64 = 3.0;

/// The part of a schedule that FMU states hold.
#[derive(Variables)]
pub struct Progress<T = f64> {
    /// When the next fault is due, once the run has started.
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
pub struct Schedule {
    pub progress: Progress,
    /// No rollback undoes this, or an importer could never get past the step by repeating it.
    has_discarded: Arc<AtomicBool>,
}

/// Tells the harness that this fault was injected.
fn report_injected(fault: &str, time: f64) {
    journal::write(&[&"played", &fault, &time]);
}

impl Schedule {
    pub fn start(&mut self, faults: &Faults, time: f64) {
        self.progress = Progress { due: time + faults.time, ..Progress::default() };
    }

    fn is_due(&self, time: f64) -> bool {
        time >= self.progress.due
    }

    /// Fails the work that leads to this time, if a Discard, Error or Fatal is due.
    pub fn fail_if_due(&self, faults: &Faults, time: f64) -> Result {
        if self.is_due(time) && faults.discard && !self.has_discarded.swap(true, Ordering::Relaxed)
        {
            return Err(failure("discard", Kind::Discard, time));
        }
        self.fail_for_good_if_due(faults, time)
    }

    /// The same for a call that may not be discarded.
    pub fn fail_for_good_if_due(&self, faults: &Faults, time: f64) -> Result {
        match self.is_due(time) {
            true if faults.fatal => Err(failure("fatal", Kind::Fatal, time)),
            true if faults.error => Err(failure("error", Kind::Model, time)),
            _ => Ok(()),
        }
    }

    pub fn step(
        &mut self,
        faults: &Faults,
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
            is_usual || !faults.fixed_step,
            "the step is {step} s, but must stay {usual} s"
        );
        self.fail_if_due(faults, end)?;

        let storms = faults.event_storm && host.event_handling.event_mode;
        let stops = self.is_due(end)
            && host.event_handling.early_return
            && (faults.early_return || faults.end || storms);
        // A stop at either end of the step would be no early return.
        let length =
            Some(self.progress.due - start).filter(|it| (0.001..0.999).contains(&(it / step)));
        let length = if stops { length.unwrap_or(0.5 * step) } else { step };
        plant.step(host, length)?;
        if stops && host.last_step.ended_at.is_none() {
            host.last_step.ended_at = Some(start + length);
            faults.early_return.then(|| report_injected("earlyReturn", start + length));
            self.progress.due = start + length;
        }
        self.progress.has_returned_early = host.last_step.ended_at.is_some();

        let reached = host.last_step.ended_at.unwrap_or(end);
        host.last_step.needs_event |= storms && self.is_due(reached);
        self.conclude_step(faults, host, reached, storms);
        Ok(())
    }

    /// Injects the faults that come after a step, whether the FMU or an outside solver took it.
    pub fn conclude_step(&mut self, faults: &Faults, host: &mut Host, time: f64, storms: bool) {
        if !self.is_due(time) || self.progress.rounds > 0.0 {
            return;
        }
        if faults.warning {
            host.warn(&"a warning, as audit.warning asks");
            report_injected("warning", time);
        }
        if faults.awkward_log {
            host.last_step.warned = true;
            awkward_messages()
                .iter()
                .for_each(|it| host.log.write_verbatim(Category::Warnings, it));
            host.log.is_on(Category::Warnings).then(|| report_injected("awkwardLog", time));
        }
        if faults.end {
            host.last_step.terminates = true;
            report_injected("end", time);
        }
        // An outside solver may ask for the derivatives at this time only after it has kept its step.
        let owes_discard = faults.discard && !self.has_discarded.load(Ordering::Relaxed);
        if !storms && !owes_discard {
            self.progress.due = f64::MAX;
        }
    }

    /// Adds a round of the storm to the plant's events. Its events come `spacing` apart.
    pub fn storm(&mut self, update: &mut Update, time: f64, spacing: f64) {
        if self.is_due(time) {
            self.progress.rounds += 1.0;
            (self.progress.rounds == 1.0).then(|| report_injected("eventStorm", time));
            update.needs_update = self.progress.rounds % STORM_ROUNDS != 0.0;
            if self.progress.rounds >= STORM_EVENTS * STORM_ROUNDS {
                self.progress.due = f64::MAX;
            } else if !update.needs_update {
                self.progress.due = time + spacing;
            }
        }
    }

    /// When the next fault is due, if one is.
    pub fn next_time(&self) -> Option<f64> {
        Some(self.progress.due).filter(|&due| due < f64::MAX)
    }
}

fn failure(fault: &str, kind: Kind, time: f64) -> Error {
    report_injected(fault, time);
    Error::new(format_args!("a failure at t = {time}, as audit.{fault} asks")).of_kind(kind)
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
