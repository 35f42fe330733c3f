//! An FMU whose equations the harness integrates.

mod equations;
mod integrator;
mod jacobian;
mod path;
mod tableau;

use anyhow::Result;

use self::equations::Equations;
use self::path::Path;
use super::catalog::Catalog;
use super::engine::{
    Arrival, DEFAULT_STEPS, Engine, EventMode, Experiment, Ramp, SolverMemory, Step,
};
use super::fmu::Fmu;
use super::link::{Link, call};
use super::selection::Selection;

const DEFAULT_TOLERANCE: f64 = 1e-6;
/// So many steps within that part of the run are chattering.
const CHATTER: (u32, f64) = (100_000, 1e-4);

pub struct ModelExchange<'f> {
    equations: Equations,
    catalog: Catalog<'f>,
    experiment: Experiment,
    /// Where the FMU stands.
    time: f64,
    /// `None` before the first step, and when arrays have changed their sizes.
    path: Option<Path>,
    /// What the next step is to start with, if the states may have changed since the last.
    restart: Option<SolverMemory>,
    /// When a run of steps began, and how many it has had. `None` once that has had its warning.
    burst: Option<(f64, u32)>,
}

impl<'f> ModelExchange<'f> {
    pub fn new(fmu: &'f Fmu, link: Link) -> Result<Self> {
        Ok(Self {
            equations: Equations::new(link),
            catalog: Catalog::new(fmu)?,
            experiment: Experiment::default(),
            time: 0.0,
            path: None,
            restart: None,
            burst: Some((0.0, 0)),
        })
    }

    fn count_step(&mut self, span: f64) {
        let Some((first, count)) = &mut self.burst else { return };
        if (self.time - *first).abs() > CHATTER.1 * span {
            (*first, *count) = (self.time, 0);
        }
        *count += 1;
        if *count == CHATTER.0 {
            self.equations.link.reporter.warn(format!(
                "the equations chatter: the solver has taken {count} steps within {:.1e} s at t = {}, so the run may take very long",
                self.time - *first,
                self.time
            ));
            self.burst = None;
        }
    }
}

impl Engine for ModelExchange<'_> {
    fn link(&self) -> Option<&Link> {
        Some(&self.equations.link)
    }

    fn event_mode(&self) -> EventMode {
        EventMode::ForAllValues
    }

    fn configure(&mut self, sizes: &[Selection]) -> Result<()> {
        self.equations.link.configure(sizes)?;
        sizes.iter().try_for_each(|selection| self.resize(selection))
    }

    fn enter_initialization(&mut self, experiment: Experiment) -> Result<()> {
        self.path = None;
        self.resume(experiment.start_time, SolverMemory::default(), experiment);
        self.equations.link.enter_initialization(experiment)
    }

    fn exit_initialization(&mut self) -> Result<()> {
        call!(self.equations.link, fmi3ExitInitializationMode())
    }

    fn read(&mut self, selection: &mut Selection) -> Result<()> {
        self.equations.link.read(selection)
    }

    fn write(&mut self, selection: &Selection) -> Result<()> {
        self.equations.ramp.references.clear();
        self.equations.link.write(selection)
    }

    fn step(&mut self, Step { to, .. }: Step) -> Result<Arrival> {
        let fmu = self.catalog.fmu;
        let (span, reports_steps) =
            (fmu.span(self.experiment), fmu.interface()?.needs_completed_integrator_step);
        // A model at rest must not be stepped past what follows. Stages are half a step apart at most.
        let longest = 2.0 * fmu.default_step().unwrap_or(f64::INFINITY).min(span / DEFAULT_STEPS);
        let tolerance =
            self.experiment.tolerance.filter(|&it| it > 0.0).unwrap_or(DEFAULT_TOLERANCE);
        let mut path = self.path.take().map_or_else(|| Path::new(&self.catalog), Ok)?;
        if let Some(memory) = self.restart.take() {
            path.restart(&mut self.equations, tolerance, memory)?;
        }
        let mut arrival = Arrival::default();
        while self.time < to && !arrival.event_waits && !arrival.terminates {
            let pieces = ((to - self.time) / longest - 1e-6).ceil();
            let limit = if pieces > 1.0 {
                (self.time + (to - self.time) / pieces).max(self.time.next_up())
            } else {
                to
            };
            let stepped = path.step(&mut self.equations, self.time, limit);
            self.restart = stepped.is_err().then(SolverMemory::default);
            (self.time, arrival.event_waits) = stepped?;
            if reports_steps {
                let asks;
                (asks, arrival.terminates) = self.equations.complete_step()?;
                arrival.event_waits |= asks;
            }
            self.count_step(span);
        }
        self.path = Some(path);
        Ok(Arrival { early_at: Some(self.time).filter(|&time| time < to), ..arrival })
    }

    fn terminate(&mut self) -> Result<()> {
        call!(self.equations.link, fmi3Terminate())
    }

    fn reset(&mut self) -> Result<()> {
        self.catalog = Catalog::new(self.catalog.fmu)?;
        call!(self.equations.link, fmi3Reset())
    }

    fn leave_event_mode(&mut self) -> Result<()> {
        self.restart = Some(self.memory());
        call!(self.equations.link, fmi3EnterContinuousTimeMode())
    }

    fn follow(&mut self, ramp: &Ramp) -> Result<bool> {
        self.equations.ramp.clone_from(ramp);
        self.path.iter_mut().for_each(Path::forget_rates);
        self.equations.set_inputs(self.time).map(|()| true)
    }

    fn memory(&self) -> SolverMemory {
        self.restart.or_else(|| Some(self.path.as_ref()?.memory())).unwrap_or_default()
    }

    fn resume(&mut self, time: f64, memory: SolverMemory, experiment: Experiment) {
        (self.time, self.restart, self.experiment) = (time, Some(memory), experiment);
        self.equations.ramp.references.clear();
    }

    fn resize(&mut self, sizes: &Selection) -> Result<()> {
        (self.restart, self.path) = (Some(self.memory()), None);
        self.catalog.take_sizes(sizes)
    }
}
