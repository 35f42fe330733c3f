//! What is done with an FMU.

#[cfg(feature = "full")]
pub mod audit;
#[cfg(feature = "full")]
pub mod bench;
#[cfg(feature = "full")]
pub mod bridge;
#[cfg(feature = "full")]
pub mod check;
pub mod compare;
#[cfg(feature = "full")]
mod differences;
#[cfg(feature = "full")]
pub mod fit;
mod grid;
mod input;
#[cfg(feature = "full")]
mod least_squares;
#[cfg(feature = "full")]
pub mod linearize;
#[cfg(feature = "full")]
pub mod pace;
pub mod response;
pub mod run;
mod schedule;
pub mod simulate;
#[cfg(feature = "full")]
pub mod sweep;
#[cfg(feature = "full")]
mod threads;
#[cfg(feature = "full")]
pub mod trim;
#[cfg(feature = "full")]
mod unknowns;
#[cfg(feature = "full")]
pub mod variation;
