//! What to run, and how a run starts.

use std::collections::HashSet;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use model_description::{Causality, VariableType};
use serde::{Deserialize, Serialize};

use super::grid::{Grid, Wishes};
use super::input::Input;
use super::run::Run;
use super::schedule::Schedule;
use crate::files::series::{Column, Series};
use crate::files::table::Table;
use crate::importer::assignment::Given;
use crate::importer::catalog::Catalog;
use crate::importer::engine::Experiment;
use crate::importer::fmu::Fmu;
use crate::importer::instance::Instance;
use crate::importer::link::Request;
use crate::importer::reporter::Logging;
use crate::importer::selection::Selection;

/// What to run. Whatever is left out comes from the FMU's default experiment.
///
/// ```no_run
/// use test_harness::{Fmu, Simulation, Table};
///
/// let simulation = Simulation {
///     stop_time: Some(10.0),
///     start_values: vec![("max_angle_deg".into(), "20".into())],
///     input: Some(Table::parse("time,pwm_pct\n0,100")?),
///     ..Simulation::default()
/// };
/// let result = simulation.run(&Fmu::open("dist/rudder.fmu")?)?;
/// assert_eq!(result.values("angle_deg")?.last(), Some(&20.0));
/// # Ok::<(), test_harness::Error>(())
/// ```
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Simulation {
    /// The time of the first row.
    pub start_time: Option<f64>,
    /// The time of the last row.
    pub stop_time: Option<f64>,
    /// The time between rows.
    pub output_interval: Option<f64>,
    /// A fixed communication step, as a rig takes. Inputs are then sampled at the start of each, and a
    /// system has no error control.
    pub step_size: Option<f64>,
    /// The tolerance for the FMU's solver or the harness's, for ramps, and for a system's coupling.
    pub tolerance: Option<f64>,
    /// Names and values to set before initialization.
    pub start_values: Vec<(String, String)>,
    /// Inputs over time.
    pub input: Option<Table>,
    /// Names or patterns to record. If empty, every output.
    pub output_variables: Vec<String>,
    /// A serialized state to go on from.
    pub initial_state: Option<Vec<u8>>,
    /// What to print on standard error.
    pub logging: Logging,
    /// Whether a Co-Simulation FMU is to leave its events to Event Mode.
    pub event_mode_used: bool,
    /// Whether it may end a step at an event.
    pub early_return_allowed: bool,
}

/// What a study adds to a simulation.
#[derive(Default)]
pub(crate) struct Extras<'a, 'f> {
    /// More start values.
    pub values: Vec<(&'a str, Given<'a>)>,
    /// The input, if it has been checked already. That also means that the user has had the notes.
    pub prepared: Option<&'a Option<Arc<Schedule<'f>>>>,
    /// If given, the FMU is told a stop time, which is this much past the last row.
    pub overtime: Option<f64>,
}

impl Simulation {
    /// Runs to the end, and returns the numbers that it recorded.
    pub fn run(&self, fmu: &Fmu) -> Result<Series> {
        let mut run = self.start(fmu)?;
        let mut series = Series::for_selection(run.outputs(), fmu);
        series.push(run.time(), run.outputs().numbers());
        while run.advance()? {
            series.push(run.time(), run.outputs().numbers());
        }
        run.instance.terminate()?;
        Ok(series)
    }

