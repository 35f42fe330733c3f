//! The C boundary, and all of the runtime's `unsafe`.
//!
//! # Safety
//!
//! Every function here asks the same of its caller:
//!
//! - An instance is NULL, or comes from a function that instantiates, is not yet freed, and is
//!   not in use by another call.
//! - Any other pointer is NULL, or valid for the count that goes with it. Strings end in a zero.
//!
//! NULL, misalignment, a wrong count, a wrong mode and a stale FMU state are all refused.
#![allow(non_snake_case, missing_docs, reason = "the standard names and documents these")]
#![allow(clippy::missing_safety_doc, clippy::undocumented_unsafe_blocks, reason = "stated above")]

mod common;
mod creation;
mod description;
mod fmi2;
mod fmi3;
mod guard;
mod logging;
#[cfg(all(
    feature = "old-glibc",
    target_os = "linux",
    any(target_arch = "x86_64", target_arch = "aarch64")
))]
mod old_glibc;
mod pointers;
#[cfg(target_family = "wasm")]
mod source_fmu;
mod stubs;
mod types;

pub use description::{DESCRIBER, Describer};
