//! A run whose states an outside solver integrates, as in Model Exchange.
//!
//! FMI wants a fixed number of event indicators, but how many switches the equations meet depends
//! on the branches that they take. So one indicator stands for many switches. It is the distance to
//! the nearest flip since the last event, and is below 0 past that flip.

use super::events::Instant;
use super::run::Run;
use crate::error::Result;
use crate::numerics::{Switch, SwitchKind, Switches};
use crate::plant::equations::Plant;
use crate::plant::model::{Model, State};
use crate::plant::real::{Real, SwitchRecorder};
use crate::plant::variables::Variables;

/// The name and the description of each indicator.
pub const INDICATORS: [[&str; 2]; 2] = [
    ["eventIndicator.conditions", "Falls below 0 when the condition of an event changes"],
    ["eventIndicator.switches", "Falls below 0 when the rates take another branch"],
];

/// How far past a crossing each indicator reaches 0. A switch in the rates gets some hysteresis, so
/// that rounding errors around a state of rest set off no events. The rates themselves switch on
/// time.
const HYSTERESES: [f64; 2] = [0.0, 1e-10];
/// Keeps an indicator off 0, which solvers treat in different ways.
const LEAST_SIZE: f64 = 1e-100;
/// An outside solver's clock is taken to have the rounding error of a step of this length.
const NOMINAL_STEP: f64 = 1.0;

#[derive(Clone, Debug, Default)]
pub struct Exchange {
    /// For each indicator, the branch that each of its switches took after the last event.
    branches: [Vec<i64>; 2],
    switches: Switches,
}

impl Exchange {
    pub fn indicators<M: Model>(
        &mut self,
        run: &Run,
        plant: &M::Stepped,
        state: &State<M>,
        time: f64,
    ) -> [f64; 2] {
        [0, 1].map(|indicator| {
            self.record_switches::<M>(indicator, run, plant, state, time);
            margin(&self.switches, &self.branches[indicator], HYSTERESES[indicator])
        })
    }

    /// Takes the present branches as those that the indicators watch.
    pub fn arm<M: Model>(&mut self, run: &Run, plant: &M::Stepped, state: &State<M>, time: f64) {
        for indicator in 0..INDICATORS.len() {
            self.record_switches::<M>(indicator, run, plant, state, time);
            self.branches[indicator].clear();
            self.branches[indicator].extend(self.switches.iter().map(Switch::branch));
        }
    }

    /// Whether the solver's last step calls for Event Mode. If not, it may leave a warning.
    pub fn complete_step<M: Model>(
        &mut self,
        run: &mut Run,
        plant: &M::Stepped,
        state: &State<M>,
        time: f64,
    ) -> Result<bool> {
        run.warning = None;
        let calls_for_event =
            self.indicators::<M>(run, plant, state, time).iter().any(|it| *it < 0.0)
                || run.events.is_any_due(plant, state, Instant::at(time, NOMINAL_STEP))?
                || moved_by_after_step::<M>(run, plant, state).is_some();
        if !calls_for_event {
            // A switch that stays within its hysteresis would hide the switches after it.
            self.arm::<M>(run, plant, state, time);
            run.warn_of_ranges::<M>(plant, state, time);
        }
        Ok(calls_for_event)
    }

    /// Runs the events that are due, and says whether the state may have changed.
    pub fn update<M: Model>(
        &mut self,
        run: &mut Run,
        plant: &mut M::Stepped,
        state: &mut State<M>,
        time: f64,
    ) -> Result<bool> {
        let now = Instant { reached: true, ..Instant::at(time, NOMINAL_STEP) };
        let happened = run.run_events::<M>(plant, state, now)?;
        let moved = moved_by_after_step::<M>(run, plant, state);
        *state = moved.unwrap_or(*state);
        self.arm::<M>(run, plant, state, time);
        Ok(happened || moved.is_some())
    }

    #[inline(never)]
    fn record_switches<M: Model>(
        &mut self,
        indicator: usize,
        run: &Run,
        plant: &M::Stepped,
        state: &State<M>,
        time: f64,
    ) {
        let (mut state, time) = (*state, time.into());
        plant.before_step(&mut state);
        let watch = SwitchRecorder::start();
        if indicator == 0 {
            run.events.watch(plant, &state, time);
        } else {
            plant.rates(&state, time);
        }
        watch.finish(&mut self.switches);
    }

    pub fn save(&self, record: &mut dyn FnMut(&str, f64)) {
        for (indicator, branches) in self.branches.iter().enumerate() {
            for (switch, &branch) in branches.iter().enumerate() {
                record(&record_name(indicator, switch), branch as f64);
            }
        }
    }

    pub fn load(&mut self, take: &mut dyn FnMut(&str) -> Option<f64>) {
        for (indicator, branches) in self.branches.iter_mut().enumerate() {
            while let Some(branch) = take(&record_name(indicator, branches.len())) {
                branches.push(branch as i64);
            }
        }
    }
}

/// Part of the format of saved states.
fn record_name(indicator: usize, switch: usize) -> String {
    format!("indicator {indicator} branch {switch}")
}

/// The state after the plant's `after_step`, if that moves it by more than the tolerance.
fn moved_by_after_step<M: Model>(
    run: &Run,
    plant: &M::Stepped,
    state: &State<M>,
) -> Option<State<M>> {
    // `before_step` runs first, so that clearing a sum does not count as a move.
    let mut state = *state;
    plant.before_step(&mut state);
    let (mut after, nominal, mut has_moved) = (state, State::<M>::nominal_or(1.0), false);
    plant.after_step(&mut after);
    after.for_each(0, &mut |index, value| {
        let (before, nominal) = (state.value_at(index).value(), nominal.value_at(index).value());
        let allowed = run.controller.tolerance * (before.abs() + nominal);
        has_moved |= (value.value() - before).abs() > allowed;
    });
    has_moved.then_some(after)
}

/// How far the nearest switch is from leaving its branch.
fn margin(switches: &[Switch], branches: &[i64], hysteresis: f64) -> f64 {
    let mut least = 1.0_f64;
    for (switch, &branch) in switches.iter().zip(branches) {
        let distance = match switch.kind {
            SwitchKind::Sign => switch.value.abs(),
            SwitchKind::Floor => {
                let above_floor = switch.value - branch as f64;
                above_floor.min(1.0 - above_floor).abs()
            }
            SwitchKind::Angle => continue,
        };
        if switch.branch() == branch {
            // A switch that rests on its bound would hide how near the others are.
            least = if distance > 0.0 { least.min(distance + hysteresis) } else { least };
        } else if distance >= hysteresis {
            return (hysteresis - distance).clamp(-1.0 / LEAST_SIZE, -LEAST_SIZE);
        } else {
            least = least.min(hysteresis - distance);
            if switches.len() != branches.len() {
                // Past this flip, the two lists are of different switches.
                return least.max(LEAST_SIZE);
            }
        }
    }
    if switches.len() == branches.len() { least.max(LEAST_SIZE) } else { -1.0 }
}