    /// Initializes a new instance, and reads the first row.
    pub fn start<'f>(&self, fmu: &'f Fmu) -> Result<Run<'f>> {
        self.start_with_overtime(fmu, Some(0.0))
    }

    /// The same without telling the FMU the stop time, past which it and its saved states may refuse to go.
    pub fn start_open_ended<'f>(&self, fmu: &'f Fmu) -> Result<Run<'f>> {
        self.start_with_overtime(fmu, None)
    }

    pub(crate) fn start_with_overtime<'f>(
        &self,
        fmu: &'f Fmu,
        overtime: Option<f64>,
    ) -> Result<Run<'f>> {
        let instance = Instance::requested(fmu, self.request(fmu))?;
        self.start_on(instance, Extras { overtime, ..Extras::default() })
    }

    /// What of the wishes the FMU can meet.
    pub(crate) fn request(&self, fmu: &Fmu) -> Request {
        let is_offered =
            !fmu.is_exchanged() && !fmu.description().is_fmi2() && fmu.assembly.is_none();
        let has_event_mode = fmu.interface().is_ok_and(|it| it.has_event_mode);
        Request {
            logging: self.logging,
            event_mode: self.event_mode_used && is_offered && has_event_mode,
            early_return: self.early_return_allowed && is_offered,
            ..Request::default()
        }
    }

    pub(crate) fn start_on<'f>(
        &self,
        mut instance: Instance<'f>,
        extras: Extras<'_, 'f>,
    ) -> Result<Run<'f>> {
        let fmu = instance.fmu();
        let (is_resumed, mut restored_time) = (self.initial_state.is_some(), None);
        if let Some(state) = &self.initial_state {
            self.initialize_for_restore(&mut instance)?;
            restored_time =
                instance.load_state_and_time(state).context("can't restore the initial state")?;
            ensure!(
                restored_time.or(self.start_time).is_some(),
                "this FMU doesn't tell the time of its saved state, so give a start time"
            );
        }
        let grid = self.grid(fmu, restored_time)?;
        let assignments = [self.assignments(), extras.values].concat();
        instance.configure(&assignments)?;
        let start_values = instance.catalog.assigned_all(&assignments)?;
        let suits = |it: &&Option<Arc<Schedule>>| {
            it.as_ref().is_none_or(|it| it.sizes == instance.catalog.sizes)
        };
        let schedule = extras
            .prepared
            .filter(suits)
            .cloned()
            .map_or_else(|| self.schedule(&instance.catalog), Ok)?;
        let mut outputs = self.select_outputs(&instance.catalog)?;
        if extras.prepared.is_none() {
            let notes = self.notes(&instance.catalog, schedule.as_deref(), &grid).into_iter();
            let moved = restored_time.filter(|time| (grid.start - time).abs() > grid.slack());
            let moved = moved
                .map(|time| format!("the saved state is at t = {time}, and not at the start time"));
            notes.chain(moved).for_each(|note| instance.reporter.warn(note));
        }

        let defaults = fmu.description().default_experiment.unwrap_or_default();
        let experiment = Experiment {
            start_time: grid.start,
            stop_time: extras.overtime.map(|overtime| grid.stop.max(grid.last) + overtime),
            step_size: self.step_size,
            tolerance: self.tolerance.or(defaults.tolerance),
        };
        // Between steps, no get may follow a set.
        let mut input = schedule.map(|schedule| Input::new(schedule, &mut instance)).transpose()?;
        if is_resumed {
            instance.resume(grid.start, Some(experiment));
            instance.read(&mut outputs)?;
        }
        instance.set_all(start_values)?;
        if !is_resumed {
            instance.enter_initialization(experiment)?;
            input.iter_mut().try_for_each(|input| {
                input.apply(&mut instance, grid.start, grid.rounding(grid.start), false)
            })?;
            instance.exit_initialization()?;
            instance.read(&mut outputs)?;
        }
        Ok(Run::new(instance, outputs, input, grid, self.tolerance))
    }

    /// The standard lets a state go into a new instance, but many FMUs take one only once they have
    /// been initialized.
    fn initialize_for_restore(&self, instance: &mut Instance) -> Result<()> {
        instance.require_serialization()?;
        let defaults = instance.fmu().description().default_experiment.unwrap_or_default();
        let (start_time, tolerance) =
            (defaults.start_time.unwrap_or(0.0), self.tolerance.or(defaults.tolerance));
        let entered = instance.enter_initialization(Experiment {
            start_time,
            tolerance,
            ..Experiment::default()
        });
        // The default parameters need not be ones that it can start with.
        entered.and_then(|()| instance.exit_initialization()).or_else(|_| instance.reset())
    }

    pub(crate) fn assignments(&self) -> Vec<(&str, Given<'_>)> {
        self.start_values.iter().map(|(name, text)| (name.as_str(), Given::Text(text))).collect()
    }

    pub(crate) fn schedule<'f>(&self, catalog: &Catalog<'f>) -> Result<Option<Arc<Schedule<'f>>>> {
        self.input.as_ref().map(|table| Ok(Schedule::new(table, catalog)?.into())).transpose()
    }

    pub(crate) fn select_outputs<'f>(&self, catalog: &Catalog<'f>) -> Result<Selection<'f>> {
        if !self.output_variables.is_empty() {
            return catalog
                .select_where(&self.output_variables, |it| it.causality != Causality::Independent);
        }
        let variables = catalog.fmu.description().model_variables.iter();
        Ok(catalog.select_variables(variables.filter(|it| it.causality == Causality::Output)))
    }

    pub(crate) fn grid(&self, fmu: &Fmu, restored_time: Option<f64>) -> Result<Grid> {
        let usual = fmu.description().default_experiment.and_then(|it| it.start_time);
        let start = self.start_time.or(restored_time).or(usual).unwrap_or(0.0);
        let Self { stop_time: stop, output_interval: interval, step_size, .. } = *self;
        Grid::new(
            fmu,
            Wishes { start, stop, interval, step_size, has_tolerance: self.tolerance.is_some() },
        )
    }

    /// What was asked for and will not happen.
    pub(crate) fn notes(
        &self,
        catalog: &Catalog,
        schedule: Option<&Schedule>,
        grid: &Grid,
    ) -> Vec<String> {
        let (fmu, last) = (catalog.fmu, grid.last);
        let (request, is_resumed) = (self.request(fmu), self.initial_state.is_some());
        let driven: HashSet<_> = schedule.iter().flat_map(|it| it.element_names()).collect();
        let is_driven = |name: &&str| {
            let elements: Vec<_> =
                catalog.find(name).into_iter().flat_map(|it| it.elements).collect();
            elements.iter().all(|element| driven.contains(element))
        };
        let overridden: Vec<_> =
            self.start_values.iter().map(|it| it.0.as_str()).filter(is_driven).collect();
        let ignored = schedule.map(|it| it.ignored.join(", ")).unwrap_or_default();
        let step = grid.step.unwrap_or(0.0);
        let corners = schedule
            .iter()
            .filter(|_| self.step_size.is_none() && step > 0.0)
            .flat_map(|it| it.corners.windows(3));
        let missed = corners
            .map(|it| [it[0].0, it[2].0])
            .find(|[first, third]| third - first < step && (grid.start..last).contains(first));
        let notes = [
            (
                self.output_interval.is_some_and(|it| it != grid.interval),
                format!("rows come every {} s, since the step is fixed at {step} s; --step-size sets another", grid.interval),
            ),
            (
                missed.is_some(),
                format!("the fixed step of {step} s is too long for what the input file does at t = {}", missed.unwrap_or_default()[0]),
            ),
            (
                self.tolerance.is_some() && is_resumed && !fmu.is_exchanged(),
                "the tolerance has no effect, as a saved state keeps the one that it was started with".into(),
            ),
            (
                self.event_mode_used && !request.event_mode && !fmu.is_exchanged(),
                "asking for Event Mode has no effect, as this FMU has none".into(),
            ),
            (
                self.early_return_allowed && !request.early_return,
                "allowing early return has no effect outside FMI 3 Co-Simulation of one FMU".into(),
            ),
            (
                (last - grid.stop).abs() > grid.slack(),
                format!("this FMU takes only whole steps, so the run ends at t = {last}, and not at {}", grid.stop),
            ),
            (!overridden.is_empty(), format!("the input file overrides the start value of {}", overridden.join(", "))),
            (!ignored.is_empty(), format!("these columns of the input file are no inputs, and are ignored: {ignored}")),
        ];
        let of_system = fmu.assembly.iter().flat_map(|it| it.notes()).cloned();
        of_system
            .chain(notes.into_iter().filter_map(|(holds, note)| holds.then_some(note)))
            .collect()
    }
}

impl Series {
    /// An empty series with a column for each value of the selection.
    pub fn for_selection(selection: &Selection, fmu: &Fmu) -> Self {
        let columns = selection.element_names().into_iter().zip(selection.places());
        let columns = columns.map(|(name, (variable, _))| Column {
            name,
            unit: fmu.description().unit_of(variable).map(str::to_owned),
            values: Vec::new(),
            is_text: matches!(variable.variable_type, VariableType::String | VariableType::Binary),
        });
        Self { times: Vec::new(), columns: columns.collect() }
    }
}
