//! What is done with an FMU.

mod columns;
pub mod compare;
mod grid;
mod input;
pub mod response;
pub mod run;
mod schedule;
pub mod simulate;

#[cfg(feature = "full")]
pub mod audit;
#[cfg(feature = "full")]
pub mod batch;
#[cfg(feature = "full")]
pub mod bench;
#[cfg(feature = "full")]
pub mod bridge;
#[cfg(feature = "full")]
pub mod check;
#[cfg(feature = "full")]
mod differences;
#[cfg(feature = "full")]
pub mod fit;
#[cfg(feature = "full")]
pub mod isolated;
#[cfg(feature = "full")]
pub mod jobs;
#[cfg(feature = "full")]
mod least_squares;
#[cfg(feature = "full")]
pub mod linearize;
#[cfg(feature = "full")]
pub mod pace;
#[cfg(feature = "full")]
mod private_copy;
#[cfg(feature = "full")]
mod restart;
#[cfg(feature = "full")]
mod separation;
#[cfg(feature = "full")]
pub mod sweep;
#[cfg(feature = "full")]
pub mod trim;
#[cfg(feature = "full")]
mod unknowns;
#[cfg(feature = "full")]
mod variables;
#[cfg(feature = "full")]
pub mod variation;
