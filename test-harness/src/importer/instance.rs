//! One instance of an FMU, from instantiation to termination.

use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::Result;
use model_description::Variable;

use super::assembly::Master;
use super::catalog::Catalog;
use super::fmu::Fmu;
use super::integrator::Integrator;
use super::link::{Link, Logging, Request, call};
use super::selection::Selection;
use crate::files::value::Value;

/// The arguments of `fmi3EnterInitializationMode`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Experiment {
    /// The first value of time.
    pub start_time: f64,
    /// The time that the FMU may refuse to pass.
    pub stop_time: Option<f64>,
    /// The tolerance for the solver.
    pub tolerance: Option<f64>,
}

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
    /// Only in Model Exchange.
    pub(super) integrator: Option<Integrator>,
    /// Only in a system.
    pub(super) master: Option<Box<dyn Master + 'f>>,
    pub(crate) link: Rc<Link>,
    /// Unlike a handle, it is never used again.
    pub(super) serial: u64,
    pub(super) phase: Phase,
    pub(super) progress: Progress,
    /// The values of arrays that were set, by reference. One element can then be set without a get.
    pub(super) arrays: HashMap<u32, Vec<Value>>,
    /// FMI 2 takes no input before Initialization Mode.
    pub(super) early_inputs: Vec<Selection<'f>>,
    pub(super) floats: Vec<f64>,
}

/// What steps and events have said so far.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Progress {
    pub has_ended: bool,
    pub event_waits: bool,
    pub next_event: Option<f64>,
    /// When the last event was, and how many in a row came at nearly one time.
    pub crowd: (f64, u32),
    pub has_missed_a_time: bool,
    pub has_returned_without_leave: bool,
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
        Self::requested(fmu, Request { logging, ..Request::default() }, &[])
    }

    /// With `copies` of its libraries, it loads those anew.
    pub(crate) fn requested(fmu: &'f Fmu, request: Request, copies: &[PathBuf]) -> Result<Self> {
        static MADE: AtomicU64 = AtomicU64::new(0);
        let catalog = Catalog::new(fmu)?;
        let link = Rc::new(Link::new(fmu, request, copies.first())?);
        Ok(Self {
            master: fmu
                .assembly
                .as_ref()
                .map(|it| it.instantiate(link.clone(), copies))
                .transpose()?,
            catalog,
            time: 0.0,
            integrator: fmu
                .is_exchanged()
                .then(|| Integrator::new(fmu, link.clone()))
                .transpose()?,
            link,
            serial: MADE.fetch_add(1, Ordering::Relaxed),
            phase: Phase::Instantiated,
            progress: Progress::default(),
            arrays: HashMap::new(),
            early_inputs: Vec::new(),
            floats: Vec::new(),
        })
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
        self.link.warnings.borrow().0.clone()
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
        let Experiment { start_time, stop_time, tolerance } = experiment;
        self.time = start_time;
        self.plan(experiment);
        macro_rules! set_up {
            ($function:ident) => {
                call!(self.link, $function(
                    tolerance.is_some().into(), tolerance.unwrap_or(0.0),
                    start_time, stop_time.is_some().into(), stop_time.unwrap_or(0.0)
                ); "tolerance={tolerance:?}, startTime={start_time}, stopTime={stop_time:?}")
            };
        }
        if let Some(master) = &mut self.master {
            master.enter_initialization(experiment)?;
        } else if self.link.api.is_fmi2 {
            set_up!(fmi2SetupExperiment)?;
            call!(self.link, fmi2EnterInitializationMode())?;
        } else {
            set_up!(fmi3EnterInitializationMode)?;
        }
        self.phase = Phase::Initializing;
        std::mem::take(&mut self.early_inputs).iter().try_for_each(|inputs| self.write(inputs))
    }

    /// Tells the harness's own solver of the run, in Model Exchange.
    pub(crate) fn plan(&mut self, experiment: Experiment) {
        self.integrator.iter_mut().for_each(|integrator| integrator.plan(experiment));
    }

    /// Follows a restore, after which the FMU is at [`Self::time`].
    pub(crate) fn move_solver_to_time(&mut self) {
        self.integrator.iter_mut().for_each(|integrator| integrator.rewind(self.time));
    }

    /// `fmi3ExitInitializationMode`, and the first events if the instance has an Event Mode.
    pub fn exit_initialization(&mut self) -> Result<()> {
        match &mut self.master {
            Some(master) => master.exit_initialization(),
            None => call!(self.link, fmi3ExitInitializationMode()),
        }?;
        self.phase = if self.has_event_mode() { Phase::Event } else { Phase::Advancing };
        self.finish_event()
    }

    /// `fmi3Terminate`.
    pub fn terminate(&mut self) -> Result<()> {
        match &mut self.master {
            Some(master) => master.terminate(),
            None => call!(self.link, fmi3Terminate()),
        }?;
        self.phase = Phase::Terminated;
        Ok(())
    }

    /// `fmi3Reset`.
    pub fn reset(&mut self) -> Result<()> {
        (self.time, self.phase, self.progress) = (0.0, Phase::Instantiated, Progress::default());
        self.catalog = Catalog::new(self.fmu())?;
        self.arrays.clear();
        self.early_inputs.clear();
        self.move_solver_to_time();
        match &mut self.master {
            Some(master) => master.reset(),
            None => call!(self.link, fmi3Reset()),
        }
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
