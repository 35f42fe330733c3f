//! The functions of a loaded FMU library.
#![allow(non_snake_case, reason = "the standard names these")]

use std::env;
use std::ffi::{c_char, c_int, c_void};
use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use libloading::Library;

pub type Handle = *mut c_void;
pub type Text = *const c_char;
type References = *const u32;
type Logger = unsafe extern "C" fn(Handle, c_int, Text, Text);

/// `fmi2CallbackFunctions`.
#[repr(C)]
pub struct Callbacks {
    pub logger: *const c_void,
    pub allocate: unsafe extern "C" fn(usize, usize) -> Handle,
    pub free: unsafe extern "C" fn(Handle),
    pub step_finished: *const c_void,
    pub environment: Handle,
}

/// `fmi2EventInfo`.
#[repr(C)]
#[derive(Debug, Default)]
pub struct EventInfo {
    pub needs_update: c_int,
    pub terminates: c_int,
    pub nominals_changed: c_int,
    pub states_changed: c_int,
    pub has_next_time: c_int,
    pub next_time: f64,
}

/// One that the library lacks is an error only once it is needed.
#[derive(Clone, Copy)]
pub struct Function<T> {
    pub name: &'static str,
    pub pointer: Option<T>,
}

/// A function with two names has one signature in both versions, and a field with FMI 3's name.
macro_rules! functions {
    (
        $($name:ident $(| $older:ident)? ($($argument:ty),*) -> $result:ty;)*
        @accessors $($get:ident $set:ident $type:ty $(| $count:ty)?),*;
        @unused $($unused:ident)*
    ) => {
        pub struct Api {
            $(pub $name: Function<unsafe extern "C" fn($($argument),*) -> $result>,)*
            $(
                pub $get: Function<unsafe extern "C" fn(Handle, References, usize, *mut $type $(, $count)?) -> c_int>,
                pub $set: Function<unsafe extern "C" fn(Handle, References, usize, *const $type $(, $count)?) -> c_int>,
            )*
            pub is_fmi2: bool,
            /// After Fatal the standard allows no call at all, for any instance.
            pub is_condemned: AtomicBool,
            library: Library,
        }

        impl Api {
            /// Every function of both versions.
            pub const NAMES: &[&str] = &[
                $(stringify!($name), $(stringify!($older),)?)*
                $(stringify!($get), stringify!($set),)*
                $(stringify!($unused)),*
            ];

            pub fn load(path: &Path, is_fmi2: bool) -> Result<Self> {
                let library = open_with_its_dependencies(path)?;
                Ok(Self {
                    $($name: find(&library, &[stringify!($name) $(, stringify!($older))?], is_fmi2),)*
                    $(
                        $get: find(&library, &[stringify!($get)], is_fmi2),
                        $set: find(&library, &[stringify!($set)], is_fmi2),
                    )*
                    is_fmi2,
                    is_condemned: AtomicBool::new(false),
                    library,
                })
            }
        }
    };
}

