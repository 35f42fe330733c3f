//! An instance, and its changes of mode.

use super::batch::Batch;
use super::index::Index;
use super::mode::Mode;
use super::snapshots::Snapshots;
use crate::ensure;
use crate::error::{Error, Kind, Result, demand};
use crate::instance::backend::{
    Backend, Capabilities, Host, Interface, Origin, StepReport, Update,
};
use crate::instance::export::Export;
use crate::instance::log::Category;

/// Makes a model with its start values. An audit build wraps the export's own model here.
pub type Create = fn(&Export, &Origin) -> Result<Box<dyn Backend>>;

pub struct Instance {
    pub mode: Mode,
    pub host: Host,
    pub(super) export: &'static Export,
    pub(super) origin: Origin,
    pub(super) create: Create,
    pub(super) backend: Box<dyn Backend>,
    pub(super) capabilities: Capabilities,
    pub(super) index: Index,
    pub(super) last_get: Batch,
    pub(super) last_set: Batch,
    /// Every value by slot, of which the sections in `fresh` are up to date.
    pub(super) values: Box<[f64]>,
    pub(super) fresh: u8,
    pub(super) snapshots: Snapshots,
}

impl Instance {
    pub fn new(
        export: &'static Export,
        origin: Origin,
        create: Create,
        mut host: Host,
    ) -> Result<Self> {
        let backend = create(export, &origin)?;
        let (index, capabilities) =
            (Index::new(&export.catalog(&*backend)?), backend.capabilities());
        if origin.interface == Interface::CoSimulation {
            backend.prepare(&mut host.scratch);
        }
        Ok(Self {
            mode: Mode::Instantiated,
            host,
            export,
            origin,
            create,
            capabilities,
            backend,
            values: vec![0.0; index.slot_count].into(),
            last_get: Batch::with_capacity(index.slot_count),
            last_set: Batch::with_capacity(index.slot_count),
            index,
            fresh: 0,
            snapshots: Snapshots::default(),
        })
    }

    #[inline]
    pub fn interface(&self) -> Interface {
        self.origin.interface
    }

    pub(super) fn has_event_mode(&self) -> bool {
        self.host.event_handling.event_mode || self.interface() == Interface::ModelExchange
    }

    /// Whether the instance may go on after this error. An outside solver that has tried too long a
    /// step can recover with a shorter one.
    pub fn discards(&self, error: &Error) -> bool {
        error.kind() == Kind::Discard
            || error.kind() == Kind::Values && self.mode == Mode::Continuous
    }

    pub fn set_experiment(
        &mut self,
        tolerance: Option<f64>,
        start_time: f64,
        stop_time: Option<f64>,
    ) -> Result {
        ensure!(start_time.is_finite(), "the start time is {start_time}, but must be finite");
        if let Some(stop) = stop_time {
            demand!(
                PastStopTime,
                stop >= start_time,
                "the stop time {stop} is before the start time {start_time}"
            );
        }
        // Some importers spell "no tolerance" as a defined tolerance of 0.
        if let Some(tolerance) = tolerance.filter(|&tolerance| tolerance != 0.0) {
            let sound = tolerance > 0.0 && tolerance.is_finite();
            ensure!(sound, "the tolerance is {tolerance}, but must be a finite number above 0");
            self.backend.set_tolerance(tolerance);
        }
        (self.host.time, self.host.stop_time) = (start_time, stop_time.filter(|t| t.is_finite()));
        self.fresh = 0;
        Ok(())
    }

    pub fn exit_initialization(&mut self) -> Result {
        self.backend.start(&self.host)?;
        self.enter(if self.has_event_mode() { Mode::Event } else { Mode::Step });
        Ok(())
    }

    pub fn enter_event_mode(&mut self) -> Result {
        demand!(
            WrongState,
            self.has_event_mode(),
            "this instance has no Event Mode, as eventModeUsed is false"
        );
        self.enter(Mode::Event);
        Ok(())
    }

    /// Runs the events that are due, and all that they set off.
    pub fn update(&mut self) -> Result<Update> {
        self.fresh = 0;
        self.host.last_update = self.backend.update(&self.host)?;
        Ok(self.host.last_update)
    }

    pub fn reset(&mut self) -> Result {
        self.backend = (self.create)(self.export, &self.origin)?;
        (self.host.time, self.host.stop_time, self.host.last_step) =
            (0.0, None, StepReport::default());
        self.host.log.reset();
        self.enter(Mode::Instantiated);
        Ok(())
    }

    pub fn enter(&mut self, mode: Mode) {
        (self.mode, self.fresh, self.host.is_integrating) = (mode, 0, mode == Mode::Continuous);
        self.host
            .log
            .write(Category::Events, format_args!("at t = {}, now {mode}", self.host.time));
    }
}
