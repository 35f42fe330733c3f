//! What is done with an FMU.

#[cfg(feature = "full")]
pub mod bench;
#[cfg(feature = "full")]
pub mod check;
pub mod compare;
mod grid;
mod input;
#[cfg(feature = "full")]
pub mod linearize;
pub mod response;
pub mod run;
mod schedule;
pub mod simulate;
#[cfg(feature = "full")]
pub mod sweep;
#[cfg(feature = "full")]
pub mod variation;
