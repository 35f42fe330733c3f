//! Follows an outside solver: gives it rates and indicators, and runs the events that it finds.

use super::{indicator, nominals};
use crate::driver::bounds::Bounds;
use crate::driver::constraints;
use crate::driver::events::Instant;
use crate::driver::run::{CROWDED_GAP, MOST_CROWDED_EVENTS, Run, refuse_pile_up};
use crate::driver::system::PlantSystem;
use crate::error::Result;
use crate::numerics::{Contact, Sliding, Switch, SwitchKind, Switches, System, USUAL_COUNT};
use crate::plant::equations::Plant;
use crate::plant::field::any_choice;
use crate::plant::model::{Model, State};
use crate::plant::real::{SwitchRecorder, Switching};
use crate::plant::variables::{Variables, differs, from_numbers, write_numbers};

/// The name and the description of each indicator.
pub const INDICATORS: [[&str; 2]; 2] = [
    ["eventIndicator.conditions", "Falls below 0 when the condition of an event changes"],
    [
        "eventIndicator.switches",
        "Falls below 0 when the rates or a Boolean output take another branch",
    ],
];

/// How far past a crossing each indicator reaches 0. A switch in the rates gets some hysteresis, so
/// that rounding errors around a state of rest set off no events. The rates themselves switch on
/// time.
const HYSTERESES: [f64; 2] = [0.0, 1e-10];
/// An outside solver's clock is taken to have the rounding error of a step of this length.
const NOMINAL_STEP: f64 = 1.0;
/// A state within so many tolerances of a surface that holds it is put on that surface.
const REACH: f64 = 10.0;

type Outputs<M> = <<M as Model>::Stepped as Plant<Switching>>::Outputs;

/// The plant at one time, as the outside solver has set it.
pub struct Point<'a, M: Model> {
    pub run: &'a mut Run,
    pub plant: &'a mut M::Stepped,
    pub state: &'a mut State<M>,
    pub time: f64,
}

/// What an event has changed for the solver.
pub struct Changes {
    pub state: bool,
    pub nominals: bool,
}

#[derive(Clone, Debug)]
pub struct Exchange {
    /// For each indicator, the branch that each of its switches took after the last event.
    branches: [Vec<i64>; 2],
    pub nominals: Vec<f64>,
    has_new_nominals: bool,
    sliding: Sliding,
    bounds: Bounds,
    /// When the last event was, and how many in a row came too fast to be told apart.
    last_event: f64,
    crowded: u32,
    switches: Switches,
    of_outputs: Switches,
    /// Room for a state, for the same state after a correction, for its rates and for its sizes.
    state: Vec<f64>,
    corrected: Vec<f64>,
    rates: Vec<f64>,
    sizes: Vec<f64>,
}

impl Exchange {
    pub fn new<M: Model>() -> Self {
        let (states, switches) = (State::<M>::LEN, || Switches::with_capacity(USUAL_COUNT));
        let vector = || vec![0.0; states];
        Self {
            branches: Default::default(),
            nominals: vec![1.0; states],
            has_new_nominals: false,
            sliding: Sliding::new(states, M::Stepped::WORK_LIMIT),
            bounds: Bounds::new(State::<M>::FIELDS, states, constraints::projection::<M>()),
            last_event: f64::MIN,
            crowded: 0,
            switches: switches(),
            of_outputs: switches(),
            state: vector(),
            corrected: vector(),
            rates: vector(),
            sizes: vector(),
        }
    }

    /// Call this once the run has started.
    pub fn start<M: Model>(&mut self, point: &mut Point<M>) {
        nominals::look_ahead::<M>(point.run, point.plant, point.state, point.time);
        nominals::write(&point.run.sizes, &mut self.nominals);
        // The solver may have asked for them during initialization, when only the declared ones were known.
        let is_new =
            |(at, &nominal): (usize, &f64)| !point.run.sizes.is_declared(at) && nominal != 1.0;
        self.has_new_nominals = self.nominals.iter().enumerate().any(is_new);
        self.arm(point);
    }

    /// Those of a state that slides along switches are blended from their sides.
    pub fn rates<M: Model>(&mut self, point: &mut Point<M>) -> &[f64] {
        self.take_state(point);
        let (mut system, time) = point.system(&mut self.bounds);
        match self.sliding.count() {
            0 => system.rates(time, &self.state, &mut self.rates, &mut self.switches),
            _ => self.sliding.rates(
                &mut system,
                time,
                &self.state,
                &mut self.rates,
                &mut self.switches,
            ),
        }
        &self.rates
    }

    /// The state within its declared ranges, if it is outside them.
    pub fn clamped<M: Model>(&mut self, state: &State<M>) -> Option<State<M>> {
        write_numbers(state, &mut self.state);
        self.bounds
            .is_any_passed(&self.state)
            .then(|| from_numbers(self.bounds.clamped(&self.state)))
    }

    pub fn indicators<M: Model>(&mut self, point: &mut Point<M>) -> [f64; 2] {
        [0, 1].map(|indicator| {
            self.record_switches(indicator, point);
            indicator::margin(&self.switches, &self.branches[indicator], HYSTERESES[indicator])
        })
    }

    /// Takes the present branches as those that the indicators watch.
    fn arm<M: Model>(&mut self, point: &mut Point<M>) {
        for indicator in 0..INDICATORS.len() {
            self.record_switches(indicator, point);
            self.branches[indicator].clear();
            self.branches[indicator].extend(self.switches.iter().map(Switch::branch));
        }
    }

