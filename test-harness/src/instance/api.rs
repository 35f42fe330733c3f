//! The functions of a loaded FMU library.
#![allow(non_snake_case, reason = "the standard names these")]

use std::ffi::{c_char, c_int, c_void};
use std::path::Path;

use libloading::Library;

pub type Handle = *mut c_void;
pub type Text = *const c_char;
type Logger = unsafe extern "C" fn(Handle, c_int, Text, Text);

macro_rules! functions {
    (
        $($name:ident($($argument:ty),*) -> $result:ty;)*
        @accessors $($get:ident $set:ident $type:ty),*;
        @unused $($unused:ident)*
    ) => {
        /// A function that the library lacks is `None`, and an error only once it is needed.
        pub struct Api {
            $(pub $name: Option<unsafe extern "C" fn($($argument),*) -> $result>,)*
            $(
                pub $get: Option<unsafe extern "C" fn(Handle, *const u32, usize, *mut $type, usize) -> c_int>,
                pub $set: Option<unsafe extern "C" fn(Handle, *const u32, usize, *const $type, usize) -> c_int>,
            )*
            library: Library,
        }

        impl Api {
            /// All 75 functions of the standard.
            pub const NAMES: [&str; 75] =
                [$(stringify!($name),)* $(stringify!($get), stringify!($set),)* $(stringify!($unused)),*];

            pub fn load(path: &Path) -> Result<Self, libloading::Error> {
                // SAFETY: Running an FMU means trusting its code, and that it has these signatures.
                unsafe {
                    let library = open(path)?;
                    Ok(Self {
                        $($name: library.get(stringify!($name)).ok().map(|found| *found),)*
                        $(
                            $get: library.get(stringify!($get)).ok().map(|found| *found),
                            $set: library.get(stringify!($set)).ok().map(|found| *found),
                        )*
                        library,
                    })
                }
            }
        }
    };
}

// Booleans that an FMU writes are bytes here, since it may write any.
functions! {
    fmi3GetVersion() -> Text;
    fmi3InstantiateCoSimulation(
        Text, Text, Text, bool, bool, bool, bool, *const u32, usize, Handle, Logger, Handle
    ) -> Handle;
    fmi3FreeInstance(Handle) -> ();
    fmi3EnterConfigurationMode(Handle) -> c_int;
    fmi3ExitConfigurationMode(Handle) -> c_int;
    fmi3EnterInitializationMode(Handle, bool, f64, f64, bool, f64) -> c_int;
    fmi3ExitInitializationMode(Handle) -> c_int;
    fmi3DoStep(Handle, f64, f64, bool, *mut u8, *mut u8, *mut u8, *mut f64) -> c_int;
    fmi3Terminate(Handle) -> c_int;
    fmi3Reset(Handle) -> c_int;
    fmi3GetBinary(Handle, *const u32, usize, *mut usize, *mut *const u8, usize) -> c_int;
    fmi3SetBinary(Handle, *const u32, usize, *const usize, *const *const u8, usize) -> c_int;
    fmi3GetFMUState(Handle, *mut Handle) -> c_int;
    fmi3SetFMUState(Handle, Handle) -> c_int;
    fmi3FreeFMUState(Handle, *mut Handle) -> c_int;
    fmi3SerializedFMUStateSize(Handle, Handle, *mut usize) -> c_int;
    fmi3SerializeFMUState(Handle, Handle, *mut u8, usize) -> c_int;
    fmi3DeserializeFMUState(Handle, *const u8, usize, *mut Handle) -> c_int;
    fmi3GetDirectionalDerivative(
        Handle, *const u32, usize, *const u32, usize, *const f64, usize, *mut f64, usize
    ) -> c_int;
    fmi3GetAdjointDerivative(
        Handle, *const u32, usize, *const u32, usize, *const f64, usize, *mut f64, usize
    ) -> c_int;
    @accessors
        fmi3GetFloat32 fmi3SetFloat32 f32, fmi3GetFloat64 fmi3SetFloat64 f64,
        fmi3GetInt8 fmi3SetInt8 i8, fmi3GetUInt8 fmi3SetUInt8 u8,
        fmi3GetInt16 fmi3SetInt16 i16, fmi3GetUInt16 fmi3SetUInt16 u16,
        fmi3GetInt32 fmi3SetInt32 i32, fmi3GetUInt32 fmi3SetUInt32 u32,
        fmi3GetInt64 fmi3SetInt64 i64, fmi3GetUInt64 fmi3SetUInt64 u64,
        fmi3GetBoolean fmi3SetBoolean u8, fmi3GetString fmi3SetString Text;
    @unused
        fmi3SetDebugLogging fmi3InstantiateModelExchange fmi3InstantiateScheduledExecution
        fmi3EnterEventMode fmi3EnterStepMode fmi3EvaluateDiscreteStates fmi3UpdateDiscreteStates
        fmi3GetClock fmi3SetClock fmi3GetNumberOfVariableDependencies fmi3GetVariableDependencies
        fmi3GetIntervalDecimal fmi3GetIntervalFraction fmi3GetShiftDecimal fmi3GetShiftFraction
        fmi3SetIntervalDecimal fmi3SetIntervalFraction fmi3SetShiftDecimal fmi3SetShiftFraction
        fmi3EnterContinuousTimeMode fmi3CompletedIntegratorStep fmi3SetTime fmi3SetContinuousStates
        fmi3GetContinuousStateDerivatives fmi3GetEventIndicators fmi3GetContinuousStates
        fmi3GetNominalsOfContinuousStates fmi3GetNumberOfEventIndicators
        fmi3GetNumberOfContinuousStates fmi3GetOutputDerivatives fmi3ActivateModelPartition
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
