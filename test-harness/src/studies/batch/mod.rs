//! Many instances in this process, which step together under a controller that sees them all.

mod crew;
mod shard;

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use anyhow::{Result, ensure};
use model_description::VariableType;

use self::crew::Crew;
use self::shard::{Action, Ports, Shard};
use super::columns::is_drivable;
use super::simulate::Simulation;
use crate::importer::catalog::{Catalog, is_settable};
use crate::importer::fmu::Fmu;

const MOST_INSTANCES: usize = 1_000_000;

/// Each list of numbers holds those of one instance after another. An instance that fails gives NaN
/// until it is started again.
pub struct Batch {
    crew: Crew<Shard>,
    catalog: Catalog<'static>,
    count: usize,
    is_interrupted: Arc<AtomicBool>,
    // Declared last, since the others borrow from it.
    _fmu: Arc<Fmu>,
}

type GoOn<'a> = &'a dyn Fn() -> Result<()>;
/// Sentences, each with the number of its instance.
type Messages = Vec<(usize, String)>;

impl Batch {
    /// No instance runs before [`Self::start`]. Of the simulation, only what concerns its start counts.
    pub fn new(
        fmu: Arc<Fmu>,
        count: usize,
        simulation: Simulation,
        threads: Option<NonZeroUsize>,
    ) -> Result<Self> {
        ensure!(
            (1..=MOST_INSTANCES).contains(&count),
            "a batch has from 1 to {MOST_INSTANCES} instances, not {count}"
        );
        fmu.require_libraries()?;
        // SAFETY: The batch keeps the FMU for as long as any of this, and hands out no reference.
        let mut catalog = Catalog::new(unsafe { &*Arc::as_ptr(&fmu) })?;
        catalog.resize(&simulation.assignments())?;
        catalog.assigned_all(&simulation.assignments())?;
        let shards = threads.map_or_else(thread::available_parallelism, Ok)?.get().min(count);
        let is_interrupted = Arc::new(AtomicBool::new(false));
        let shard = |at| {
            Shard::new(
                count * at / shards..count * (at + 1) / shards,
                &catalog,
                simulation.clone(),
                is_interrupted.clone(),
            )
        };
        let crew = Crew::new((0..shards).map(shard).collect::<Result<Vec<_>>>()?.into_iter())?;
        Ok(Self { crew, catalog, count, is_interrupted, _fmu: fmu })
    }

    /// The names of a variable's values, and whether they may be set between steps.
    pub fn elements(&self, name: &str) -> Result<(Vec<String>, bool)> {
        let selection = self.catalog.selection(self.catalog.signals_matching(name)?);
        let is_text = |kind| matches!(kind, VariableType::String | VariableType::Binary);
        ensure!(
            !selection.wholes.iter().any(|it| is_text(it.0.variable_type)),
            "{name} holds text, and a batch only numbers"
        );
        Ok((selection.element_names(), selection.wholes.iter().all(|it| is_drivable(it.0))))
    }

    /// Makes the marked instances anew, with these start values besides the simulation's. NaN gives none.
    pub fn start(
        &mut self,
        marks: Vec<bool>,
        values: Vec<(String, Vec<f64>)>,
        go_on: GoOn,
    ) -> Result<()> {
        ensure!(
            marks.len() == self.count,
            "there are {} marks for {} instances",
            marks.len(),
            self.count
        );
        for (name, _) in &values {
            ensure!(
                self.catalog.signals_matching(name)?.iter().all(|it| is_settable(it.variable)),
                "{name} is read-only"
            );
        }
        let started =
            self.exchange(Action::Start(marks.into(), values.into()), &[], &mut [], go_on);
        self.catalog.fmu.unload_unused_copies();
        started
    }

    /// Sets the inputs and takes a step, if one is given, and then reads the outputs.
    pub fn step(
        &mut self,
        step: Option<f64>,
        inputs: &[(&str, &[f64])],
        outputs: &mut [(&str, &mut [f64])],
        go_on: GoOn,
    ) -> Result<()> {
        step.map_or(Ok(()), |step| {
            ensure!(step > 0.0 && step.is_finite(), "the step is {step}, but must be above 0");
            Ok(())
        })?;
        self.exchange(step.map_or(Action::Nothing, Action::Step), inputs, outputs, go_on)
    }

    /// The time of each instance.
    pub fn times(&self) -> Vec<f64> {
        let of_shard = |shard: &Shard| {
            shard
                .instances
                .iter()
                .map(|it| it.as_ref().map_or(f64::NAN, |it| it.time()))
                .collect::<Vec<_>>()
        };
        self.crew.works().flat_map(|shard| of_shard(&shard)).collect()
    }

    /// The failures and the warnings since the last call.
    pub fn take_messages(&mut self) -> (Messages, Messages) {
        let (mut failures, mut warnings) = (Vec::new(), Vec::new());
        for mut shard in self.crew.works() {
            failures.append(&mut shard.failures);
            warnings.append(&mut shard.warnings);
        }
        [&mut failures, &mut warnings].into_iter().for_each(|it| it.sort_by_key(|it| it.0));
        (failures, warnings)
    }

    fn exchange(
        &mut self,
        action: Action,
        inputs: &[(&str, &[f64])],
        outputs: &mut [(&str, &mut [f64])],
        go_on: GoOn,
    ) -> Result<()> {
        for mut shard in self.crew.works() {
            let Shard {
                range, inputs: own_inputs, outputs: own_outputs, action: own_action, ..
            } = &mut *shard;
            *own_action = action.clone();
            self.connect(own_outputs, outputs.iter().map(|it| (it.0, it.1.len())), range.len())?;
            if matches!(action, Action::Step(_)) {
                self.connect(own_inputs, inputs.iter().map(|it| (it.0, it.1.len())), range.len())?;
                for (own, (_, all)) in own_inputs.numbers.iter_mut().zip(inputs) {
                    let (first, length) = (all.len() / self.count * range.start, own.len());
                    own.copy_from_slice(&all[first..][..length]);
                }
            }
        }
        let (mut interrupt, mut calls) = (Ok(()), 0_u32);
        self.is_interrupted.store(false, Ordering::Relaxed);
        self.crew.run(|own| {
            own.run_with(&mut || {
                calls += 1;
                // A look at the clock for each instance would show in the time of a step.
                if calls.is_multiple_of(16)
                    && let Err(error) = go_on()
                {
                    interrupt = Err(error);
                    self.is_interrupted.store(true, Ordering::Relaxed);
                }
            })
        });
        for shard in self.crew.works() {
            for (own, (_, all)) in shard.outputs.numbers.iter().zip(&mut *outputs) {
                let first = all.len() / self.count * shard.range.start;
                all[first..][..own.len()].copy_from_slice(own);
            }
        }
        interrupt
    }

    /// Makes the ports those of these names, each with so many numbers in the whole batch.
    fn connect<'a>(
        &self,
        ports: &mut Ports,
        wanted: impl Iterator<Item = (&'a str, usize)> + Clone,
        instances: usize,
    ) -> Result<()> {
        if !ports.names.iter().map(String::as_str).eq(wanted.clone().map(|it| it.0)) {
            *ports = Ports::new(
                &wanted.clone().map(|it| it.0.into()).collect::<Vec<_>>(),
                &self.catalog,
                instances,
            )?;
        }
        for (own, (name, length)) in ports.numbers.iter().zip(wanted) {
            ensure!(
                own.len() / instances * self.count == length,
                "{name} has {} numbers for each instance",
                own.len() / instances
            );
        }
        Ok(())
    }
}
