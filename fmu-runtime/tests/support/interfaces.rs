//! The calls of FMI 2, Event Mode and Model Exchange.

use std::ffi::{CStr, CString};
use std::ptr::null;

use super::c_api::*;
use super::{CallResult, Fmu, receive, reference};

/// Calls whichever of two functions with one signature belongs to the instance's version.
macro_rules! either {
    ($fmu:expr, $two:ident | $three:ident ($($value:expr => $type:ty),*)) => {{
        unsafe extern "C" {
            fn $two(fmu: Handle $(, _: $type)*) -> Status;
            fn $three(fmu: Handle $(, _: $type)*) -> Status;
        }
        let function = if $fmu.kind.is_fmi2() { $two } else { $three };
        $fmu.result_of(unsafe { function($fmu.handle $(, $value)*) })
    }};
}

/// An interface, and what its importer asks for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Steps,
    EventMode,
    EarlyReturn,
    EventModeAndEarlyReturn,
    Exchange,
    Steps2,
    Exchange2,
}
use Kind::*;

impl Kind {
    pub const ALL: [Self; 7] =
        [Steps, EventMode, EarlyReturn, EventModeAndEarlyReturn, Exchange, Steps2, Exchange2];

    pub fn is_fmi2(self) -> bool {
        matches!(self, Steps2 | Exchange2)
    }

    pub fn is_exchange(self) -> bool {
        matches!(self, Exchange | Exchange2)
    }

    pub fn has_event_mode(self) -> bool {
        matches!(self, EventMode | EventModeAndEarlyReturn) || self.is_exchange()
    }
}

#[derive(Clone, Copy)]
pub enum Vector {
    States,
    Rates,
    Indicators,
    Nominals,
}

unsafe extern "C" fn receive2(log: Handle, _: Text, status: Status, category: Text, message: Text) {
    unsafe { receive(log, status, category, message) }
}

impl Fmu {
    pub fn of(kind: Kind, model: &str) -> CallResult<Self> {
        let suffix = if kind.is_exchange() { "-me" } else { "" };
        let token = CString::new(format!("{{{model}-{:08x}{suffix}}}", reference(model))).unwrap();
        Self::instantiate(kind, c"test", &token)
    }

    pub fn instantiate(kind: Kind, name: &CStr, token: &CStr) -> CallResult<Self> {
        let (name, token, log): (_, _, Logger) = (name.as_ptr(), token.as_ptr(), receive);
        let (events, early) =
            (kind.has_event_mode(), matches!(kind, EarlyReturn | EventModeAndEarlyReturn));
        Self::created(kind, |environment| unsafe {
            match kind {
                Steps2 | Exchange2 => {
                    let callbacks = Callbacks(receive2, [0; 3], environment);
                    fmi2Instantiate(name, (kind == Steps2).into(), token, null(), &callbacks, 0, 0)
                }
                Exchange => fmi3InstantiateModelExchange(
                    name,
                    token,
                    null(),
                    false,
                    false,
                    environment,
                    log,
                ),
                _ => fmi3InstantiateCoSimulation(
                    name,
                    token,
                    null(),
                    false,
                    false,
                    events,
                    early,
                    null(),
                    0,
                    environment,
                    log,
                    0,
                ),
            }
        })
    }

    /// Initialized, and past its first events.
    pub fn running(kind: Kind, model: &str) -> Self {
        let mut fmu = Self::of(kind, model).unwrap();
        fmu.start();
        if kind.has_event_mode() {
            fmu.update().and(fmu.leave_event_mode()).unwrap();
        }
        fmu
    }

    /// Says whether an event waits, and whether the step ended early.
    pub fn step_to_event(&mut self, step: f64) -> CallResult<(bool, bool)> {
        let (fmu, from, mut event, mut early) = (self.handle, self.time, false, false);
        let status = unsafe {
            fmi3DoStep(fmu, from, step, true, &mut event, &mut false, &mut early, &mut self.time)
        };
        self.result_of(status).map(|()| (event, early))
    }

    pub fn enter_event_mode(&self) -> CallResult {
        either!(self, fmi2EnterEventMode | fmi3EnterEventMode())
    }

    pub fn leave_event_mode(&self) -> CallResult {
        if self.kind.is_exchange() {
            return either!(self, fmi2EnterContinuousTimeMode | fmi3EnterContinuousTimeMode());
        }
        self.result_of(unsafe { fmi3EnterStepMode(self.handle) })
    }

