//! The C interface, as an importer meets it.
#![allow(clippy::undocumented_unsafe_blocks)]

mod events;
mod properties;
mod states;
#[path = "../support/mod.rs"]
mod support;
mod values;
mod wrong_calls;
