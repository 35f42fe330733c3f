//! One instance of an FMU, from instantiation to termination.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Context, Result};
use model_description::{Variability, Variable};

use super::catalog::Catalog;
use super::engine::{Engine, EventMode, Experiment};
use super::engines::engine;
use super::fmu::Fmu;
use super::link::{Link, Request};
use super::reporter::{Logging, Reporter};
use super::selection::Selection;
use crate::files::value::Value;

/// The standard's modes, as far as they differ in what the harness may call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Phase {
    Instantiated,
    Initializing,
    /// Step Mode or Continuous-Time Mode.
    Advancing,
    Event,
    Terminated,
}

/// An instance of either version and either interface, freed when dropped.
pub struct Instance<'f> {
    pub(crate) catalog: Catalog<'f>,
    pub(crate) time: f64,
    pub(super) engine: Box<dyn Engine + 'f>,
    pub(crate) reporter: Rc<Reporter>,
    pub(super) experiment: Experiment,
    /// Unlike a handle, it is never used again.
    pub(super) serial: u64,
    pub(super) phase: Phase,
    pub(super) progress: Progress,
    /// The values of arrays that were set, by reference. One element can then be set without a get.
    pub(super) arrays: HashMap<u32, Vec<Value>>,
    /// FMI 2 takes no input before Initialization Mode.
    pub(super) early_inputs: Vec<Selection<'f>>,
    pub(super) has_chattered: bool,
}

/// What steps and events have said so far.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Progress {
    pub has_ended: bool,
    pub event_waits: bool,
    pub next_event: Option<f64>,
    /// When the last event was, and how many in a row came at nearly one time.
    pub crowd: (f64, u32),
    /// How many events have ended a step early.
    pub early_stops: u64,
    /// When a run of unannounced events began, and how many it has had.
    pub burst: (f64, u32),
    /// The last time that was announced too late, and whether a later moment was tried for it.
    pub overdue: Option<(f64, bool)>,
}

impl Fmu {
    /// A new instance that prints nothing.
    pub fn instantiate(&self) -> Result<Instance<'_>> {
        Instance::new(self, Logging::default())
    }
}

impl<'f> Instance<'f> {
    /// Instantiates the FMU, without Event Mode or early return.
    pub fn new(fmu: &'f Fmu, logging: Logging) -> Result<Self> {
        Self::requested(fmu, Request { logging, ..Request::default() })
    }

    pub(crate) fn requested(fmu: &'f Fmu, request: Request) -> Result<Self> {
        Self::reporting_to(Reporter::new(request.logging), fmu, request)
    }

    pub(crate) fn reporting_to(reporter: Reporter, fmu: &'f Fmu, request: Request) -> Result<Self> {
        static MADE: AtomicU64 = AtomicU64::new(0);
        let reporter = Rc::new(reporter);
        Ok(Self {
            catalog: Catalog::new(fmu)?,
            time: 0.0,
            engine: engine(fmu, request, reporter.clone())?,
            reporter,
            experiment: Experiment::default(),
            serial: MADE.fetch_add(1, Ordering::Relaxed),
            phase: Phase::Instantiated,
            progress: Progress::default(),
            arrays: HashMap::new(),
            early_inputs: Vec::new(),
            has_chattered: false,
        })
    }

    /// For the calls that only a single FMU takes.
    pub(crate) fn link(&self) -> Result<&Link> {
        self.engine.link().context("a system has no such function")
    }

    /// The FMU that this is an instance of.
    pub fn fmu(&self) -> &'f Fmu {
        self.catalog.fmu
    }

    /// The time that the last step reached.
    pub fn time(&self) -> f64 {
        self.time
    }

    /// The FMU's first ten warnings, and the harness's own about the run.
    pub fn warnings(&self) -> Vec<String> {
        self.reporter.warnings()
    }

    pub(crate) fn progress(&self) -> &Progress {
        &self.progress
    }

    /// Goes through initialization at time 0, with no tolerance and no stop time.
    pub fn initialize(&mut self) -> Result<()> {
        self.enter_initialization(Experiment::default())?;
        self.exit_initialization()
    }

    /// `fmi3EnterInitializationMode`, or its two counterparts in FMI 2.
    pub fn enter_initialization(&mut self, experiment: Experiment) -> Result<()> {
        (self.time, self.experiment) = (experiment.start_time, experiment);
        self.engine.enter_initialization(experiment)?;
        self.phase = Phase::Initializing;
        std::mem::take(&mut self.early_inputs).iter().try_for_each(|inputs| self.write(inputs))
    }

    /// `fmi3ExitInitializationMode`, and the first events if the instance has an Event Mode.
    pub fn exit_initialization(&mut self) -> Result<()> {
        self.engine.exit_initialization()?;
        self.phase = if self.has_event_mode() { Phase::Event } else { Phase::Advancing };
        self.finish_event()
    }

    /// `fmi3Terminate`.
    pub fn terminate(&mut self) -> Result<()> {
        self.engine.terminate().map(|()| self.phase = Phase::Terminated)
    }

    /// `fmi3Reset`.
    pub fn reset(&mut self) -> Result<()> {
        (self.time, self.phase, self.progress) = (0.0, Phase::Instantiated, Progress::default());
        self.catalog = Catalog::new(self.fmu())?;
        self.arrays.clear();
        self.early_inputs.clear();
        self.engine.reset()
    }

    /// The numbers of a variable, an element, a whole array in either layout, or a pattern.
    pub fn get(&mut self, name: &str) -> Result<Vec<f64>> {
        let mut selection = self.select(&[name])?;
        self.read(&mut selection)?;
        let numbers = selection.cells().flatten().map(Value::number).collect::<Option<_>>();
        numbers.with_context(|| format!("{name} holds text; use `read`"))
    }

    /// Fills a selection with the FMU's values, in one call for each type.
    pub fn read(&mut self, selection: &mut Selection) -> Result<()> {
        if self.phase == Phase::Event {
            self.finish_event()?;
        }
        self.engine.read(selection)
    }

    /// Sets the FMU's variables to a selection's values, in one call for each type. Where the
    /// standard wants an event for that, it makes one.
    pub fn write(&mut self, selection: &Selection) -> Result<()> {
        let needs_event = match self.engine.event_mode() {
            EventMode::Absent => false,
            EventMode::ForDiscreteValues => {
                selection.wholes.iter().any(|it| it.0.variability() != Variability::Continuous)
            }
            EventMode::ForAllValues => true,
        };
        if needs_event {
            self.begin_event()?;
        }
        self.engine.write(selection)?;
        for (variable, span) in selection.wholes.iter().filter(|it| !it.0.dimensions.is_empty()) {
            let known = self.arrays.entry(variable.value_reference).or_default();
            selection.values[span.clone()].clone_into(known);
        }
        Ok(())
    }

    /// The size of each axis, which a structural parameter may have changed.
    pub fn shape_of(&self, variable: &Variable) -> Vec<usize> {
        self.catalog.shape_of(variable)
    }

    /// Selects signals by name, array name or pattern, in the order given.
    pub fn select(&self, patterns: &[impl AsRef<str>]) -> Result<Selection<'f>> {
        self.catalog.select_where(patterns, |_| true)
    }

    /// Selects whole variables.
    pub fn select_variables(
        &self,
        variables: impl IntoIterator<Item = &'f Variable>,
    ) -> Selection<'f> {
        self.catalog.select_variables(variables)
    }
}