fn find<T: Copy>(library: &Library, names: &[&'static str], is_fmi2: bool) -> Function<T> {
    let name = names[if is_fmi2 { names.len() - 1 } else { 0 }];
    // SAFETY: Running an FMU means trusting that it has the standard's signatures.
    let pointer = unsafe { library.get::<T>(name) }.ok().map(|symbol| *symbol);
    Function { name, pointer }
}

// Booleans that an FMU writes are numbers here, since it may write any.
functions! {
    fmi3GetVersion | fmi2GetVersion() -> Text;
    fmi3InstantiateCoSimulation(
        Text, Text, Text, bool, bool, bool, bool, References, usize, Handle, Logger, Handle
    ) -> Handle;
    fmi3InstantiateModelExchange(Text, Text, Text, bool, bool, Handle, Logger) -> Handle;
    fmi2Instantiate(Text, c_int, Text, Text, *const Callbacks, c_int, c_int) -> Handle;
    fmi3FreeInstance | fmi2FreeInstance(Handle) -> ();
    fmi3EnterConfigurationMode(Handle) -> c_int;
    fmi3ExitConfigurationMode(Handle) -> c_int;
    fmi3EnterInitializationMode(Handle, bool, f64, f64, bool, f64) -> c_int;
    fmi2SetupExperiment(Handle, c_int, f64, f64, c_int, f64) -> c_int;
    fmi2EnterInitializationMode(Handle) -> c_int;
    fmi3ExitInitializationMode | fmi2ExitInitializationMode(Handle) -> c_int;
    fmi3Terminate | fmi2Terminate(Handle) -> c_int;
    fmi3Reset | fmi2Reset(Handle) -> c_int;

    fmi3EnterStepMode(Handle) -> c_int;
    fmi3DoStep(Handle, f64, f64, bool, *mut u8, *mut u8, *mut u8, *mut f64) -> c_int;
    fmi2DoStep(Handle, f64, f64, c_int) -> c_int;
    fmi2GetRealStatus(Handle, c_int, *mut f64) -> c_int;
    fmi2GetBooleanStatus(Handle, c_int, *mut c_int) -> c_int;
    fmi3EnterEventMode | fmi2EnterEventMode(Handle) -> c_int;
    fmi3UpdateDiscreteStates(Handle, *mut u8, *mut u8, *mut u8, *mut u8, *mut u8, *mut f64) -> c_int;
    fmi2NewDiscreteStates(Handle, *mut EventInfo) -> c_int;

    fmi3EnterContinuousTimeMode | fmi2EnterContinuousTimeMode(Handle) -> c_int;
    fmi3SetTime | fmi2SetTime(Handle, f64) -> c_int;
    fmi3SetContinuousStates | fmi2SetContinuousStates(Handle, *const f64, usize) -> c_int;
    fmi3GetContinuousStates | fmi2GetContinuousStates(Handle, *mut f64, usize) -> c_int;
    fmi3GetContinuousStateDerivatives | fmi2GetDerivatives(Handle, *mut f64, usize) -> c_int;
    fmi3GetEventIndicators | fmi2GetEventIndicators(Handle, *mut f64, usize) -> c_int;
    fmi3GetNominalsOfContinuousStates | fmi2GetNominalsOfContinuousStates(Handle, *mut f64, usize) -> c_int;
    fmi3CompletedIntegratorStep(Handle, bool, *mut u8, *mut u8) -> c_int;
    fmi2CompletedIntegratorStep(Handle, c_int, *mut c_int, *mut c_int) -> c_int;

    fmi3GetBinary(Handle, References, usize, *mut usize, *mut *const u8, usize) -> c_int;
    fmi3SetBinary(Handle, References, usize, *const usize, *const *const u8, usize) -> c_int;
    fmi3GetFMUState | fmi2GetFMUstate(Handle, *mut Handle) -> c_int;
    fmi3SetFMUState | fmi2SetFMUstate(Handle, Handle) -> c_int;
    fmi3FreeFMUState | fmi2FreeFMUstate(Handle, *mut Handle) -> c_int;
    fmi3SerializedFMUStateSize | fmi2SerializedFMUstateSize(Handle, Handle, *mut usize) -> c_int;
    fmi3SerializeFMUState | fmi2SerializeFMUstate(Handle, Handle, *mut u8, usize) -> c_int;
    fmi3DeserializeFMUState | fmi2DeSerializeFMUstate(Handle, *const u8, usize, *mut Handle) -> c_int;
    fmi3GetDirectionalDerivative(
        Handle, References, usize, References, usize, *const f64, usize, *mut f64, usize
    ) -> c_int;
    fmi3GetAdjointDerivative(
        Handle, References, usize, References, usize, *const f64, usize, *mut f64, usize
    ) -> c_int;
    fmi2GetDirectionalDerivative(Handle, References, usize, References, usize, *const f64, *mut f64) -> c_int;
    @accessors
        fmi3GetFloat32 fmi3SetFloat32 f32 | usize, fmi3GetFloat64 fmi3SetFloat64 f64 | usize,
        fmi3GetInt8 fmi3SetInt8 i8 | usize, fmi3GetUInt8 fmi3SetUInt8 u8 | usize,
        fmi3GetInt16 fmi3SetInt16 i16 | usize, fmi3GetUInt16 fmi3SetUInt16 u16 | usize,
        fmi3GetInt32 fmi3SetInt32 i32 | usize, fmi3GetUInt32 fmi3SetUInt32 u32 | usize,
        fmi3GetInt64 fmi3SetInt64 i64 | usize, fmi3GetUInt64 fmi3SetUInt64 u64 | usize,
        fmi3GetBoolean fmi3SetBoolean u8 | usize, fmi3GetString fmi3SetString Text | usize,
        fmi2GetReal fmi2SetReal f64, fmi2GetInteger fmi2SetInteger i32,
        fmi2GetBoolean fmi2SetBoolean c_int, fmi2GetString fmi2SetString Text;
    @unused
        fmi3SetDebugLogging fmi3InstantiateScheduledExecution fmi3EvaluateDiscreteStates
        fmi3GetClock fmi3SetClock fmi3GetNumberOfVariableDependencies fmi3GetVariableDependencies
        fmi3GetIntervalDecimal fmi3GetIntervalFraction fmi3GetShiftDecimal fmi3GetShiftFraction
        fmi3SetIntervalDecimal fmi3SetIntervalFraction fmi3SetShiftDecimal fmi3SetShiftFraction
        fmi3GetNumberOfEventIndicators fmi3GetNumberOfContinuousStates fmi3GetOutputDerivatives
        fmi3ActivateModelPartition
        fmi2GetTypesPlatform fmi2SetDebugLogging fmi2SetRealInputDerivatives
        fmi2GetRealOutputDerivatives fmi2CancelStep fmi2GetStatus fmi2GetIntegerStatus fmi2GetStringStatus
}

/// Some libraries look for those beside them in the working folder. That belongs to the whole
/// process, so it is changed only after a plain attempt has failed.
fn open_with_its_dependencies(path: &Path) -> Result<Library> {
    static WORKING_FOLDER: Mutex<()> = Mutex::new(());
    // SAFETY: Running an FMU means trusting its code.
    let attempt = || unsafe { open(path) };
    attempt().or_else(|_| {
        let _alone = WORKING_FOLDER.lock().unwrap_or_else(PoisonError::into_inner);
        let before = env::current_dir()?;
        env::set_current_dir(path.parent().unwrap_or(path))?;
        let library = attempt();
        env::set_current_dir(before)?;
        Ok(library?)
    })
}

impl Api {
    pub fn exports(&self, name: &str) -> bool {
        // SAFETY: The address is not used.
        unsafe { self.library.get::<Handle>(name) }.is_ok()
    }
}

/// Windows looks for a library's own dependencies beside it only when told to.
#[cfg(windows)]
unsafe fn open(path: &Path) -> Result<Library, libloading::Error> {
    use libloading::os::windows;
    // SAFETY: The caller trusts the library.
    unsafe { windows::Library::load_with_flags(path, windows::LOAD_WITH_ALTERED_SEARCH_PATH) }
        .map(Into::into)
}

#[cfg(not(windows))]
unsafe fn open(path: &Path) -> Result<Library, libloading::Error> {
    // SAFETY: The caller trusts the library.
    unsafe { Library::new(path) }
}
