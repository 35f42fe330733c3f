//! Several FMUs, described in SSP, that are stepped as one.

mod assembled;
mod bindings;
pub mod connect;
mod coupling;
mod description;
mod drift;
mod layout;
mod loops;
mod master;
mod member;
mod open;
mod order;
mod rollback_control;
mod routes;
pub mod sources;
mod ssp;
mod start_values;
mod stepper;
mod terminals;
mod wiring;
