//! A run whose states an outside solver integrates, as in Model Exchange.

mod follower;
mod indicator;
mod nominals;

pub use follower::{Exchange, INDICATORS, Point};
