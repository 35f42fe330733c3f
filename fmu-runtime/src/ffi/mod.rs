//! The C boundary: the 75 functions of FMI 3.0, and one that gives `build-fmu` the description.
//!
//! # Safety
//!
//! Every function here asks the same of its caller:
//!
//! - An instance is NULL, or comes from [`fmi3InstantiateCoSimulation`], is not yet freed, and is
//!   not in use by another call.
//! - Any other pointer is NULL, or valid for the count that goes with it. Strings end in a zero.
//!
//! NULL, misalignment, a wrong count, a wrong mode and a stale FMU state are all refused.
#![allow(non_snake_case, missing_docs, reason = "the standard names and documents these")]
#![allow(clippy::missing_safety_doc, clippy::undocumented_unsafe_blocks, reason = "stated above")]

mod description;
mod guard;
mod lifecycle;
mod pointers;
mod state;
mod unsupported;
mod values;

use std::ffi::{c_char, c_void};

pub use description::*;
pub use lifecycle::*;
pub use state::*;
pub use unsupported::*;
pub use values::*;

/// `fmi3Instance`, `fmi3InstanceEnvironment` and `fmi3FMUState`.
pub type Handle = *mut c_void;
/// `fmi3Boolean`, as a byte because an importer may pass any.
pub type Boolean = u8;
/// `fmi3LogMessageCallback`.
pub type LogCallback = Option<unsafe extern "C" fn(Handle, Status, *const c_char, *const c_char)>;

/// The two values of `fmi3Status` that these FMUs return.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Ok = 0,
    Error = 3,
}
