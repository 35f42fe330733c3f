//! What an instance drives: a library for Co-Simulation, one for Model Exchange, or a system.

use anyhow::Result;
use model_description::DefaultExperiment;

use super::link::Link;
use super::selection::Selection;

/// The error that following ramps and coupling FMUs may add, unless a tolerance is given.
pub const COUPLING_TOLERANCE: f64 = 1e-4;
/// Steps in a run of an FMU that declares no step.
pub const DEFAULT_STEPS: f64 = 500.0;

/// The start of the warning about an FMU that ends a step early without leave.
pub const RETURNED_EARLY: &str = "the FMU returned early";

/// The arguments of `fmi3EnterInitializationMode`, and what the harness's own solvers need.
#[derive(Clone, Copy, Debug, Default)]
pub struct Experiment {
    /// The first value of time.
    pub start_time: f64,
    /// The time that the FMU may refuse to pass.
    pub stop_time: Option<f64>,
    /// The tolerance for the solver.
    pub tolerance: Option<f64>,
    /// A fixed communication step for a system, in place of error control.
    pub step_size: Option<f64>,
}

impl Experiment {
    /// The length of the run, or without a stop time that of the default one.
    pub(crate) fn span(self, usual: DefaultExperiment) -> f64 {
        let spans =
            [(self.start_time, self.stop_time), (usual.start_time.unwrap_or(0.0), usual.stop_time)];
        spans
            .into_iter()
            .find_map(|(start, stop)| Some(stop? - start).filter(|&it| it > 0.0))
            .unwrap_or(1.0)
    }
}

/// A step that is asked for. `from + length` may differ from `to` by rounding.
#[derive(Clone, Copy)]
pub struct Step {
    pub from: f64,
    pub length: f64,
    pub to: f64,
}

impl Step {
    pub fn between(from: f64, to: f64) -> Self {
        Self { from, length: to - from, to }
    }
}

/// How a step ended.
#[derive(Default)]
pub struct Arrival {
    /// The time reached, if that is short of the one asked for.
    pub early_at: Option<f64>,
    pub event_waits: bool,
    pub terminates: bool,
}

/// Float64 inputs that move along straight lines between two times, and hold outside them.
#[derive(Clone, Default)]
pub struct Ramp {
    pub references: Vec<u32>,
    pub times: [f64; 2],
    /// For each element, its values at the two times.
    pub values: Vec<[f64; 2]>,
}

impl Ramp {
    pub fn value(&self, element: usize, time: f64) -> f64 {
        let [from, to] = self.values[element];
        match (time - self.times[0]) / (self.times[1] - self.times[0]) {
            1.0.. => to,
            fraction @ 0.0.. if from != to => from + fraction * (to - from),
            _ => from,
        }
    }

    pub fn at(&self, time: f64) -> impl Iterator<Item = f64> {
        (0..self.values.len()).map(move |element| self.value(element, time))
    }

    pub fn moves(&self) -> bool {
        self.values.iter().any(|[from, to]| from != to)
    }
}

/// Which writes need Event Mode.
#[derive(Clone, Copy, PartialEq)]
pub enum EventMode {
    Absent,
    ForDiscreteValues,
    ForAllValues,
}

/// What a solver has learnt of the equations, which an FMU's state does not hold.
#[derive(Clone, Copy, Debug, Default)]
pub struct SolverMemory {
    /// 0 if there has been none.
    pub step: f64,
    pub is_stiff: bool,
}

pub trait Engine {
    /// The FMU's own instance. A system has none.
    fn link(&self) -> Option<&Link>;
    fn event_mode(&self) -> EventMode;

    /// Sets structural parameters.
    fn configure(&mut self, sizes: &[Selection]) -> Result<()>;
    fn enter_initialization(&mut self, experiment: Experiment) -> Result<()>;
    fn exit_initialization(&mut self) -> Result<()>;
    fn read(&mut self, selection: &mut Selection) -> Result<()>;
    fn write(&mut self, selection: &Selection) -> Result<()>;
    fn step(&mut self, step: Step) -> Result<Arrival>;
    fn terminate(&mut self) -> Result<()>;
    fn reset(&mut self) -> Result<()>;

    fn leave_event_mode(&mut self) -> Result<()> {
        Ok(())
    }

    /// Lets inputs move within steps, until the next write. Says whether it can.
    fn follow(&mut self, _ramp: &Ramp) -> Result<bool> {
        Ok(false)
    }

    fn memory(&self) -> SolverMemory {
        SolverMemory::default()
    }

    /// Goes on from a time to which the FMU was set back.
    fn resume(&mut self, _time: f64, _memory: SolverMemory, _experiment: Experiment) {}

    /// Takes note of structural parameters that came with a state.
    fn resize(&mut self, _sizes: &Selection) -> Result<()> {
        Ok(())
    }
}
