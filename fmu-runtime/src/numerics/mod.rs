//! Integration of `state' = rates(time, state)` on plain lists of numbers.
//!
//! Nothing here knows FMI or a plant. Only the four basic operations and the square root are used,
//! since they round alike on every platform.

mod crossing;
mod explicit;
mod implicit;
mod integration;
mod linear;
mod notes;
mod pace;
mod sampler;
mod sliding;
mod switches;
mod system;
mod vector;
mod workspace;

pub use explicit::TSITOURAS;
pub use integration::{Arrival, Integration};
pub use notes::{Kind, Notes};
pub use pace::{Pace, WorkLimit, step_factor};
pub use system::System;
pub use workspace::Workspace;
