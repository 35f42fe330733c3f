//! Chooses coupling steps so that the coupling error stays within a tolerance, by step doubling.
//!
//! Each step is tried twice: as one coupling step, and as two. Members take the same four steps
//! both times, so their own errors cancel, and the difference is the coupling's.

use anyhow::{Result, ensure};
use model_description::{Causality, Variability, Variable, VariableType};

use super::coupling::{Coupling, Hold};
use super::drift::{Drift, LEAST_SIZE};
use super::member::Member;
use crate::files::value::Value;
use crate::importer::engine::Step;
use crate::importer::link::is_discard;
use crate::importer::selection::Selection;
use crate::importer::state::Snapshot;

/// So many steps in a row that miss the tolerance at the shortest length end the run.
const MOST_FORCED_STEPS: u32 = 1000;

/// The lengths that steps keep to.
#[derive(Clone, Copy)]
pub struct Limits {
    /// The length of the run.
    pub span: f64,
    pub shortest: f64,
    pub longest: f64,
    pub tolerance: f64,
}

pub struct RollbackControl<'f> {
    next_step: f64,
    watched: Vec<Watched<'f>>,
    forced_steps: u32,
    /// When a step first missed the tolerance even at the shortest length.
    pub first_miss: Option<f64>,
    snapshots: Vec<Snapshot>,
    start: (Vec<Value>, Drift),
}

/// The continuous outputs and states of a member that can vary its step.
struct Watched<'f> {
    member: usize,
    selection: Selection<'f>,
    gauges: Vec<Gauge>,
}

struct Gauge {
    /// The largest that the value has been, or its nominal value.
    size: f64,
    /// How much of it is lost in rounding.
    precision: f64,
    /// Whether an error in it stays for the rest of the run, as in a state.
    lasts: bool,
    coarse: f64,
}

impl<'f> Watched<'f> {
    fn new(index: usize, member: &mut Member<'f>) -> Result<Self> {
        let (fmu, description) = (member.instance.fmu(), member.instance.fmu().description());
        let rates = description.model_structure.continuous_state_derivatives.iter();
        let states: Vec<_> = rates
            .filter_map(|it| fmu.variable_at(fmu.variable_at(it.value_reference)?.derivative?))
            .collect();
        let is_output = |it: &&Variable| {
            it.causality == Causality::Output && it.variability() == Variability::Continuous
        };
        let outputs = description.model_variables.iter().filter(is_output);
        let mut selection = member.instance.select_variables(states.iter().copied().chain(outputs));
        member.with(|it| it.read(&mut selection))?;
        let state_values =
            member.instance.select_variables(states.iter().copied()).numbers().count();
        let gauge = |(index, ((variable, _), start)): (usize, ((&Variable, _), f64))| Gauge {
            size: description.nominal_of(variable).unwrap_or(0.0).max(start.abs()),
            precision: if variable.variable_type == VariableType::Float32 { 3e-7 } else { 1e-15 },
            // A member that declares no states may hide them.
            lasts: index < state_values || states.is_empty(),
            coarse: 0.0,
        };
        let gauges = selection
            .places()
            .into_iter()
            .zip(selection.numbers())
            .enumerate()
            .map(gauge)
            .collect();
        Ok(Self { member: index, selection, gauges })
    }
}

impl<'f> RollbackControl<'f> {
    pub fn new(coupling: &mut Coupling<'f>, span: f64) -> Result<Self> {
        let varying = coupling.members.iter_mut().enumerate().filter(|it| it.1.clock.is_none());
        let watched =
            varying.map(|(index, member)| Watched::new(index, member)).collect::<Result<_>>()?;
        let (snapshots, start) = Default::default();
        Ok(Self {
            next_step: 1e-6 * span,
            watched,
            forced_steps: 0,
            first_miss: None,
            snapshots,
            start,
        })
    }

    /// Takes one step towards `end`, and gives the time reached.
    pub fn step(
        &mut self,
        coupling: &mut Coupling,
        drift: &mut Drift,
        [time, end]: [f64; 2],
        limits: Limits,
    ) -> Result<f64> {
        for watched in &self.watched {
            self.snapshots.push(coupling.members[watched.member].with(|it| it.snapshot())?);
        }
        self.start.0.clone_from(&coupling.before);
        self.start.1.tracks.clone_from(&drift.tracks);
        let reached = self.find_step(coupling, drift, [time, end], limits)?;
        for (watched, snapshot) in self.watched.iter().zip(self.snapshots.drain(..)) {
            coupling.members[watched.member].with(|it| it.free(snapshot))?;
        }
        Ok(reached)
    }

