//! The types in the C signatures.

use std::ffi::{c_char, c_int, c_void};

/// An instance, its environment, or an FMU state.
pub type Handle = *mut c_void;
pub type Text = *const c_char;
pub type References = *const u32;
/// `fmi3Boolean`, as a byte because an importer may pass any.
pub type Boolean = u8;
/// `fmi2Boolean`.
pub type Boolean2 = c_int;
/// `fmi3LogMessageCallback`.
pub type Logger = Option<unsafe extern "C" fn(Handle, Status, Text, Text)>;

/// The values of `fmi2Status` and `fmi3Status` that these FMUs return.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Ok = 0,
    Warning = 1,
    Discard = 2,
    Error = 3,
    Fatal = 4,
}

impl Status {
    #[inline]
    pub fn warning_if(warned: bool) -> Self {
        if warned { Self::Warning } else { Self::Ok }
    }
}

impl From<()> for Status {
    #[inline]
    fn from((): ()) -> Self {
        Self::Ok
    }
}
