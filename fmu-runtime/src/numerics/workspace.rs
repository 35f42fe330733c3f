//! The memory that an integration works in. Nothing in it carries over to the next.

use super::controller::WorkLimit;
use super::jacobian::Jacobian;
use super::sliding::Sliding;
use super::step_vectors::Vectors;
use super::zero_crossings::ZeroCrossings;

/// Made once for each instance, so that a step need not allocate.
#[derive(Debug)]
pub struct Workspace {
    pub(super) numbers: Vec<f64>,
    pub(super) jacobian: Jacobian,
    pub(super) crossings: ZeroCrossings,
    pub(super) sliding: Sliding,
}

impl Workspace {
    pub fn new(states: usize, limit: WorkLimit) -> Self {
        let sliding = Sliding::new(states, limit);
        let numbers = Vectors::allocate(states);
        Self { numbers, jacobian: Jacobian::new(states), crossings: ZeroCrossings::new(), sliding }
    }
}
