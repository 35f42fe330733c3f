//! One FMU instance in safe Rust: everything between the C boundary and a model.

mod access;
mod batch;
mod derivatives;
mod index;
mod mode;
mod saved_state;
mod snapshot;

use std::path::PathBuf;

pub use access::check_count;
use batch::Batch;
use index::Index;
pub use mode::{Call, Mode};
use rustc_hash::FxHashMap;
use snapshot::Snapshot;

use crate::backend::{Abilities, Backend, Host};
use crate::catalog::Section;
use crate::export::Export;
use crate::log::Log;
use crate::simulation::check_step;
use crate::{Result, ensure};

/// A bit beside those of the sections: nothing has changed since the last step.
const STEPPED: u8 = 0x80;

pub struct Instance {
    pub mode: Mode,
    pub host: Host,
    export: &'static Export,
    resources: PathBuf,
    backend: Box<dyn Backend>,
    abilities: Abilities,
    index: Index,
    last_get: Batch,
    last_set: Batch,
    /// Every value by slot, of which the sections in `fresh` are up to date.
    values: Box<[f64]>,
    fresh: u8,
    /// By handle, which is looked up and never followed.
    snapshots: FxHashMap<usize, Snapshot>,
    snapshots_taken: usize,
}

impl Instance {
    pub fn new(export: &'static Export, resources: PathBuf, log: Log) -> Result<Self> {
        let backend = (export.create)(&resources);
        let index = Index::new(&backend.catalog()?)?;
        Ok(Self {
            mode: Mode::Instantiated,
            host: Host::new(log),
            export,
            resources,
            abilities: backend.abilities(),
            backend,
            values: vec![0.0; index.slot_count].into(),
            last_get: Batch::with_capacity(index.slot_count),
            last_set: Batch::with_capacity(index.slot_count),
            index,
            fresh: 0,
            snapshots: FxHashMap::default(),
            snapshots_taken: 0,
        })
    }

    pub fn enter_initialization(
        &mut self,
        tolerance: Option<f64>,
        start_time: f64,
        stop_time: Option<f64>,
    ) -> Result {
        ensure!(start_time.is_finite(), "the start time is {start_time}, but must be finite");
        if let Some(stop) = stop_time {
            ensure!(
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
        self.enter(Mode::Initialization);
        Ok(())
    }

    pub fn exit_initialization(&mut self) -> Result {
        self.backend.start(&self.host)?;
        self.enter(Mode::Step);
        Ok(())
    }

    #[inline(always)]
    pub fn do_step(&mut self, point: f64, step: f64) -> Result {
        check_step(step, self.abilities.longest_step)?;
        let end = point + step;
        if point != self.host.time || self.host.stop_time.is_some_and(|stop| end > stop) {
            self.forgive_rounding(point, step)?;
        }
        self.fresh = 0;
        self.backend.step(&mut self.host, step, &mut self.values)?;
        (self.host.time, self.fresh) = (end, STEPPED | Section::State as u8);
        Ok(())
    }

    #[inline(never)]
    fn forgive_rounding(&self, point: f64, step: f64) -> Result {
        let (time, end) = (self.host.time, point + step);
        ensure!(
            (point - time).abs() <= clock_slack(time, step, 1e-13),
            "the step starts at t = {point}, but the FMU is at t = {time}"
        );
        if let Some(stop) = self.host.stop_time {
            // An importer that sums its steps has gathered all their rounding by now.
            let within = end - stop <= clock_slack(stop, step, 1e-9);
            ensure!(within, "the step ends at t = {end}, past the stop time {stop}");
        }
        Ok(())
    }

    pub fn reset(&mut self) {
        self.backend = (self.export.create)(&self.resources);
        (self.host.time, self.host.stop_time) = (0.0, None);
        self.enter(Mode::Instantiated);
    }

    pub fn enter(&mut self, mode: Mode) {
        (self.mode, self.fresh) = (mode, 0);
        self.host.log.event(format_args!("at t = {}, now {mode}", self.host.time));
    }
}

/// How far apart two times may be and count as one: a nanosecond, a millionth of the step, and a
/// fraction of the time itself, but never so much as to hide a skipped step.
fn clock_slack(time: f64, step: f64, fraction: f64) -> f64 {
    let forgiven = 1e-9 + 1e-6 * step + fraction * time.abs();
    forgiven.min(0.25 * step).max(4.0 * f64::EPSILON * time.abs())
}