    fn find_step(
        &mut self,
        coupling: &mut Coupling,
        drift: &mut Drift,
        [time, end]: [f64; 2],
        limits: Limits,
    ) -> Result<f64> {
        let mut most_growth = 3.0;
        loop {
            let wanted = self.next_step.min(limits.longest).max(limits.shortest);
            let pieces = ((end - time) / wanted - 1e-6).ceil();
            let step =
                Step::between(time, if pieces > 1.0 { time + (end - time) / pieces } else { end });
            let is_shortest = step.length <= limits.shortest || wanted <= limits.shortest;
            let error = match self.attempt(coupling, drift, step, limits) {
                Err(refusal) if is_discard(&refusal) && !is_shortest => f64::INFINITY,
                other => other?,
            };
            let factor = (0.85 / error.sqrt()).clamp(0.2, most_growth);
            // A step that the end has cut short says nothing against a longer one.
            self.next_step =
                if factor >= 1.0 { wanted.max(step.length * factor) } else { step.length * factor };
            if error <= 1.0 || is_shortest {
                self.forced_steps = if error <= 1.0 { 0 } else { self.forced_steps + 1 };
                ensure!(
                    self.forced_steps < MOST_FORCED_STEPS,
                    "no coupling step at t = {time} is short enough for the tolerance"
                );
                self.first_miss =
                    self.first_miss.or((error * lasting_share(step, limits) > 1.0).then_some(time));
                return Ok(step.to);
            }
            most_growth = 1.0;
            self.roll_back(coupling, drift)?;
        }
    }

    fn roll_back(&self, coupling: &mut Coupling, drift: &mut Drift) -> Result<()> {
        coupling.before.clone_from(&self.start.0);
        coupling.after.clone_from(&self.start.0);
        drift.tracks.clone_from(&self.start.1.tracks);
        let mut saved = self.watched.iter().zip(&self.snapshots);
        saved.try_for_each(|(watched, snapshot)| coupling.members[watched.member].restore(snapshot))
    }

    /// Leaves the members at the end of the finer try, and gives its error over what is allowed.
    fn attempt(
        &mut self,
        coupling: &mut Coupling,
        drift: &mut Drift,
        step: Step,
        limits: Limits,
    ) -> Result<f64> {
        let (middle, stops) = (step.from + 0.5 * step.length, early_stops(coupling));
        drift.advance(coupling, step, Hold::Line(2))?;
        // Between two events of a source lies a pulse that the ends of the step may not show.
        if early_stops(coupling) > stops + 1 && step.length > 1e4 * limits.shortest {
            return Ok(f64::INFINITY);
        }
        for Watched { member, selection, gauges } in &mut self.watched {
            coupling.members[*member].with(|it| it.read(selection))?;
            gauges
                .iter_mut()
                .zip(selection.numbers())
                .for_each(|(gauge, value)| gauge.coarse = value);
        }
        self.roll_back(coupling, drift)?;
        drift.advance(coupling, Step::between(step.from, middle), Hold::Line(1))?;
        drift.advance(coupling, Step::between(middle, step.to), Hold::Line(1))?;

        let largest_wire = drift.sizes().fold(0.0, f64::max);
        let (share, mut error) = (lasting_share(step, limits), 0.0_f64);
        for Watched { member, selection, gauges } in &mut self.watched {
            let member = &mut coupling.members[*member];
            member.with(|it| it.read(selection))?;
            let least =
                LEAST_SIZE * gauges.iter().map(|it| it.size).fold(largest_wire, f64::max).min(1.0);
            for (gauge, fine) in gauges.iter_mut().zip(selection.numbers()) {
                gauge.size = gauge.size.max(fine.abs().min(gauge.coarse.abs()));
                let gap = (gauge.coarse - fine).abs() - gauge.precision * fine.abs();
                error =
                    error.max(gap / gauge.size.max(least) / if gauge.lasts { share } else { 1.0 });
            }
        }
        // A member may hide its states. What it can have gathered is the area between the two tries.
        for ((track, size), _) in drift
            .tracks
            .iter()
            .zip(drift.sizes())
            .zip(&coupling.order.is_integrated)
            .filter(|it| *it.1)
        {
            let area = (track.slopes[0] - track.slopes[1]).abs() * step.length * step.length / 8.0;
            error = error.max(area / (limits.span * size) / share);
        }
        // The method is of second order, so the finer try is off by a third of the difference.
        Ok(error / (3.0 * limits.tolerance))
    }
}

/// The part of the tolerance that one step may use up for good.
fn lasting_share(step: Step, limits: Limits) -> f64 {
    (step.length / limits.span).max(0.01 * limits.tolerance.sqrt())
}

fn early_stops(coupling: &Coupling) -> u64 {
    let sources = coupling.members.iter().filter(|member| member.drives_a_wire());
    sources.map(|member| member.instance.progress().early_stops).sum()
}
