//! The instances of a batch that one thread drives.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use anyhow::{Context, Result, ensure};

use super::crew::Work;
use crate::files::value::Value;
use crate::importer::assignment::Given;
use crate::importer::catalog::Catalog;
use crate::importer::fmu::Fmu;
use crate::importer::instance::Instance;
use crate::importer::link::Request;
use crate::importer::selection::Selection;
use crate::studies::simulate::{Extras, Simulation};

/// No copy of a library serves twice, whichever batch it is for.
static NEXT_COPY: AtomicUsize = AtomicUsize::new(1);

/// What is done to each instance, before its outputs are read.
#[derive(Clone)]
pub enum Action {
    Nothing,
    /// Sets the inputs, and steps by so long.
    Step(f64),
    /// Makes anew each instance of the batch that is marked, with each name's numbers for it.
    Start(Arc<[bool]>, Arc<[(String, Vec<f64>)]>),
}

/// Signals, and for each name the numbers of one instance after another.
pub struct Ports {
    pub names: Vec<String>,
    pub numbers: Vec<Vec<f64>>,
    selection: Selection<'static>,
    /// For each name, the places of its values in the selection.
    places: Vec<Vec<usize>>,
    /// Whether it names only some elements of an array.
    is_partial: bool,
}

impl Ports {
    pub fn new(names: &[String], catalog: &Catalog<'static>, instances: usize) -> Result<Self> {
        let signals =
            names.iter().map(|name| catalog.signals_matching(name)).collect::<Result<Vec<_>>>()?;
        let selection = catalog.selection(signals.concat());
        let mut all = selection.places().into_iter().map(|it| it.1);
        let places: Vec<Vec<_>> = signals
            .iter()
            .map(|it| all.by_ref().take(it.iter().map(|it| it.elements.len()).sum()).collect())
            .collect();
        let numbers = places.iter().map(|it| vec![f64::NAN; it.len() * instances]).collect();
        Ok(Self {
            names: names.into(),
            numbers,
            is_partial: !selection.partial_arrays().is_empty(),
            selection,
            places,
        })
    }

    fn write(&mut self, instance: &mut Instance<'static>, index: usize) -> Result<()> {
        let Selection { values, batches, .. } = &mut self.selection;
        for (places, numbers) in self.places.iter().zip(&self.numbers) {
            for (&place, &number) in places.iter().zip(&numbers[index * places.len()..]) {
                let batch =
                    batches.iter().find(|it| place < it.span.end).context("it is in no batch")?;
                values[place] = Value::from_number(number, batch.variable_type)?;
            }
        }
        if self.is_partial {
            instance.recall_arrays(&self.selection)?;
            instance.complete_arrays(&mut self.selection);
        }
        instance.write(&self.selection)
    }

    /// Without an instance, its numbers are NaN.
    fn read(&mut self, instance: Option<&mut Instance>, index: usize) -> Result<()> {
        let read = instance.map(|it| it.read(&mut self.selection));
        let values = matches!(read, Some(Ok(()))).then_some(&self.selection.values);
        for (places, numbers) in self.places.iter().zip(&mut self.numbers) {
            for (&place, number) in places.iter().zip(&mut numbers[index * places.len()..]) {
                *number = values.and_then(|it| it[place].number()).unwrap_or(f64::NAN);
            }
        }
        read.unwrap_or(Ok(()))
    }
}

pub struct Shard {
    /// The numbers of its instances in the batch.
    pub range: Range<usize>,
    /// `None` for one that has failed.
    pub instances: Vec<Option<Instance<'static>>>,
    pub action: Action,
    pub inputs: Ports,
    pub outputs: Ports,
    /// Those since they were last taken, each with its instance's number.
    pub failures: Vec<(usize, String)>,
    pub warnings: Vec<(usize, String)>,
    fmu: &'static Fmu,
    simulation: Simulation,
    is_interrupted: Arc<AtomicBool>,
    goes_backwards: bool,
}

// SAFETY: An instance shares its `Rc`s with no other, so it may move as a whole.
unsafe impl Send for Shard {}

impl Work for Shard {
    fn run(&mut self) {
        self.run_with(&mut || ());
    }
}

impl Shard {
    pub fn new(
        range: Range<usize>,
        catalog: &Catalog<'static>,
        simulation: Simulation,
        is_interrupted: Arc<AtomicBool>,
    ) -> Result<Self> {
        let (inputs, outputs) = (Ports::new(&[], catalog, 0)?, Ports::new(&[], catalog, 0)?);
        let (instances, failures, warnings) =
            (range.clone().map(|_| None).collect(), Vec::new(), Vec::new());
        Ok(Self {
            range,
            instances,
            action: Action::Nothing,
            inputs,
            outputs,
            failures,
            warnings,
            fmu: catalog.fmu,
            simulation,
            is_interrupted,
            goes_backwards: true,
        })
    }

    /// `attend` is called before each instance.
    pub fn run_with(&mut self, attend: &mut dyn FnMut()) {
        // Those that ran last time last are still in the processor's cache.
        self.goes_backwards = !self.goes_backwards;
        for turn in 0..self.range.len() {
            let index = if self.goes_backwards { self.range.len() - 1 - turn } else { turn };
            let number = self.range.start + index;
            attend();
            if self.is_interrupted.load(Ordering::Relaxed) {
                return;
            }
            if let Err(error) = self
                .act(index, number)
                .and_then(|()| self.outputs.read(self.instances[index].as_mut(), index))
            {
                self.failures.push((number, format!("{error:#}")));
                self.instances[index] = None;
                drop(self.outputs.read(None, index));
            }
            let warnings = self.instances[index].iter().flat_map(|it| it.reporter.take_warnings());
            warnings.for_each(|warning| self.warnings.push((number, warning)));
        }
    }

    fn act(&mut self, index: usize, number: usize) -> Result<()> {
        match (&self.action, &mut self.instances[index]) {
            (&Action::Step(step), Some(instance)) => {
                self.inputs.write(instance, index)?;
                ensure!(instance.step(step)?, "the FMU ended the run at t = {}", instance.time());
            }
            (Action::Start(marks, values), instance) if marks[number] => {
                *instance = None;
                let of_instance = |numbers: &[f64]| {
                    let width = numbers.len() / marks.len();
                    number * width..(number + 1) * width
                };
                let values = values
                    .iter()
                    .map(|(name, numbers)| (name.as_str(), &numbers[of_instance(numbers)]));
                let values = values
                    .filter(|it| !it.1.iter().all(|it| it.is_nan()))
                    .map(|it| (it.0, Given::Numbers(it.1)));
                // Instances of one library may share variables, unless this project's runtime made it.
                let library_copy = if keeps_instances_apart(self.fmu) {
                    0
                } else {
                    NEXT_COPY.fetch_add(1, Ordering::Relaxed)
                };
                let new = Instance::requested(
                    self.fmu,
                    Request { library_copy, ..self.simulation.request(self.fmu) },
                )?;
                *instance = Some(
                    self.simulation
                        .start_on(new, Extras { values: values.collect(), ..Extras::default() })?
                        .instance,
                );
            }
            _ => {}
        }
        Ok(())
    }
}

fn keeps_instances_apart(fmu: &Fmu) -> bool {
    match fmu.assembly {
        Some(_) => fmu.components().iter().all(|it| keeps_instances_apart(it.1)),
        None => fmu
            .description()
            .generation_tool
            .as_deref()
            .is_some_and(|it| it.starts_with("fmu-runtime ")),
    }
}
