//! Several FMUs, described in SSP, that are stepped as one.

mod bindings;
pub mod connect;
mod control;
mod coupling;
mod description;
mod layout;
mod loops;
mod master;
mod member;
mod open;
mod order;
mod routes;
mod sources;
mod ssp;
mod wiring;

pub use sources::is_system;
