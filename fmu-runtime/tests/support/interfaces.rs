//! The exported functions that `fmu_runtime::ffi` leaves out: FMI 2, Event Mode and Model Exchange.

use std::ffi::{CString, c_char};
use std::ptr::null;

use fmu_runtime::ffi::{Handle, Status};

use super::{Fmu, Outcome, receive, reference};

type Text = *const c_char;
/// The status is a plain number, since `ffi::Status` lacks some of its values.
type Logger = unsafe extern "C" fn(Handle, i32, Text, Text);
type Logger2 = unsafe extern "C" fn(Handle, Text, i32, Text, Text);

#[repr(C)]
struct Callbacks(Logger2, [usize; 3], Handle);

#[repr(C)]
struct EventInfo([i32; 5], f64);

#[rustfmt::skip]
unsafe extern "C" {
    fn fmi3InstantiateCoSimulation(name: Text, token: Text, resources: Text, visible: bool, logs: bool,
        event_mode: bool, early: bool, variables: *const u32, count: usize, environment: Handle,
        log: Logger, update: usize) -> Handle;
    fn fmi3InstantiateModelExchange(name: Text, token: Text, resources: Text, visible: bool, logs: bool,
        environment: Handle, log: Logger) -> Handle;
    fn fmi3DoStep(fmu: Handle, from: f64, step: f64, last: bool, event: &mut bool, stop: &mut bool,
        early: &mut bool, time: &mut f64) -> i32;
    fn fmi3UpdateDiscreteStates(fmu: Handle, again: &mut bool, stop: &mut bool, nominals: &mut bool,
        states: &mut bool, timed: &mut bool, time: &mut f64) -> i32;
    fn fmi3CompletedIntegratorStep(fmu: Handle, last: bool, event: &mut bool, stop: &mut bool) -> i32;
    fn fmi3GetOutputDerivatives(fmu: Handle, output: &u32, count: usize, order: &i32, slope: &mut f64,
        len: usize) -> i32;
    fn fmi3GetNumberOfContinuousStates(fmu: Handle, count: &mut usize) -> i32;
    fn fmi3EnterStepMode(fmu: Handle) -> i32;

    fn fmi2Instantiate(name: Text, kind: i32, token: Text, resources: Text, callbacks: &Callbacks,
        visible: i32, logs: i32) -> Handle;
    fn fmi2SetupExperiment(fmu: Handle, has_tolerance: i32, tolerance: f64, start: f64, has_stop: i32,
        stop: f64) -> i32;
    fn fmi2EnterInitializationMode(fmu: Handle) -> i32;
    fn fmi2DoStep(fmu: Handle, from: f64, step: f64, last: i32) -> i32;
    fn fmi2SetReal(fmu: Handle, references: *const u32, count: usize, values: *const f64) -> i32;
    fn fmi2GetReal(fmu: Handle, references: *const u32, count: usize, values: *mut f64) -> i32;
    fn fmi2GetDirectionalDerivative(fmu: Handle, unknown: &u32, rows: usize, known: &u32, columns: usize,
        seed: &f64, slope: &mut f64) -> i32;
    fn fmi2NewDiscreteStates(fmu: Handle, info: &mut EventInfo) -> i32;
    fn fmi2CompletedIntegratorStep(fmu: Handle, last: i32, event: &mut i32, stop: &mut i32) -> i32;
    fn fmi2GetRealOutputDerivatives(fmu: Handle, output: &u32, count: usize, order: &i32,
        slope: &mut f64) -> i32;
}

