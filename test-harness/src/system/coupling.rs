//! Exchanges values between the members: at the start, and over one coupling step.

use anyhow::{Result, bail, ensure};

use super::loops::{self, Newton};
use super::member::Member;
use super::order::{Loop, Order, Stage};
use super::wiring::Wire;
use crate::files::value::Value;
use crate::importer::engine::{Ramp, Step};
use crate::importer::reporter::Reporter;

/// What an input is during a step.
#[derive(Clone, Copy, PartialEq)]
pub enum Hold {
    /// Its value at the start, or that at the end if its wire feeds through. This is of first order.
    Start,
    /// Its value at the end. A tiny step of this kind takes a jump through the system.
    End,
    /// The straight line between the two, which is of second order. Co-Simulation holds the first
    /// value for half the step, and the second for the rest. Each half is taken in this many steps.
    Line(u32),
}

/// How the values that go back and forth within a stage are made to agree.
enum Agreement {
    /// They are left at their guesses.
    None,
    Repeat,
    Solve(Newton),
}

pub struct Coupling<'f> {
    pub members: Vec<Member<'f>>,
    pub wires: Vec<Wire>,
    pub order: &'f Order,
    /// Each wire's value at the start of the step.
    pub before: Vec<Value>,
    /// And at its end, which is a guess until the wire's source has stepped.
    pub after: Vec<Value>,
    /// The system's inputs as they move, and each wire that one of them is on, with its place in the ramp.
    pub ramp: Ramp,
    pub ramped: Vec<(usize, usize)>,
    /// Each wire's value when the fixed step of its target began.
    sampled: Vec<Value>,
    last_start: f64,
    agreements: Vec<Agreement>,
}

impl<'f> Coupling<'f> {
    pub fn new(
        members: Vec<Member<'f>>,
        wires: &[Wire],
        order: &'f Order,
        values: &[Value],
    ) -> Self {
        Self {
            members,
            wires: wires.into(),
            order,
            before: values.into(),
            after: values.into(),
            ramp: Ramp::default(),
            ramped: Vec::new(),
            sampled: values.into(),
            last_start: f64::NEG_INFINITY,
            agreements: Vec::new(),
        }
    }

    /// Adds a wire from outside the system. Members must then be connected anew.
    pub fn add_wire(&mut self, wire: Wire, value: &Value) {
        self.wires.push(wire);
        [&mut self.before, &mut self.after, &mut self.sampled]
            .into_iter()
            .for_each(|it| it.push(value.clone()));
    }

    /// Gives a wire from outside its present value.
    pub fn set(&mut self, wire: usize, source: &Value) {
        self.after[wire] = self.wires[wire].carry(source);
        self.before[wire] = self.after[wire].clone();
    }

    pub fn has_ended(&self) -> bool {
        self.members.iter().any(Member::has_ended)
    }

    /// Makes all wires agree with their sources, in Initialization Mode.
    pub fn settle(&mut self) -> Result<()> {
        let backward = &self.order.backward;
        let first = self.values(backward);
        let mut guess = first.clone();
        for _ in 0..=backward.len() {
            let result = self.exchange(backward, &guess)?;
            if result == guess {
                return Ok(());
            }
            guess = result;
        }
        if !Newton::default().solve(first, &mut |guess| self.exchange(backward, guess))? {
            let mut loops = self.order.stages.iter().filter_map(|it| it.algebraic_loop.as_ref());
            let name = loops.next().map_or_else(|| self.names(backward), |it| it.name.clone());
            bail!("found no solution at the start for the algebraic loop {name}");
        }
        Ok(())
    }

    pub fn names(&self, wires: &[usize]) -> String {
        wires.iter().map(|&it| self.wires[it].names.join(" → ")).collect::<Vec<_>>().join(", ")
    }

    fn values(&self, wires: &[usize]) -> Vec<Value> {
        wires.iter().map(|&wire| self.after[wire].clone()).collect()
    }

