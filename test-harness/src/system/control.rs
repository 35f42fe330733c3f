//! Chooses coupling steps so that the coupling error stays within a tolerance.
//!
//! Each step is tried twice: as one coupling step, and as two. Members take the same four steps
//! both times, so their own errors cancel, and the difference is the coupling's.

use anyhow::{Result, ensure};
use model_description::{Causality, Variability, Variable};

use super::coupling::{Coupling, Hold};
use crate::files::value::Value;
use crate::importer::instance::Experiment;
use crate::importer::link::Link;
use crate::importer::selection::Selection;
use crate::importer::state::Snapshot;

/// A signal without a nominal value is judged as if it had been at least this large.
const LEAST_SIZE: f64 = 1e-3;
/// So many steps in a row that miss the tolerance at the shortest length end the run.
const MOST_FORCED_STEPS: u32 = 1000;

pub struct Control<'f> {
    tolerance: f64,
    /// The length of the run.
    span: f64,
    longest: f64,
    next_step: f64,
    /// Each member's continuous outputs and states.
    watched: Vec<Selection<'f>>,
    /// The largest that each of those values has been, and each wire's.
    sizes: Vec<f64>,
    wire_sizes: Vec<f64>,
    /// How fast each wire moved last.
    slopes: Vec<f64>,
    forced_steps: u32,
    has_warned: bool,
}

impl<'f> Control<'f> {
    /// No step is longer than any member's default one, so that none steps over what it shows.
    pub fn new(coupling: &Coupling<'f>, tolerance: f64, experiment: Experiment) -> Self {
        let (mut watched, mut longest) = (Vec::new(), f64::INFINITY);
        for instance in coupling.members.iter().map(|member| &member.instance) {
            let (fmu, description) = (instance.fmu(), instance.fmu().description());
            let is_watched = |it: &&Variable| {
                it.causality == Causality::Output && it.variability() == Variability::Continuous
            };
            let rates = description.model_structure.continuous_state_derivatives.iter();
            let states = rates
                .filter_map(|it| fmu.variable_at(fmu.variable_at(it.value_reference)?.derivative?));
            watched.push(instance.select_variables(
                description.model_variables.iter().filter(is_watched).chain(states),
            ));
            longest = description
                .default_experiment
                .and_then(|it| it.step_size)
                .filter(|&it| it > 0.0)
                .map_or(longest, |it| longest.min(4.0 * it));
        }
        let variables = watched.iter().flat_map(|it| it.places()).map(|it| it.0);
        let span = experiment
            .stop_time
            .map(|stop| stop - experiment.start_time)
            .filter(|&it| it > 0.0)
            .unwrap_or(1.0);
        Self {
            tolerance,
            span,
            longest: longest.min(span / 50.0),
            next_step: 1e-6 * span,
            sizes: variables.map(|it| it.nominal.map_or(LEAST_SIZE, f64::abs)).collect(),
            watched,
            wire_sizes: vec![LEAST_SIZE; coupling.wires.len()],
            slopes: vec![0.0; coupling.wires.len()],
            forced_steps: 0,
            has_warned: false,
        }
    }

    /// Gives the time reached, which is `end` unless a member has ended the run.
    pub fn advance(
        &mut self,
        coupling: &mut Coupling,
        mut time: f64,
        end: f64,
        link: &Link,
    ) -> Result<f64> {
        while time < end && !coupling.members.iter().any(|member| member.has_ended()) {
            let snapshots =
                coupling.members.iter_mut().map(|member| member.with(|it| it.snapshot()));
            let (snapshots, values) =
                (snapshots.collect::<Result<Vec<_>>>()?, coupling.before.clone());
            time = self.take_step(coupling, (&snapshots, &values), time, end, link)?;
            for (member, snapshot) in coupling.members.iter_mut().zip(snapshots) {
                member.with(|it| it.free(snapshot))?;
            }
        }
        Ok(time)
    }

