//! Finds the calls that an instance accepts although the standard forbids them.

use super::findings::is_fmi2;
use super::variables::{Scalar, Variables};
use crate::error::Rule;
use crate::error::{Error, Kind};
use crate::instance::backend::Host;
use crate::instance::catalog::Section;
use crate::instance::{Call, Instance, Mode, clock_slack};

/// Fewer moves forward in time may be a look at the equations, and no integration.
const MOVES_OF_A_RUN: u32 = 5;
/// An importer may come "slightly further" than a timed event. This is relative to 1 s plus the time.
const LATENESS: f64 = 1e-6;

/// A call that the instance has accepted.
pub struct Accepted<'a> {
    pub function: &'static str,
    pub call: Call,
    pub mode_before: Mode,
    pub instance: &'a Instance,
    pub variables: &'a Variables,
}

/// A function's name without `fmi2` or `fmi3`.
pub fn verb(function: &str) -> &str {
    &function[4..]
}

pub fn is_get(function: &str) -> bool {
    matches!(verb(function), "GetFloat64" | "GetReal" | "GetBoolean")
}

pub fn is_set(function: &str) -> bool {
    matches!(verb(function), "SetFloat64" | "SetReal" | "SetBoolean")
}

/// What an importer has done since the instance was made, reset or restored. FMU states don't hold
/// this, so after a restore the importer gets the benefit of the doubt.
#[derive(Default)]
pub struct History {
    has_failed: bool,
    /// The function that was discarded, until it has worked.
    discarded: Option<&'static str>,
    is_set_up: bool,
    has_set_since_step: bool,
    is_asked_to_end: bool,
    event_waits: bool,
    needs_update: bool,
    /// An event has changed the states, and the importer has not read them since.
    has_unseen_jump: bool,
    next_event: Option<f64>,
    /// In Model Exchange, the earliest time that may be set, and that of the last completed step.
    earliest_time: Option<f64>,
    last_completed: Option<f64>,
    latest_time: Option<f64>,
    moves_forward: u32,
}

pub type Violations = Vec<(Rule, String)>;

impl History {
    pub fn judge(&mut self, accepted: &Accepted) -> Violations {
        let mut found = Violations::new();
        let &Accepted { function, call, mode_before, instance, .. } = accepted;
        if is_misplaced(accepted) {
            found.push((Rule::WrongState, format!("not allowed {mode_before}")));
        }
        self.judge_values(accepted, &mut found);
        self.judge_progress(accepted, &mut found);
        self.judge_events(accepted, &mut found);
        match verb(function) {
            "SetTime" => self.judge_time(&instance.host, &mut found),
            "GetContinuousStates" => self.has_unseen_jump = false,
            "SetContinuousStates" if self.has_unseen_jump => {
                found.push((
                    Rule::IgnoredJump,
                    "an event has changed the states, and they were not read again".into(),
                ));
            }
            "SetupExperiment" => self.is_set_up = true,
            "EnterInitializationMode" if is_fmi2(function) && !self.is_set_up => {
                found.push((Rule::WrongState, "fmi2SetupExperiment must come first".into()));
            }
            "Reset" | "SetFMUState" | "SetFMUstate" => {
                let (time, earliest) = (instance.host.time, instance.host.earliest_restore);
                if instance.mode.is_running() && time < earliest {
                    let promise = "noSetFMUStatePriorToCurrentPoint was true";
                    found.push((
                        Rule::BrokenPromise,
                        format!("the state is from t = {time}, but at t = {earliest} {promise}"),
                    ));
                }
                found.extend(self.judge_run());
                *self = Self { is_set_up: verb(function) != "Reset", ..Self::default() };
            }
            _ if call == Call::Terminate => found.extend(self.judge_run()),
            _ => {}
        }
        found
    }

    /// The rule that a refused call has broken, if the importer is to blame.
    pub fn judge_refusal(
        &mut self,
        function: &'static str,
        error: &Error,
        is_discard: bool,
    ) -> Option<(Rule, String)> {
        let violation = match error.kind() {
            Kind::Misuse(Rule::WrongState) if self.has_failed => {
                Some((Rule::AfterError, "the simulation can't go on after Error".into()))
            }
            Kind::Misuse(Rule::SkippedTime) if self.discarded.is_some() => {
                Some((Rule::AfterDiscard, format!("the last step was discarded: {error}")))
            }
            Kind::Misuse(rule) => Some((rule, error.to_string())),
            _ => None,
        };
        match is_discard {
            true => (self.discarded, self.has_set_since_step) = (Some(function), false),
            false => self.has_failed = true,
        }
        violation
    }

    fn judge_values(&mut self, accepted: &Accepted, found: &mut Violations) {
        let &Accepted { function, mode_before: mode, instance, variables, .. } = accepted;
        let mut complain = |rule, slots: &[usize], about: &dyn Fn(&Scalar) -> _| {
            found.extend(variables.violation(slots, about).map(|text| (rule, text)));
        };
        if is_get(function) {
            let (slots, is_as_float) = (instance.slots_last_got(), verb(function) != "GetBoolean");
            let is_state =
                |slot| variables.0.get(slot).is_some_and(|it| it.section == Section::State);
            self.has_unseen_jump &= !slots.iter().any(is_state);
            let is_after_set = mode == Mode::Step && self.has_set_since_step;
            complain(Rule::WrongType, &slots, &|it| {
                (it.is_boolean && is_as_float).then_some("is a Boolean")
            });
            complain(Rule::EarlyGet, &slots, &|it| it.against_get(mode, is_fmi2(function)));
            complain(Rule::GetAfterSet, &slots, &|_| {
                is_after_set.then_some("is got after a set, with no step between")
            });
        } else if is_set(function) {
            let slots = instance.slots_last_set();
            complain(Rule::NotSettable, &slots, &|it| it.against_set(mode, is_fmi2(function)));
            self.has_set_since_step |= mode == Mode::Step && !slots.is_empty();
        }
    }