    /// Returns the time of the next timed event.
    pub fn update(&self) -> CallResult<Option<f64>> {
        let (fmu, mut info, mut timed) = (self.handle, EventInfo([0; 5], 0.0), false);
        self.result_of(if self.kind.is_fmi2() {
            unsafe { fmi2NewDiscreteStates(fmu, &mut info) }
        } else {
            let [a, b, c, d] = &mut [false; 4];
            unsafe { fmi3UpdateDiscreteStates(fmu, a, b, c, d, &mut timed, &mut info.1) }
        })?;
        Ok((timed || info.0[4] != 0).then_some(info.1))
    }

    pub fn run_events(&self) -> Option<f64> {
        let next_time = self.enter_event_mode().and_then(|()| self.update()).unwrap();
        self.leave_event_mode().map(|()| next_time).unwrap()
    }

    pub fn output_slope(&self, output: &str, order: i32) -> CallResult<f64> {
        let (fmu, output, mut slope) = (self.handle, reference(output), f64::NAN);
        let status = if self.kind.is_fmi2() {
            unsafe { fmi2GetRealOutputDerivatives(fmu, &output, 1, &order, &mut slope) }
        } else {
            unsafe { fmi3GetOutputDerivatives(fmu, &output, 1, &order, &mut slope, 1) }
        };
        self.result_of(status).map(|()| slope)
    }

    pub fn set_time(&mut self, time: f64) -> CallResult {
        either!(self, fmi2SetTime | fmi3SetTime(time => f64)).map(|()| self.time = time)
    }

    pub fn set_states(&self, states: &[f64]) -> CallResult {
        let (start, count) = (states.as_ptr(), states.len());
        either!(self, fmi2SetContinuousStates | fmi3SetContinuousStates(start => *const f64, count => usize))
    }

    pub fn vector(&self, vector: Vector) -> CallResult<Vec<f64>> {
        let mut count = 2;
        if !matches!(vector, Vector::Indicators) {
            self.result_of(unsafe { fmi3GetNumberOfContinuousStates(self.handle, &mut count) })?;
        }
        let mut values = vec![0.0; count];
        macro_rules! read {
            ($two:ident | $three:ident) => {
                either!(self, $two | $three(values.as_mut_ptr() => *mut f64, count => usize))
            };
        }
        match vector {
            Vector::States => read!(fmi2GetContinuousStates | fmi3GetContinuousStates),
            Vector::Rates => read!(fmi2GetDerivatives | fmi3GetContinuousStateDerivatives),
            Vector::Indicators => read!(fmi2GetEventIndicators | fmi3GetEventIndicators),
            Vector::Nominals => {
                read!(fmi2GetNominalsOfContinuousStates | fmi3GetNominalsOfContinuousStates)
            }
        }?;
        Ok(values)
    }

    /// Says whether the FMU asks for Event Mode.
    pub fn complete_step(&self) -> CallResult<bool> {
        let (mut two, mut three) = (0, false);
        self.result_of(if self.kind.is_fmi2() {
            unsafe { fmi2CompletedIntegratorStep(self.handle, 1, &mut two, &mut 0) }
        } else {
            unsafe { fmi3CompletedIntegratorStep(self.handle, true, &mut three, &mut false) }
        })?;
        Ok(two != 0 || three)
    }

    pub(super) fn enter_fmi2(&self, start: f64, stop: Option<f64>) -> CallResult {
        let (has_stop, stop) = (stop.is_some().into(), stop.unwrap_or(0.0));
        self.result_of(unsafe { fmi2SetupExperiment(self.handle, 0, 0.0, start, has_stop, stop) })?;
        self.result_of(unsafe { fmi2EnterInitializationMode(self.handle) })
    }

    pub(super) fn step_fmi2(&mut self, step: f64) -> CallResult {
        self.result_of(unsafe { fmi2DoStep(self.handle, self.time, step, 1) })
            .map(|()| self.time += step)
    }

    pub(super) fn set_fmi2(&self, references: &[u32], values: &[f64]) -> CallResult {
        let (references, count) = (references.as_ptr(), references.len());
        self.result_of(unsafe { fmi2SetReal(self.handle, references, count, values.as_ptr()) })
    }

    pub(super) fn get_fmi2(&self, references: &[u32], values: &mut [f64]) -> CallResult {
        let (references, count) = (references.as_ptr(), references.len());
        self.result_of(unsafe { fmi2GetReal(self.handle, references, count, values.as_mut_ptr()) })
    }

    pub(super) fn slope_fmi2(&self, unknown: u32, known: u32) -> CallResult<f64> {
        let mut slope = f64::NAN;
        let status = unsafe {
            fmi2GetDirectionalDerivative(self.handle, &unknown, 1, &known, 1, &1.0, &mut slope)
        };
        self.result_of(status).map(|()| slope)
    }
}