    /// Whether the solver's last step calls for Event Mode. If not, it may leave a warning.
    pub fn complete_step<M: Model>(&mut self, point: &mut Point<M>) -> Result<bool> {
        point.run.warning = None;
        let (now, was_sliding_on) = (Instant::at(point.time, NOMINAL_STEP), self.sliding.count());
        let calls_for_event = self.indicators(point).iter().any(|it| *it < 0.0)
            || point.run.events.is_any_due::<M>(point.plant, point.state, now)?
            || self.renew_nominals(point)
            || self.correct(point)
            || self.sliding.count() != was_sliding_on;
        // A switch that stays within its hysteresis would hide the switches after it.
        if !calls_for_event {
            self.arm(point);
            point.run.warn_of_ranges::<M>(point.plant, point.state, point.time);
        }
        Ok(calls_for_event)
    }

    /// Runs the events that are due.
    pub fn update<M: Model>(&mut self, point: &mut Point<M>) -> Result<Changes> {
        let (before, time) = (*point.state, point.time);
        let now = Instant { reached: true, ..Instant::at(time, NOMINAL_STEP) };
        if point.run.run_events::<M>(point.plant, point.state, now)? {
            let gap = time - std::mem::replace(&mut self.last_event, time);
            self.crowded =
                match (gap < CROWDED_GAP * M::EXPERIMENT.step, point.run.events.has_lost_rebound) {
                    (false, _) => 0,
                    (true, false) => self.crowded + 1,
                    // The solver has missed a bounce, and would go on through the floor.
                    (true, true) => MOST_CROWDED_EVENTS,
                };
            refuse_pile_up(self.crowded, time)?;
        }
        self.renew_nominals(point);
        let was_sliding_on = self.sliding.count();
        if self.correct(point) || self.sliding.count() > was_sliding_on {
            *point.state = from_numbers(&self.corrected);
        }
        self.arm(point);
        Ok(Changes {
            state: differs(&before, point.state),
            nominals: std::mem::take(&mut self.has_new_nominals),
        })
    }

    /// Says whether the solver has yet to hear of new nominals.
    fn renew_nominals<M: Model>(&mut self, point: &mut Point<M>) -> bool {
        write_numbers(point.state, &mut self.state);
        if nominals::are_outdated(&point.run.sizes, &self.state) {
            nominals::look_ahead::<M>(point.run, point.plant, point.state, point.time);
            self.sizes.copy_from_slice(&self.nominals);
            nominals::write(&point.run.sizes, &mut self.nominals);
            self.has_new_nominals |= self.sizes != self.nominals;
        }
        self.has_new_nominals
    }

    /// Finds where Co-Simulation would put the state, as `corrected`: back within its bounds, on its constraints and the
    /// surfaces that hold it, and after `after_step`. Says whether that is more than the tolerance away.
    #[inline(never)]
    fn correct<M: Model>(&mut self, point: &mut Point<M>) -> bool {
        // `before_step` runs first, so that clearing a sum does not count as a move.
        self.take_state(point);
        let mut after = from_numbers(&self.state);
        point.plant.after_step(&mut after);
        write_numbers(&after, &mut self.corrected);
        let tolerance = point.run.controller.tolerance;
        let (mut system, time) = point.system(&mut self.bounds);
        system.accept(time, &mut self.corrected, true);

        for (size, (value, nominal)) in
            self.sizes.iter_mut().zip(self.state.iter().zip(&self.nominals))
        {
            *size = value.abs() + nominal;
        }
        if self.sliding.count() > 0 {
            self.sliding.project(&mut system, time, &mut self.corrected);
        }
        let contact = Contact { time, sizes: &self.sizes, reach: REACH * tolerance };
        self.sliding.find(&mut system, &contact, &mut self.corrected);
        let moves = self.state.iter().zip(&self.corrected).map(|(from, to)| (to - from).abs());
        moves.zip(&self.sizes).any(|(moved, size)| moved > tolerance * size)
    }

    fn take_state<M: Model>(&mut self, point: &Point<M>) {
        let mut state = *point.state;
        point.plant.before_step(&mut state);
        write_numbers(&state, &mut self.state);
    }

    #[inline(never)]
    fn record_switches<M: Model>(&mut self, indicator: usize, point: &mut Point<M>) {
        self.take_state(point);
        let (state, time) = (from_numbers(&self.state), point.time.into());
        let recorder = SwitchRecorder::start(&mut self.of_outputs);
        if indicator == 0 {
            point.run.events.watch(&*point.plant, &state, time);
        } else if const { any_choice(Outputs::<M>::FIELDS) } {
            point.plant.outputs(&state, time);
        }
        recorder.finish();
        self.switches.clear();
        if indicator == 1 {
            self.rates(point);
        }
        self.switches.extend(&self.of_outputs);
        self.switches.retain(|switch| matches!(switch.kind, SwitchKind::Sign | SwitchKind::Floor));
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

    /// Call this after [`Self::load`], once the plant has its values.
    pub fn resume<M: Model>(&mut self, point: &mut Point<M>) {
        nominals::write(&point.run.sizes, &mut self.nominals);
        self.renew_nominals(point);
        self.correct(point);
        let restored = self.branches.clone();
        self.arm(point);
        // A list of another length is that of another build, whose switches differ.
        for (branches, restored) in self.branches.iter_mut().zip(restored) {
            if branches.len() == restored.len() {
                *branches = restored;
            }
        }
    }
}

impl<M: Model> Point<'_, M> {
    fn system<'a>(&'a mut self, bounds: &'a mut Bounds) -> (PlantSystem<'a, M>, f64) {
        let (events, tolerance) = (&mut self.run.events, self.run.controller.tolerance);
        (
            PlantSystem {
                plant: self.plant,
                events,
                bounds,
                tolerance,
                warning: None,
                failure: None,
            },
            self.time,
        )
    }
}

/// Part of the format of saved states.
fn record_name(indicator: usize, switch: usize) -> String {
    format!("indicator {indicator} branch {switch}")
}