/// Calls whichever of two functions with one signature belongs to the instance's version.
macro_rules! either {
    ($fmu:expr, $two:ident | $three:ident ($($value:expr => $type:ty),*)) => {{
        unsafe extern "C" {
            fn $two(fmu: Handle $(, _: $type)*) -> i32;
            fn $three(fmu: Handle $(, _: $type)*) -> i32;
        }
        let function = if $fmu.kind.is_fmi2() { $two } else { $three };
        $fmu.answer(unsafe { function($fmu.handle $(, $value)*) })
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

unsafe extern "C" fn receive3(log: Handle, _: i32, category: Text, message: Text) {
    unsafe { receive(log, Status::Ok, category, message) }
}

unsafe extern "C" fn receive2(log: Handle, _: Text, status: i32, category: Text, message: Text) {
    unsafe { receive3(log, status, category, message) }
}

impl Fmu {
    pub fn of(kind: Kind, model: &str) -> Outcome<Self> {
        let suffix = if kind.is_exchange() { "-me" } else { "" };
        let token = CString::new(format!("{{{model}-{:08x}{suffix}}}", reference(model))).unwrap();
        let (name, token, log): (_, _, Logger) = (c"test".as_ptr(), token.as_ptr(), receive3);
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

    fn answer(&self, status: i32) -> Outcome {
        self.outcome(if status <= 1 { Status::Ok } else { Status::Error })
    }

    /// Says whether an event waits, and whether the step ended early.
    pub fn step_to_event(&mut self, step: f64) -> Outcome<(bool, bool)> {
        let (fmu, from, mut event, mut early) = (self.handle, self.time, false, false);
        let status = unsafe {
            fmi3DoStep(fmu, from, step, true, &mut event, &mut false, &mut early, &mut self.time)
        };
        self.answer(status).map(|()| (event, early))
    }

    pub fn enter_event_mode(&self) -> Outcome {
        either!(self, fmi2EnterEventMode | fmi3EnterEventMode())
    }

    pub fn leave_event_mode(&self) -> Outcome {
        if self.kind.is_exchange() {
            return either!(self, fmi2EnterContinuousTimeMode | fmi3EnterContinuousTimeMode());
        }
        self.answer(unsafe { fmi3EnterStepMode(self.handle) })
    }

    /// Returns the time of the next timed event.
    pub fn update(&self) -> Outcome<Option<f64>> {
        let (fmu, mut info, mut timed) = (self.handle, EventInfo([0; 5], 0.0), false);
        self.answer(if self.kind.is_fmi2() {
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

    pub fn output_slope(&self, output: &str, order: i32) -> Outcome<f64> {
        let (fmu, output, mut slope) = (self.handle, reference(output), f64::NAN);
        let status = if self.kind.is_fmi2() {
            unsafe { fmi2GetRealOutputDerivatives(fmu, &output, 1, &order, &mut slope) }
        } else {
            unsafe { fmi3GetOutputDerivatives(fmu, &output, 1, &order, &mut slope, 1) }
        };
        self.answer(status).map(|()| slope)
    }

    pub fn set_time(&mut self, time: f64) -> Outcome {
        either!(self, fmi2SetTime | fmi3SetTime(time => f64)).map(|()| self.time = time)
    }

    pub fn set_states(&self, states: &[f64]) -> Outcome {
        let (start, count) = (states.as_ptr(), states.len());
        either!(self, fmi2SetContinuousStates | fmi3SetContinuousStates(start => *const f64, count => usize))
    }

    pub fn vector(&self, vector: Vector) -> Outcome<Vec<f64>> {
        let mut count = 2;
        if !matches!(vector, Vector::Indicators) {
            self.answer(unsafe { fmi3GetNumberOfContinuousStates(self.handle, &mut count) })?;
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
    pub fn complete_step(&self) -> Outcome<bool> {
        let (mut two, mut three) = (0, false);
        self.answer(if self.kind.is_fmi2() {
            unsafe { fmi2CompletedIntegratorStep(self.handle, 1, &mut two, &mut 0) }
        } else {
            unsafe { fmi3CompletedIntegratorStep(self.handle, true, &mut three, &mut false) }
        })?;
        Ok(two != 0 || three)
    }

    pub(super) fn enter_fmi2(&self, start: f64, stop: Option<f64>) -> Outcome {
        let (has_stop, stop) = (stop.is_some().into(), stop.unwrap_or(0.0));
        self.answer(unsafe { fmi2SetupExperiment(self.handle, 0, 0.0, start, has_stop, stop) })?;
        self.answer(unsafe { fmi2EnterInitializationMode(self.handle) })
    }

    pub(super) fn step_fmi2(&mut self, step: f64) -> Outcome {
        self.answer(unsafe { fmi2DoStep(self.handle, self.time, step, 1) })
            .map(|()| self.time += step)
    }

    pub(super) fn set_fmi2(&self, references: &[u32], values: &[f64]) -> Outcome {
        let (references, count) = (references.as_ptr(), references.len());
        self.answer(unsafe { fmi2SetReal(self.handle, references, count, values.as_ptr()) })
    }

    pub(super) fn get_fmi2(&self, references: &[u32], values: &mut [f64]) -> Outcome {
        let (references, count) = (references.as_ptr(), references.len());
        self.answer(unsafe { fmi2GetReal(self.handle, references, count, values.as_mut_ptr()) })
    }

    pub(super) fn slope_fmi2(&self, unknown: u32, known: u32) -> Outcome<f64> {
        let mut slope = f64::NAN;
        let status = unsafe {
            fmi2GetDirectionalDerivative(self.handle, &unknown, 1, &known, 1, &1.0, &mut slope)
        };
        self.answer(status).map(|()| slope)
    }
}
