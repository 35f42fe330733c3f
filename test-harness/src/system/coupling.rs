//! Exchanges values between the members: at the start, and over one coupling step.

use anyhow::{Result, bail, ensure};

use super::loops::{self, Newton};
use super::member::Member;
use super::order::{Loop, Order, Stage};
use super::wiring::Wire;
use crate::files::value::Value;
use crate::importer::link::Link;

/// What an input is during a step.
#[derive(Clone, Copy)]
pub enum Hold {
    /// Its value at the start, or that at the end if its wire is urgent.
    Whole,
    /// Its value at the start for the first half, and that at the end for the second. This is the
    /// trapezoidal rule. Each half is taken in this many steps.
    Halves(u32),
}

pub struct Coupling<'f> {
    pub members: Vec<Member<'f>>,
    pub wires: &'f [Wire],
    pub order: &'f Order,
    /// Each wire's value at the start of the step.
    pub before: Vec<Value>,
    /// And at its end, which is a guess until the wire's source has stepped.
    pub after: Vec<Value>,
    /// For each stage whose loop is solved in every step.
    solvers: Vec<Option<Newton>>,
}

impl<'f> Coupling<'f> {
    pub fn new(
        members: Vec<Member<'f>>,
        wires: &'f [Wire],
        order: &'f Order,
        values: &[Value],
    ) -> Self {
        Self {
            members,
            wires,
            order,
            before: values.into(),
            after: values.into(),
            solvers: Vec::new(),
        }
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
            let wires = || {
                backward
                    .iter()
                    .map(|&it| self.wires[it].names.join(" → "))
                    .collect::<Vec<_>>()
                    .join(", ")
            };
            bail!(
                "found no solution at the start for the algebraic loop {}",
                loops.next().map_or_else(wires, |it| it.name.clone())
            );
        }
        Ok(())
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
            self.members[index].give(self.wires, &mut self.after)?;
        }
        Ok(self.values(wires))
    }

    /// Decides, after [`Self::settle`], what to do about each algebraic loop, and tells the user.
    pub fn judge_loops(&mut self, link: &Link) -> Result<()> {
        self.solvers.clear();
        for Stage { components, algebraic_loop } in &self.order.stages {
            let is_solved = algebraic_loop
                .as_ref()
                .map_or(Ok(false), |it| self.judge_loop(it, components, link))?;
            self.solvers.push(is_solved.then(Newton::default));
        }
        Ok(())
    }

    /// Says whether it is to be solved in every step.
    fn judge_loop(
        &mut self,
        Loop { name, torn, is_declared }: &Loop,
        components: &[usize],
        link: &Link,
    ) -> Result<bool> {
        if !is_declared
            && !loops::is_closed(&self.values(torn), &mut |guess| self.exchange(torn, guess))?
        {
            link.warn(format!(
                "{name} may be an algebraic loop, as dependencies are not declared; it is none at the start, \
                 and is stepped as none"
            ));
            return Ok(false);
        }
        if let Some(obstacle) =
            components.iter().find_map(|&it| self.members[it].obstacle_to_retries(false))
        {
            bail!("the algebraic loop {name} can't be solved, as {obstacle}");
        }
        link.warn(format!("the algebraic loop {name} is solved in each step"));
        Ok(true)
    }

    /// `after` must hold the guesses for wires that point backwards.
    pub fn advance(&mut self, time: f64, step: f64, hold: Hold) -> Result<()> {
        for (index, stage) in self.order.stages.iter().enumerate() {
            match self.solvers[index].take().zip(stage.algebraic_loop.as_ref()) {
                Some((mut solver, circle)) => {
                    self.solve_stage(stage, circle, &mut solver, (time, step, hold))?;
                    self.solvers[index] = Some(solver);
                }
                None => self.step_stage(stage, (time, step, hold))?,
            }
        }
        self.before.clone_from_slice(&self.after);
        Ok(())
    }

    fn solve_stage(
        &mut self,
        stage: &Stage,
        circle: &Loop,
        solver: &mut Newton,
        step: (f64, f64, Hold),
    ) -> Result<()> {
        let take = |&index: &usize| Ok((index, self.members[index].with(|it| it.snapshot())?));
        let snapshots = stage.components.iter().map(take).collect::<Result<Vec<_>>>()?;
        let (guesses, mut is_first) = (self.after.clone(), true);
        let is_solved = solver.solve(self.values(&circle.torn), &mut |guess| {
            if !std::mem::take(&mut is_first) {
                snapshots
                    .iter()
                    .try_for_each(|(index, snapshot)| self.members[*index].restore(snapshot))?;
                self.after.clone_from_slice(&guesses);
            }
            self.assume(&circle.torn, guess);
            self.step_stage(stage, step).map(|()| self.values(&circle.torn))
        })?;
        ensure!(is_solved, "found no solution for the algebraic loop {}", circle.name);
        snapshots
            .into_iter()
            .try_for_each(|(index, snapshot)| self.members[index].with(|it| it.free(snapshot)))
    }

    #[inline]
    fn step_stage(&mut self, stage: &Stage, (time, step, hold): (f64, f64, Hold)) -> Result<()> {
        let Self { members, wires, order, before, after, .. } = self;
        for &index in &stage.components {
            let member = &mut members[index];
            match hold {
                Hold::Whole => {
                    member.take(|wire| {
                        if order.is_urgent[wire] { &after[wire] } else { &before[wire] }
                    })?;
                    member.step(time, step)?;
                }
                Hold::Halves(pieces) => {
                    let piece = step / f64::from(2 * pieces);
                    for done in 0..2 * pieces {
                        if member.has_ended() {
                            break;
                        }
                        member.take(
                            |wire| if done < pieces { &before[wire] } else { &after[wire] },
                        )?;
                        member.step(time + f64::from(done) * piece, piece)?;
                    }
                }
            }
            member.give(wires, after)?;
        }
        Ok(())
    }
}
