//! The types in the C signatures.

use std::ffi::{c_char, c_void};

/// `fmi3Instance`, `fmi3InstanceEnvironment` and `fmi3FMUState`.
pub type Handle = *mut c_void;
/// `fmi3Boolean`, as a byte because an importer may pass any.
pub type Boolean = u8;
/// `fmi3LogMessageCallback`.
pub type Logger<S> = Option<unsafe extern "C" fn(Handle, S, *const c_char, *const c_char)>;

/// The values of `fmi3Status` for a call that can't warn.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Ok = 0,
    Error = 3,
}

/// The values of `fmi3Status` for a step or a message.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FullStatus {
    Ok = 0,
    Warning = 1,
    Error = 3,
}

impl From<FullStatus> for Status {
    fn from(status: FullStatus) -> Self {
        if status == FullStatus::Error { Self::Error } else { Self::Ok }
    }
}