    /// Whether the run goes on although the FMU has said that it can't, or not like that.
    fn judge_progress(
        &mut self,
        &Accepted { function, call, instance, .. }: &Accepted,
        found: &mut Violations,
    ) {
        let advances = matches!(call, Call::DoStep | Call::CompleteStep);
        if let Some(discarded) = self.discarded {
            let must_restore = discarded == "fmi2DoStep";
            if must_restore && (advances || call == Call::Set) {
                found.push((
                    Rule::AfterDiscard,
                    "after a discarded step, an FMU state must be restored first".into(),
                ));
            } else if call == Call::CompleteStep {
                found.push((
                    Rule::AfterDiscard,
                    format!("the step is kept, although {discarded} was discarded"),
                ));
            } else if !must_restore && function == discarded {
                self.discarded = None;
            }
        }
        if advances {
            if self.is_asked_to_end {
                found.push((Rule::AfterEnd, "the FMU has asked to end the simulation".into()));
            }
            self.is_asked_to_end |= instance.host.last_step.terminates;
            self.has_set_since_step = false;
        }
    }

    fn judge_events(
        &mut self,
        &Accepted { call, mode_before, instance, .. }: &Accepted,
        found: &mut Violations,
    ) {
        let Host { time, last_step, last_update, .. } = instance.host;
        match call {
            Call::ExitInitialization | Call::EnterEvent if mode_before != Mode::Event => {
                (self.event_waits, self.needs_update, self.has_set_since_step) =
                    (false, true, false);
                self.earliest_time = Some(time);
            }
            Call::Update => {
                (self.needs_update, self.next_event) =
                    (last_update.needs_update, last_update.next_time);
                self.has_unseen_jump |=
                    last_update.state_changed && instance.count(Section::State) > 0;
            }
            Call::EnterStep | Call::EnterContinuous if self.needs_update => {
                found.push((
                    Rule::UnfinishedEvent,
                    format!("at t = {time} the discrete states still need an update"),
                ));
            }
            Call::DoStep | Call::CompleteStep => {
                let was_waiting = std::mem::replace(&mut self.event_waits, last_step.needs_event);
                if was_waiting {
                    found.push((
                        Rule::IgnoredEvent,
                        "the step before this one asked for Event Mode".into(),
                    ));
                }
            }
            _ => {}
        }
        if call == Call::CompleteStep {
            if let Some(due) =
                self.next_event.filter(|due| time - due > LATENESS * (1.0 + due.abs()))
            {
                found.push((
                    Rule::IgnoredEvent,
                    format!("the step ends at t = {time}, past the event at t = {due}"),
                ));
            }
            let second_last = self.last_completed.replace(time);
            self.earliest_time = self.earliest_time.into_iter().chain(second_last).reduce(f64::max);
        }
    }

    fn judge_time(&mut self, &Host { time, stop_time, .. }: &Host, found: &mut Violations) {
        let slack = clock_slack(time, 1e-6, 1e-9);
        if let Some(earliest) = self.earliest_time.filter(|&earliest| time < earliest - slack) {
            let limit = "the start, the last event or the second last completed step";
            found.push((
                Rule::BackwardTime,
                format!("t = {time} is before {limit}, at t = {earliest}"),
            ));
        }
        if let Some(stop) = stop_time.filter(|&stop| time > stop + slack) {
            found.push((Rule::PastStopTime, format!("t = {time} is past the stop time {stop}")));
        }
        if self.latest_time.is_none_or(|latest| time > latest) {
            (self.latest_time, self.moves_forward) =
                (Some(time), self.moves_forward.saturating_add(1));
        }
    }

    /// The violation that only the end of a run can show.
    pub fn judge_run(&mut self) -> Option<(Rule, String)> {
        let text = "time has gone on without one completed integrator step, which this FMU needs";
        (std::mem::take(&mut self.moves_forward) >= MOVES_OF_A_RUN
            && self.last_completed.is_none()
            && !self.has_failed
            && self.discarded.is_none())
        .then(|| (Rule::UncompletedStep, text.into()))
    }
}

/// Whether the instance takes the call in a mode in which the standard has no place for it.
fn is_misplaced(&Accepted { function, call, mode_before, .. }: &Accepted) -> bool {
    match (call, mode_before) {
        (Call::Integrate, Mode::Event)
        | (Call::Extrapolate, Mode::Instantiated | Mode::Initialization) => true,
        (Call::EnterEvent, Mode::Event) => !is_fmi2(function),
        (Call::ReadVector, Mode::Instantiated) => {
            !function.starts_with("fmi3GetNumberOf") && !function.starts_with("fmi2GetNominals")
        }
        _ => false,
    }
}
