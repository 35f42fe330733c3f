//! Integration of `state' = rates(time, state)` on plain lists of numbers.
//!
//! Nothing here knows FMI or a plant. Only the four basic operations and the square root are used,
//! since they round alike on every platform.

mod adaptive;
mod choice;
mod crossing;
mod explicit;
mod implicit;
mod integration;
mod jacobian;
mod linear;
mod notes;
mod ordering;
mod pace;
mod sampler;
mod sliding;
mod sparse;
mod stretch;
mod switches;
mod system;
mod vector;
mod workspace;

pub use adaptive::Arrival;
pub use explicit::TSITOURAS;
pub use integration::Integration;
pub use notes::{Kind, Note, Notes};
pub use pace::{Pace, WorkLimit, step_factor};
pub use system::{MOST_DENSE_STATES, Pattern, System};
pub use vector::widely;
pub(crate) use vector::with_wide_registers;
pub use workspace::Workspace;
