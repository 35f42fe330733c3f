//! Inner steps under error control, up to the next stop or the next switch.
//!
//! A step with a stage past a switch is rejected. The next one stops just short of the switch, and
//! its dense output is followed to just past it. If a switch is too near for that, the state slides
//! along it when both sides push back. Otherwise a short *unlocated* step crosses it.

mod between_samples;
mod crossing;
mod steps;

pub use steps::{Adaptive, Methods, StopReason};
