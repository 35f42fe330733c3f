//! Integration of `state' = rates(time, state)` on plain lists of numbers.
//!
//! Nothing here knows FMI or a plant. Only the four basic operations and the square root are used,
//! since they round alike on every platform.

mod adaptive;
mod controller;
mod dense_output;
mod differences;
mod enclosure;
mod evaluator;
mod explicit;
mod implicit;
mod integration;
mod interval;
mod jacobian;
mod linear;
pub mod newton;
pub mod one_equation;
mod ordering;
mod projection;
mod root_finding;
pub mod scaled_matrix;
mod scrutiny;
mod segment;
mod sizes;
mod sliding;
mod small_states;
mod sparse;
mod step_vectors;
mod stiffness;
mod surfaces;
mod switch;
mod system;
mod vector;
mod workspace;
mod zero_crossings;

pub use adaptive::StopReason;
pub use controller::{StepController, WorkLimit};
pub use integration::Integration;
pub use interval::{Interval, chain};
pub use projection::Projection;
pub use segment::flushed;
pub use sizes::{LARGEST_UNDECLARED, Sizes, WITHOUT_HISTORY};
pub use sliding::{Contact, Sliding};
pub use switch::{Switch, SwitchKind, Switches, USUAL_COUNT};
pub use system::{MOST_DENSE_STATES, Pattern, System};
pub(crate) use vector::avx2_dispatch;
pub use vector::with_avx2;
pub use workspace::Workspace;
