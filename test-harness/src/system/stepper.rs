//! Takes a system from one time to another: in which steps, and with what word on their error.

use anyhow::{Result, ensure};

use super::coupling::{Coupling, Hold};
use super::drift::Drift;
use super::member::{Clock, Member};
use super::rollback_control::{Limits, RollbackControl};
use crate::importer::engine::{DEFAULT_STEPS, Step};
use crate::importer::reporter::Reporter;

/// Without rollback, a jump that nobody announces is late by up to a step, so there are more.
const STEPS_WITHOUT_ROLLBACK: [f64; 2] = [5e3, 2e5];
/// An error that was measured and could not be helped is worth a warning, or makes the run useless.
const NOTABLE_ERROR: f64 = 1e-3;
const USELESS_ERROR: f64 = 0.05;

enum Method<'f> {
    /// The fixed communication step of a rig.
    Fixed(Clock),
    Rollback(RollbackControl<'f>),
    /// Each step's length follows from how far the wires moved in the one before.
    Measured {
        next_step: f64,
    },
}

pub struct Stepper<'f> {
    method: Method<'f>,
    limits: Limits,
    drift: Drift,
    /// Whether a member that can vary its step takes a value from another.
    is_coupled: bool,
    /// How many more tiny steps a jump may need to get through the system.
    jump_steps: usize,
    /// For each wire, how far its target's input was from it, summed over time.
    lags: Vec<f64>,
    elapsed: f64,
}

/// What a run asks of its steps.
pub struct Settings {
    pub span: f64,
    pub tolerance: f64,
    /// The shortest that a component declares.
    pub default_step: Option<f64>,
    pub fixed: Option<Clock>,
    pub is_coupled: bool,
}

impl<'f> Stepper<'f> {
    pub fn new(
        coupling: &mut Coupling<'f>,
        Settings { span, tolerance, default_step, fixed, is_coupled }: Settings,
    ) -> Result<Self> {
        // A system at rest must not be stepped past all that follows.
        let sampling = default_step.unwrap_or(f64::INFINITY).min(span / DEFAULT_STEPS);
        let mut limits =
            Limits { span, shortest: 0.0, longest: 2.0 * sampling, tolerance: tolerance.max(1e-9) };
        let method = match fixed {
            Some(clock) => Method::Fixed(clock),
            None if coupling.members.iter().all(|it| it.clock.is_some() || it.can_roll_back()) => {
                Method::Rollback(RollbackControl::new(coupling, span)?)
            }
            None => {
                limits.longest = sampling.min(span / STEPS_WITHOUT_ROLLBACK[0]);
                Method::Measured { next_step: 0.0 }
            }
        };
        Ok(Self {
            method,
            limits,
            drift: Drift::default(),
            is_coupled,
            jump_steps: 0,
            lags: Vec::new(),
            elapsed: 0.0,
        })
    }

    /// Follows a write from outside.
    pub fn expect_jump(&mut self, coupling: &Coupling) {
        self.jump_steps = 1 + coupling.order.backward.len();
    }

    /// Gives the time reached, which is the step's end unless a member has ended the run.
    pub fn advance(&mut self, coupling: &mut Coupling, step: Step) -> Result<f64> {
        let mut time = step.from;
        while time < step.to && !coupling.has_ended() {
            self.limits.shortest = (1e-10 * self.limits.span).max(1e3 * f64::EPSILON * time.abs());
            let reached = match self.method {
                Method::Fixed(clock) => self.step_fixed(coupling, clock, time, step)?,
                _ => self.step_to_events(coupling, time, step.to)?,
            };
            self.elapsed += reached - time;
            time = reached;
        }
        Ok(time)
    }

    fn step_fixed(
        &mut self,
        coupling: &mut Coupling,
        clock: Clock,
        time: f64,
        whole: Step,
    ) -> Result<f64> {
        let slack = 1e3 * clock.slack(time);
        let tick = clock.tick_after(time + slack - 0.5 * clock.step);
        let end = if tick < whole.to - slack { tick } else { whole.to };
        let is_whole = (end - time - clock.step).abs() <= slack;
        let step =
            Step { from: time, length: if is_whole { clock.step } else { end - time }, to: end };
        self.drift.advance(coupling, step, Hold::Start)?;
        self.add_lags(coupling, |member| {
            Some(member.clock.map_or(0.0, |it| it.step).max(step.length))
        });
        Ok(end)
    }

    /// One step. A jump gets a tiny one of its own, which for an announced event ends at that event.
    fn step_to_events(&mut self, coupling: &mut Coupling, time: f64, end: f64) -> Result<f64> {
        let tiny = self.limits.shortest;
        let event = coupling.members.iter().filter_map(Member::next_event).reduce(f64::min);
        let event = event
            .filter(|&it| it <= end + tiny)
            .map(|it| if it >= end - tiny { end } else { it.max(time + tiny) });
        let reached = match event {
            Some(event) if event <= time + 3.0 * tiny => {
                self.expect_jump(coupling);
                self.pass_jump(coupling, time, event)?
            }
            _ if self.jump_steps > 0 => self.pass_jump(
                coupling,
                time,
                if end <= time + 3.0 * tiny { end } else { time + tiny },
            )?,
            _ => self.step_smoothly(
                coupling,
                time,
                event.map_or(end, |it| it - tiny.min(0.5 * (it - time))),
            )?,
        };
        Ok(reached)
    }