    fn take_step(
        &mut self,
        coupling: &mut Coupling,
        start: (&[Snapshot], &[Value]),
        time: f64,
        end: f64,
        link: &Link,
    ) -> Result<f64> {
        // The method is of second order, so this makes the error of the whole run go with the tolerance.
        let allowed = self.tolerance.powf(1.5).max(1e-13);
        let shortest = (1e-10 * self.span).max(1e3 * f64::EPSILON * time.abs());
        loop {
            let pieces = ((end - time) / self.next_step.min(self.longest).max(shortest)).ceil();
            let step = (end - time) / pieces;
            let (error, slopes) = self.attempt(coupling, start, time, step)?;
            let (is_within, is_shortest) =
                (error <= allowed, step <= shortest || self.next_step <= shortest);
            let factor = (0.9 * (allowed / error).cbrt()).clamp(0.2, 3.0);
            // A step that the end has cut short says nothing against a longer one.
            self.next_step =
                if factor >= 1.0 { self.next_step.max(step * factor) } else { step * factor };
            if is_within || is_shortest {
                self.slopes = slopes;
                self.forced_steps = if is_within { 0 } else { self.forced_steps + 1 };
                ensure!(
                    self.forced_steps < MOST_FORCED_STEPS,
                    "no coupling step at t = {time} is short enough for the tolerance"
                );
                if error > self.tolerance && !std::mem::replace(&mut self.has_warned, true) {
                    link.warn(format!("the coupling error at t = {time} is past the tolerance even in the shortest step"));
                }
                return Ok(if pieces == 1.0 { end } else { time + step });
            }
            roll_back(coupling, start)?;
        }
    }

    /// Leaves the members at the end of the finer try. Gives the error, and the wires' last slopes.
    fn attempt(
        &mut self,
        coupling: &mut Coupling,
        start: (&[Snapshot], &[Value]),
        time: f64,
        step: f64,
    ) -> Result<(f64, Vec<f64>)> {
        let half = step / 2.0;
        advance_with_guesses(coupling, &self.slopes, (time, step), 2)?;
        let coarse = self.read(coupling)?;
        roll_back(coupling, start)?;
        let first = advance_with_guesses(coupling, &self.slopes, (time, half), 1)?;
        let second = advance_with_guesses(coupling, &first, (time + half, half), 1)?;
        let fine = self.read(coupling)?;

        let mut error = 0.0_f64;
        for ((coarse, fine), size) in coarse.into_iter().zip(fine).zip(&mut self.sizes) {
            *size = size.max(fine.abs().min(coarse.abs()));
            error = error.max((coarse - fine).abs() / *size);
        }
        // A member may hide its states. What it can have gathered is the area between the two tries.
        for (index, size) in self.wire_sizes.iter_mut().enumerate() {
            *size = size.max(coupling.after[index].number().unwrap_or(0.0).abs());
            error = error.max(
                (second[index] - first[index]).abs() * half * half / (2.0 * self.span * *size),
            );
        }
        Ok((error, second))
    }

    fn read(&mut self, coupling: &mut Coupling) -> Result<Vec<f64>> {
        for (member, selection) in coupling.members.iter_mut().zip(&mut self.watched) {
            member.with(|it| it.read(selection))?;
        }
        Ok(self.watched.iter().flat_map(Selection::numbers).collect())
    }
}

fn roll_back(coupling: &mut Coupling, (snapshots, values): (&[Snapshot], &[Value])) -> Result<()> {
    coupling.before.clone_from_slice(values);
    coupling.after.clone_from_slice(values);
    coupling.members.iter_mut().zip(snapshots).try_for_each(|(member, it)| member.restore(it))
}

/// One coupling step, in which wires that point backwards are taken to keep their slopes. Gives the
/// slopes that all had in it.
fn advance_with_guesses(
    coupling: &mut Coupling,
    slopes: &[f64],
    (time, step): (f64, f64),
    pieces: u32,
) -> Result<Vec<f64>> {
    let number = |value: &Value| value.number().unwrap_or(0.0);
    let before: Vec<_> = coupling.before.iter().map(number).collect();
    for &index in coupling.order.backward.iter().filter(|&&it| coupling.wires[it].is_continuous) {
        let (wire, guess) = (&coupling.wires[index], before[index] + slopes[index] * step);
        coupling.after[index] =
            Value::from_number(guess.max(wire.range[0]).min(wire.range[1]), wire.kind)?;
    }
    coupling.advance(time, step, Hold::Halves(pieces))?;
    Ok(coupling
        .after
        .iter()
        .zip(before)
        .map(|(after, before)| (number(after) - before) / step)
        .collect())
}
