//! The C interface, as an importer meets it.
#![allow(clippy::undocumented_unsafe_blocks)]

mod event_mode;
mod events;
mod exchange;
mod properties;
mod states;
#[path = "../support/mod.rs"]
mod support;
mod values;
mod wrong_calls;
