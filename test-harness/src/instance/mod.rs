//! One instance of an FMU, behind safe calls.

/// Calls an FMI function on an instance, and turns its status into a result. The text after the
/// semicolon shows the arguments in the call log.
macro_rules! call {
    ($instance:expr, $function:ident($($argument:expr),*)) => {
        call!($instance, $function($($argument),*); "")
    };
    ($instance:expr, $function:ident($($argument:expr),*); $($shown:tt)+) => {{
        let (name, function) = (stringify!($function), $instance.api.$function);
        let function = function.ok_or_else(|| anyhow::anyhow!("the library lacks {name}"))?;
        // SAFETY: The instance is live, and each caller's pointers are valid for their counts.
        let status = unsafe { function($instance.handle, $($argument),*) };
        $instance.conclude(name, status, format_args!($($shown)+))
    }};
}
pub(crate) use call;

mod api;
mod derivatives;
mod log;
mod state;
mod values;

use std::collections::HashMap;
use std::ffi::{CString, c_int};
use std::fmt;
use std::ptr::{null, null_mut};

use anyhow::{Context, Result, ensure};
pub(crate) use api::{Api, Handle};
pub(crate) use log::copy_text;
use model_description::Variable;
pub use state::Snapshot;

use crate::Fmu;

/// An array past this many elements is refused.
const MOST_ELEMENTS: usize = 1 << 24;

/// `fmi3Status`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs)]
pub enum Status {
    Ok,
    Warning,
    Discard,
    Error,
    Fatal,
}

impl Status {
    fn from_c(status: c_int) -> Self {
        let known = [Self::Ok, Self::Warning, Self::Discard, Self::Error];
        known.get(status as usize).copied().unwrap_or(Self::Fatal)
    }
}

/// An FMI function that failed. Find it in an error with `downcast_ref`.
#[derive(Debug, thiserror::Error)]
#[error("{function} returned {status:?}: {}", reason.as_deref().unwrap_or("the FMU logged no reason"))]
pub struct CallError {
    /// The function's name.
    pub function: &'static str,
    /// What it returned.
    pub status: Status,
    /// What the FMU logged meanwhile.
    pub reason: Option<String>,
    /// Whether those messages came with the importer's environment pointer.
    pub environment_kept: bool,
}

/// What goes to standard error.
#[derive(Clone, Copy, Debug, Default)]
pub struct Logging {
    /// Every FMI call, with its arguments and status.
    pub calls: bool,
    /// What the FMU logs during calls that succeed.
    pub messages: bool,
    /// Switches on the FMU's own debug logging.
    pub debug: bool,
}

/// The arguments of `fmi3EnterInitializationMode`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Experiment {
    /// The first value of time.
    pub start_time: f64,
    /// The time that the FMU may refuse to pass.
    pub stop_time: Option<f64>,
    /// The tolerance for the FMU's solver.
    pub tolerance: Option<f64>,
}

/// A co-simulation instance, freed when dropped.
pub struct Instance<'f> {
    fmu: &'f Fmu,
    pub(crate) api: &'f Api,
    pub(crate) handle: Handle,
    logging: Logging,
    printer: log::Printer,
    /// Its address is the environment pointer.
    environment: Box<u8>,
    pub(crate) time: f64,
    /// The structural parameters that were set, by value reference.
    sizes: HashMap<u32, usize>,
    floats: Vec<f64>,
    condemned: bool,
}

impl<'f> Instance<'f> {
    /// Instantiates the FMU, without Event Mode or early return.
    pub fn new(fmu: &'f Fmu, logging: Logging) -> Result<Self> {
        let api = fmu.api()?;
        let instantiate = api.fmi3InstantiateCoSimulation;
        let instantiate = instantiate.context("the library lacks fmi3InstantiateCoSimulation")?;
        let token = CString::new(&*fmu.description().instantiation_token)?;
        let resources = Some(fmu.folder().join("resources").join("")).filter(|path| path.is_dir());
        let resources = resources.map(|path| CString::new(&*path.to_string_lossy())).transpose()?;
        let mut instance = Self {
            fmu,
            api,
            handle: null_mut(),
            logging,
            printer: log::Printer::default(),
            environment: Box::new(0),
            time: 0.0,
            sizes: HashMap::new(),
            floats: Vec::new(),
            condemned: false,
        };
        instance.check_shapes()?;
        // SAFETY: The strings outlive the call, and the environment outlives the instance.
        instance.handle = unsafe {
            instantiate(
                c"instance".as_ptr(),
                token.as_ptr(),
                resources.as_ref().map_or(null(), |path| path.as_ptr()),
                false,
                logging.debug,
                false,
                false,
                null(),
                0,
                (&raw mut *instance.environment).cast(),
                log::receive,
                null_mut(),
            )
        };
        let status = if instance.handle.is_null() { Status::Error } else { Status::Ok };
        instance.conclude(
            "fmi3InstantiateCoSimulation",
            status as c_int,
            format_args!("{token:?}"),
        )?;
        Ok(instance)
    }