    fn pass_jump(&mut self, coupling: &mut Coupling, time: f64, end: f64) -> Result<f64> {
        self.drift.advance(coupling, Step::between(time, end), Hold::End)?;
        let has_jumped = |&wire: &usize| {
            self.drift.tracks[wire].change.abs() > 1e-6 * self.drift.tracks[wire].size
        };
        self.jump_steps =
            if coupling.order.backward.iter().any(has_jumped) { self.jump_steps - 1 } else { 0 };
        self.add_lags(coupling, |member| Some(member.clock?.step));
        Ok(end)
    }

    fn step_smoothly(&mut self, coupling: &mut Coupling, time: f64, end: f64) -> Result<f64> {
        let Limits { span, longest, tolerance, .. } = self.limits;
        let reached = match &mut self.method {
            _ if !self.is_coupled && (coupling.ramped.is_empty() || !coupling.ramp.moves()) => {
                self.drift.advance(coupling, Step::between(time, end), Hold::End).map(|()| end)?
            }
            Method::Rollback(control) => {
                let start: Vec<_> = coupling
                    .members
                    .iter()
                    .filter(|it| it.clock.is_some())
                    .flat_map(Member::input_wires)
                    .map(|wire| (wire, coupling.before[wire].number().unwrap_or(0.0)))
                    .collect();
                let reached = control.step(coupling, &mut self.drift, [time, end], self.limits)?;
                start.into_iter().for_each(|(wire, value)| {
                    self.drift.tracks[wire].change =
                        coupling.after[wire].number().unwrap_or(0.0) - value
                });
                reached
            }
            Method::Measured { next_step } => {
                // Holding an input in halves is off by about an eighth of its change at most, and far less where it is slow.
                let aim = 0.08 * tolerance.sqrt();
                let shortest = (span / STEPS_WITHOUT_ROLLBACK[1] * aim / 8e-4)
                    .min(0.1 * longest)
                    .max(self.limits.shortest);
                let wanted = next_step.min(longest).max(shortest);
                let pieces = ((end - time) / wanted - 1e-6).ceil();
                let step = Step::between(
                    time,
                    if pieces > 1.0 { time + (end - time) / pieces } else { end },
                );
                self.drift.advance(coupling, step, Hold::Line(1))?;
                let change = self
                    .drift
                    .tracks
                    .iter()
                    .zip(self.drift.sizes())
                    .map(|(it, size)| it.change.abs() / size)
                    .fold(0.0, f64::max);
                // It grows slowly, so that it stays short while jumps keep coming.
                *next_step = (step.length * aim / change).clamp(0.2 * wanted, 1.02 * wanted);
                self.lags.resize(coupling.wires.len(), 0.0);
                for wire in coupling
                    .members
                    .iter()
                    .filter(|it| it.clock.is_none())
                    .flat_map(Member::input_wires)
                {
                    self.lags[wire] += 0.5 * self.drift.tracks[wire].surprise.abs() * step.length;
                }
                step.to
            }
            Method::Fixed(_) => end,
        };
        self.add_lags(coupling, |member| Some(member.clock?.step));
        Ok(reached)
    }

    /// An input that is held over a step is off by half of its change, on average.
    fn add_lags(&mut self, coupling: &Coupling, step_of: impl Fn(&Member) -> Option<f64>) {
        self.lags.resize(coupling.wires.len(), 0.0);
        for member in &coupling.members {
            let Some(step) = step_of(member) else { continue };
            for wire in member
                .input_wires()
                .filter(|&it| coupling.order.is_integrated.get(it) == Some(&true))
            {
                self.lags[wire] += 0.5 * self.drift.tracks[wire].change.abs() * step;
            }
        }
    }

    /// Tells the user of the coupling error that is known to be left.
    pub fn report(&self, coupling: &Coupling, reporter: &Reporter) -> Result<()> {
        if let Method::Rollback(RollbackControl { first_miss: Some(time), .. }) = self.method {
            reporter.warn(format!(
                "the coupling error at t = {time} is past the tolerance even in the shortest step"
            ));
        }
        let errors =
            self.lags.iter().zip(self.drift.sizes()).map(|(lag, size)| lag / (self.elapsed * size));
        let worst = errors.enumerate().max_by(|a, b| a.1.total_cmp(&b.1));
        let Some((wire, error)) =
            worst.filter(|it| it.1 > NOTABLE_ERROR.max(self.limits.tolerance))
        else {
            return Ok(());
        };
        let finding = format!(
            "coupling error: {} is off by {:.2}% of its size on average",
            coupling.names(&[wire]),
            100.0 * error
        );
        let target =
            coupling.members.iter().find(|member| member.input_wires().any(|it| it == wire));
        let rigid = coupling.members.iter().find(|it| it.clock.is_none() && !it.can_roll_back());
        reporter.warn(
            match (&self.method, target.and_then(|it| Some((it.name, it.clock?.step)))) {
                (_, Some((name, step))) => {
                    format!("{finding}, as {name} takes fixed steps of {step} s")
                }
                (Method::Fixed(clock), _) => {
                    format!("{finding}, at the fixed step of {} s", clock.step)
                }
                _ => {
                    let finding = format!(
                        "{finding}, as {} can't roll back; try a shorter --step-size",
                        rigid.map_or("", |it| it.name)
                    );
                    ensure!(error < USELESS_ERROR, finding);
                    finding
                }
            },
        );
        Ok(())
    }
}
