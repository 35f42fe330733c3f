//! The interface between an instance and its model.

use std::fmt::{Display, Formatter};
use std::path::PathBuf;

use crate::driver::{EventHandling, Scratch};
use crate::error::{Error, Result};
use crate::instance::catalog::Entry;
use crate::instance::log::{Category, Log};
use crate::plant::equations::Experiment;
use crate::plant::real::{Dual, Obstacle};

/// Who integrates a model: the FMU, or the importer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interface {
    CoSimulation,
    ModelExchange,
}

impl Display for Interface {
    fn fmt(&self, formatter: &mut Formatter) -> std::fmt::Result {
        formatter.write_str(match self {
            Self::CoSimulation => "Co-Simulation",
            Self::ModelExchange => "Model Exchange",
        })
    }
}

/// What a model is made from.
pub struct Origin {
    pub package: &'static str,
    pub interface: Interface,
    /// The folder of the FMU's resources. Empty if the importer named none.
    pub resources: PathBuf,
}

/// For every slot, the slots that it is computed from.
pub type Dependencies = std::result::Result<Vec<Vec<usize>>, Obstacle>;

/// What an instance knows that a model may need.
#[derive(Clone)]
pub struct Host {
    pub time: f64,
    pub stop_time: Option<f64>,
    pub log: Log,
    /// Whether an outside solver is integrating, so that no Boolean may change.
    pub is_integrating: bool,
    pub event_handling: EventHandling,
    pub last_step: StepReport,
    pub last_update: Update,
    /// The importer has promised to restore no state from before this time.
    pub earliest_restore: f64,
    pub scratch: Scratch,
}

impl Host {
    pub fn new(log: Log, event_handling: EventHandling) -> Self {
        let ((last_step, last_update, scratch), earliest_restore) = (Default::default(), f64::MIN);
        Self {
            time: 0.0,
            stop_time: None,
            log,
            is_integrating: false,
            event_handling,
            last_step,
            last_update,
            earliest_restore,
            scratch,
        }
    }

    /// For a model that no importer runs.
    pub fn silent() -> Self {
        Self::new(Log::new(|_, _| (), false), EventHandling::default())
    }

    /// Gives the present step the status Warning.
    #[cold]
    pub fn warn(&mut self, reason: &dyn Display) {
        self.last_step.warned = true;
        self.log.write(Category::Warnings, reason);
    }
}

/// What a model reports about its last step.
#[derive(Clone, Copy, Default)]
pub struct StepReport {
    pub warned: bool,
    /// It asks to end the simulation.
    pub terminates: bool,
    /// An event waits for Event Mode.
    pub needs_event: bool,
    /// The time that it reached, if that is short of the step's end.
    pub ended_at: Option<f64>,
}

/// What a model reports after its events.
#[derive(Clone, Copy, Default)]
pub struct Update {
    pub state_changed: bool,
    pub nominals_changed: bool,
    /// The event takes another round.
    pub needs_update: bool,
    /// When its next timed event is due.
    pub next_time: Option<f64>,
}

/// Why a model lacks what [`Capabilities::has_equations`] stands for.
pub const NO_EQUATIONS: &str = "the model's physics is in its own `do_step`";

/// What a model can do.
#[derive(Clone, Copy)]
pub struct Capabilities {
    pub experiment: Experiment,
    pub longest_step: f64,
    pub rollback: bool,
    pub serialization: bool,
    /// Whether it has rates, and so derivatives and Model Exchange.
    pub has_equations: bool,
    pub needs_fixed_step: bool,
    /// Whether it may be instantiated only once in a process.
    pub needs_own_process: bool,
}

/// Values under the keys of [`reference_of`](crate::instance::catalog::reference_of).
pub type Records = Vec<(u32, f64)>;

/// A model whose values are addressed by slot. The caller has checked the mode and the arguments.
pub trait Backend {
    fn capabilities(&self) -> Capabilities;

    fn catalog(&self) -> Result<Vec<Entry>>;

    /// Brings sections, given as a bit for each, up to date in the list of all values.
    fn read(&mut self, host: &Host, sections: u8, values: &mut [f64]) -> Result;

    fn write(&mut self, host: &Host, slots: &[u32], values: &[f64]) -> Result;

    /// Recalculates and checks the parameters, after a batch of writes to anything but inputs.
    /// After an error the caller undoes the writes.
    fn retune(&mut self) -> Result {
        Ok(())
    }

    /// Allocates all the memory that steps will work in.
    fn prepare(&self, _scratch: &mut Scratch) {}

    fn set_tolerance(&mut self, _tolerance: f64) {}

    /// Ends initialization.
    fn start(&mut self, host: &Host) -> Result;

    /// Steps from the host's time, and fills in the host's `last_step`.
    fn step(&mut self, host: &mut Host, step: f64) -> Result;

    /// Runs the events that are due, in Event Mode.
    fn update(&mut self, _host: &Host) -> Result<Update> {
        Ok(Update::default())
    }

    /// The nominal value of each state, once it is known from more than its declaration.
    fn nominals(&self) -> Option<&[f64]> {
        None
    }

    /// Takes the whole state from an outside solver.
    fn set_state(&mut self, _state: &[f64]) {}

    /// Tells the model that an outside solver has accepted its step, and fills in the host's
    /// `last_step`.
    fn complete_step(&mut self, _host: &mut Host) -> Result {
        Ok(())
    }

    fn duplicate(&self) -> Result<Box<dyn Backend>>;

    /// All that [`Self::load`] needs to make this model again.
    fn save(&self) -> Result<Records> {
        Err(Error::new("this model can't serialize its state"))
    }

    /// Restores saved records into a model that has its start values, and says whether it had
    /// started.
    fn load(&mut self, _records: &Records, _time: f64) -> Result<bool> {
        Err(Error::new("this model can't deserialize a state"))
    }

    /// The value and the directional derivative of every slot. `seeds` is the direction. `shifts`
    /// moves the point away from the present one, and may be empty.
    fn differentiate(&self, _host: &Host, _shifts: &[f64], _seeds: &[f64]) -> Result<Vec<Dual>> {
        Err(Error::new("this model provides no partial derivatives"))
    }

    /// `None` if this kind of model can't be traced.
    fn dependencies(&self, _initializing: bool) -> Option<Dependencies> {
        None
    }

    /// The place of each edge that was past when first asked, and has not come about since. `None` without events.
    fn missed_edges(&self) -> Option<Vec<String>> {
        None
    }

    /// Fails if a plant's own scheme disagrees with its rates at the present point.
    fn check_scheme(&self, _host: &Host) -> Result {
        Ok(())
    }
}