    /// The FMU that this is an instance of.
    pub fn fmu(&self) -> &'f Fmu {
        self.fmu
    }

    /// The time that the last step reached.
    pub fn time(&self) -> f64 {
        self.time
    }

    /// Goes through initialization at time 0, with no tolerance and no stop time.
    pub fn initialize(&mut self) -> Result<()> {
        self.enter_initialization(Experiment::default())?;
        self.exit_initialization()
    }

    /// `fmi3EnterInitializationMode`.
    pub fn enter_initialization(&mut self, experiment: Experiment) -> Result<()> {
        let Experiment { start_time, stop_time, tolerance } = experiment;
        self.time = start_time;
        call!(self, fmi3EnterInitializationMode(
            tolerance.is_some(), tolerance.unwrap_or(0.0),
            start_time, stop_time.is_some(), stop_time.unwrap_or(0.0)
        ); "tolerance={tolerance:?}, startTime={start_time}, stopTime={stop_time:?}")
    }

    /// `fmi3ExitInitializationMode`.
    pub fn exit_initialization(&mut self) -> Result<()> {
        call!(self, fmi3ExitInitializationMode())
    }

    /// Steps on from [`Self::time`]. The result is false if the FMU asks to end the simulation.
    pub fn step(&mut self, step: f64) -> Result<bool> {
        let (mut event, mut terminate, mut early, point) = (0, 0, 0, self.time);
        let mut reached = point + step;
        let outcome = call!(self, fmi3DoStep(
            point, step, false, &mut event, &mut terminate, &mut early, &mut reached
        ); "currentCommunicationPoint={point}, communicationStepSize={step}");
        // Discard together with the flag is also a way to end.
        let is_discard = |error: &anyhow::Error| {
            error.downcast_ref::<CallError>().is_some_and(|call| call.status == Status::Discard)
        };
        outcome.or_else(
            |error| if terminate != 0 && is_discard(&error) { Ok(()) } else { Err(error) },
        )?;
        self.time = if terminate == 0 { point + step } else { reached };
        Ok(terminate == 0)
    }

    /// `fmi3Terminate`.
    pub fn terminate(&mut self) -> Result<()> {
        call!(self, fmi3Terminate())
    }

    /// `fmi3Reset`.
    pub fn reset(&mut self) -> Result<()> {
        self.time = 0.0;
        self.sizes.clear();
        call!(self, fmi3Reset())
    }

    /// The size of each axis, which a structural parameter may have changed.
    pub fn shape_of(&self, variable: &Variable) -> Vec<usize> {
        let size_in = |reference: u32| {
            let start =
                || self.fmu.description().variable_at(reference)?.start.as_ref()?.parse().ok();
            self.sizes.get(&reference).copied().or_else(start)
        };
        let sizes = variable.dimensions.iter().map(|dimension| {
            dimension
                .start
                .map(|size| size as usize)
                .or_else(|| size_in(dimension.value_reference?))
        });
        sizes.map(|size| size.unwrap_or(0)).collect()
    }

    pub(crate) fn len_of(&self, variable: &Variable) -> usize {
        self.shape_of(variable).into_iter().fold(1, usize::saturating_mul)
    }

    fn check_shapes(&self) -> Result<()> {
        for variable in &self.fmu.description().model_variables {
            let (name, shape) = (&variable.name, self.shape_of(variable));
            let extent =
                shape.iter().fold(1_usize, |extent, &size| extent.saturating_mul(size.max(1)));
            ensure!(
                extent <= MOST_ELEMENTS,
                "{name} is past the limit of {MOST_ELEMENTS} elements"
            );
        }
        Ok(())
    }

    pub(crate) fn conclude(
        &mut self,
        function: &'static str,
        status: c_int,
        arguments: fmt::Arguments,
    ) -> Result<()> {
        let (status, messages) = (Status::from_c(status), log::take());
        if self.logging.calls {
            eprintln!("{function}({arguments}) -> {status:?}");
        }
        if status <= Status::Warning {
            if self.logging.messages {
                self.printer.print(function, status, &messages);
            }
            return Ok(());
        }
        self.condemned |= status == Status::Fatal;
        let ours = (&raw const *self.environment).addr();
        let prefix = format!("{function}: ");
        let texts: Vec<_> = messages.iter().map(|it| it.text.trim_start_matches(&prefix)).collect();
        let reason = (!texts.is_empty()).then(|| texts.join("; "));
        let environment_kept = messages.iter().all(|message| message.environment == ours);
        Err(CallError { function, status, reason, environment_kept }.into())
    }
}

impl Drop for Instance<'_> {
    fn drop(&mut self) {
        // After Fatal the standard allows no call at all.
        if let Some(free) =
            self.api.fmi3FreeInstance.filter(|_| !self.handle.is_null() && !self.condemned)
        {
            // SAFETY: The instance is live, and is not used again.
            unsafe { free(self.handle) };
            let _ = self.conclude("fmi3FreeInstance", 0, format_args!(""));
        }
    }
}