    fn assume(&mut self, wires: &[usize], values: &[Value]) {
        wires.iter().zip(values).for_each(|(&wire, value)| self.after[wire].clone_from(value));
    }

    /// Sets and gets each member once. Gives what the wires then have, for which values were assumed.
    fn exchange(&mut self, wires: &[usize], assumed: &[Value]) -> Result<Vec<Value>> {
        self.assume(wires, assumed);
        for &index in self.order.stages.iter().flat_map(|stage| &stage.components) {
            self.members[index].take(|wire| &self.after[wire])?;
            self.members[index].give(&self.wires, &mut self.after)?;
        }
        Ok(self.values(wires))
    }

    /// Decides, after [`Self::settle`], what to do about each stage, and tells the user. `is_guessing`
    /// says whether steps will have good guesses, under error control.
    pub fn judge_stages(&mut self, is_guessing: bool, reporter: &Reporter) -> Result<()> {
        self.agreements.clear();
        for stage in &self.order.stages {
            let members = || stage.components.iter().map(|&it| &self.members[it]);
            let obstacle =
                members().find(|it| !it.can_roll_back() && !it.answers_at_once()).map(|it| it.name);
            let is_late = !is_guessing || members().any(|it| it.clock.is_some());
            let agreement = match (self.closed_loop(stage, reporter)?, obstacle) {
                (Some(name), Some(member)) => {
                    bail!("the algebraic loop {name} can't be solved, as {member} can't roll back")
                }
                (Some(name), None) => {
                    reporter.warn(format!("the algebraic loop {name} is solved in each step"));
                    Agreement::Solve(Newton::default())
                }
                (None, None) if stage.rounds > 1 => Agreement::Repeat,
                (None, Some(member)) if stage.rounds > 1 && is_late => {
                    reporter.warn(format!(
                        "{} arrives a step late, as {member} can't roll back",
                        self.names(&stage.torn)
                    ));
                    Agreement::None
                }
                (None, _) => Agreement::None,
            };
            self.agreements.push(agreement);
        }
        Ok(())
    }

