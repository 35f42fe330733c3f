//! Ready-made parts and functions that need no thought about derivatives, events or rollback.
//!
//! A block is a [`Part`](crate::Part) like any other. Its holder wires its `input`, and reads its
//! `output`.

mod delay;
mod noise;
mod sampling;

pub use delay::{Delay, Delayed};
pub use noise::{Noise, RandomWalk, gaussian};
pub use sampling::{SampleHold, quantized};
