//! An instance's way from mode to mode, and through time.

use std::path::PathBuf;

use super::batch::Batch;
use super::index::Index;
use super::mode::Mode;
use super::snapshots::Snapshots;
use crate::backend::{Abilities, Backend, Host, Origin};
use crate::ensure;
use crate::error::Result;
use crate::export::Export;
use crate::log::Log;
use crate::rules::check_step;

pub struct Instance {
    pub mode: Mode,
    pub host: Host,
    pub(super) export: &'static Export,
    pub(super) origin: Origin,
    pub(super) backend: Box<dyn Backend>,
    pub(super) abilities: Abilities,
    pub(super) index: Index,
    pub(super) last_get: Batch,
    pub(super) last_set: Batch,
    /// Every value by slot, of which the sections in `fresh` are up to date.
    pub(super) values: Box<[f64]>,
    pub(super) fresh: u8,
    pub(super) snapshots: Snapshots,
}

impl Instance {
    pub fn new(export: &'static Export, resources: PathBuf, log: Log) -> Result<Self> {
        let origin = Origin { package: export.package, resources };
        let backend = (export.create)(&origin)?;
        let index = Index::new(&backend.catalog()?);
        let (abilities, mut host) = (backend.abilities(), Host::new(log));
        backend.prepare(&mut host.scratch);
        Ok(Self {
            mode: Mode::Instantiated,
            host,
            export,
            origin,
            abilities,
            backend,
            values: vec![0.0; index.slot_count].into(),
            last_get: Batch::with_capacity(index.slot_count),
            last_set: Batch::with_capacity(index.slot_count),
            index,
            fresh: 0,
            snapshots: Snapshots::default(),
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

    #[inline]
    pub fn do_step(&mut self, point: f64, step: f64) -> Result {
        check_step(step, self.abilities.longest_step)?;
        let end = point + step;
        if point != self.host.time || self.host.stop_time.is_some_and(|stop| end > stop) {
            self.forgive_rounding(point, step)?;
        }
        (self.fresh, self.host.warned) = (0, false);
        self.backend.step(&mut self.host, step)?;
        self.host.time = end;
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

    pub fn reset(&mut self) -> Result {
        self.backend = (self.export.create)(&self.origin)?;
        (self.host.time, self.host.stop_time) = (0.0, None);
        self.enter(Mode::Instantiated);
        Ok(())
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