    /// The name of a stage's algebraic loop, unless that is only there because dependencies are not declared.
    fn closed_loop<'s>(
        &mut self,
        stage: &'s Stage,
        reporter: &Reporter,
    ) -> Result<Option<&'s str>> {
        let Some(Loop { name, is_declared }) = &stage.algebraic_loop else { return Ok(None) };
        if *is_declared
            || loops::is_closed(&self.values(&stage.torn), &mut |guess| {
                self.exchange(&stage.torn, guess)
            })?
        {
            return Ok(Some(name));
        }
        reporter.warn(format!(
            "{name} may be an algebraic loop, as dependencies are not declared; it is none at the start, \
             and is stepped as none"
        ));
        Ok(None)
    }

    /// `after` must hold the guesses for wires that point backwards.
    pub fn advance(&mut self, step: Step, hold: Hold) -> Result<()> {
        self.prepare(step)?;
        for (index, stage) in self.order.stages.iter().enumerate() {
            match &mut self.agreements[index] {
                Agreement::None => self.step_stage(stage, step, hold)?,
                agreement => {
                    let mut agreement = std::mem::replace(agreement, Agreement::None);
                    let agreed = self.agree(stage, &mut agreement, step, hold);
                    self.agreements[index] = agreement;
                    agreed?;
                }
            }
        }
        self.before.clone_from_slice(&self.after);
        Ok(())
    }

    /// Takes in what comes from outside, and samples the inputs of fixed steps that begin.
    fn prepare(&mut self, step: Step) -> Result<()> {
        for &(wire, place) in &self.ramped {
            self.after[wire] =
                self.wires[wire].carry(&Value::Float(self.ramp.value(place, step.to)));
        }
        for member in &mut self.members {
            let Some(clock) = member.clock else { continue };
            let began = member.instance.time() + clock.slack(step.from);
            if step.from <= began || self.last_start < began - 2.0 * clock.slack(step.from) {
                member
                    .input_wires()
                    .for_each(|wire| self.sampled[wire].clone_from(&self.before[wire]));
            }
            if clock.tick_after(member.instance.time()) <= step.to + clock.slack(step.to) {
                member.write_postponed(began)?;
            }
        }
        self.last_start = step.from;
        Ok(())
    }

    fn agree(
        &mut self,
        stage: &Stage,
        agreement: &mut Agreement,
        step: Step,
        hold: Hold,
    ) -> Result<()> {
        let stepping =
            stage.components.iter().copied().filter(|&it| !self.members[it].answers_at_once());
        let stepping: Vec<_> = stepping.collect();
        let take = |index: usize| Ok((index, self.members[index].with(|it| it.snapshot())?));
        let snapshots = stepping.into_iter().map(take).collect::<Result<Vec<_>>>()?;
        let (mut guess, guesses, mut is_first) =
            (self.values(&stage.torn), self.after.clone(), true);
        let mut round = |guess: &[Value]| {
            self.after.clone_from_slice(&guesses);
            self.assume(&stage.torn, guess);
            if std::mem::take(&mut is_first) {
                self.step_stage(stage, step, hold)?;
            } else {
                snapshots
                    .iter()
                    .try_for_each(|(index, snapshot)| self.members[*index].restore(snapshot))?;
                stage
                    .components
                    .iter()
                    .try_for_each(|&index| self.step_again(index, step, hold))?;
            }
            Ok(self.values(&stage.torn))
        };
        if let (Agreement::Solve(newton), Some(Loop { name, .. })) =
            (agreement, &stage.algebraic_loop)
        {
            ensure!(
                newton.solve(guess, &mut round)?,
                "found no solution for the algebraic loop {name}"
            );
        } else {
            for _ in 0..stage.rounds {
                guess = round(&guess)?;
            }
        }
        snapshots
            .into_iter()
            .try_for_each(|(index, snapshot)| self.members[index].with(|it| it.free(snapshot)))
    }

    #[inline]
    fn step_stage(&mut self, stage: &Stage, step: Step, hold: Hold) -> Result<()> {
        stage.components.iter().try_for_each(|&index| self.step_member(index, step, hold))
    }

    fn step_again(&mut self, index: usize, step: Step, hold: Hold) -> Result<()> {
        let member = &mut self.members[index];
        if !member.answers_at_once() {
            return self.step_member(index, step, hold);
        }
        if !member.has_ended() {
            member.follow([step.from, step.to], [&self.after; 2], &self.after)?;
        }
        member.give(&self.wires, &mut self.after)
    }

    #[inline]
    fn step_member(&mut self, index: usize, step: Step, hold: Hold) -> Result<()> {
        let Self { members, wires, order, before, after, sampled, .. } = self;
        let (member, feeds_through) =
            (&mut members[index], |wire| order.feeds_through.get(wire) == Some(&true));
        match (member.clock, hold) {
            _ if member.has_ended() => {}
            (Some(clock), _) => {
                while let Some(tick) =
                    member.next_event().filter(|&it| it <= step.to + clock.slack(step.to))
                {
                    member.take(
                        |wire| if feeds_through(wire) { &after[wire] } else { &sampled[wire] },
                    )?;
                    member.step(clock.step, tick)?;
                }
            }
            (None, Hold::Line(pieces)) => {
                for done in 0..2 * pieces {
                    let end = step.to
                        - step.length * f64::from(2 * pieces - 1 - done) / f64::from(2 * pieces);
                    if done % pieces == 0 && !member.has_ended() {
                        member.follow(
                            [step.from, step.to],
                            [before, after],
                            if done == 0 { before } else { after },
                        )?;
                    }
                    member.step(end - member.instance.time(), end)?;
                }
            }
            (None, _) => {
                member.take(|wire| {
                    if hold == Hold::End || feeds_through(wire) {
                        &after[wire]
                    } else {
                        &before[wire]
                    }
                })?;
                member.step(step.length, step.to)?;
            }
        }
        member.give(wires, after)
    }
}
