//! The memory that an integration works in. Nothing in it carries over to the next.

use super::controller::WorkLimit;
use super::jacobian::Jacobian;
use super::sliding::{MOST_SURFACES, Surface, sliding_reserve};
use super::zero_crossings::ZeroCrossings;

/// The rows of [`Vectors::stages`] that have the rates at the start and at the end of a step.
pub const START_RATES: usize = 0;
pub const END_RATES: usize = 6;
const PER_CACHE_LINE: usize = 8;
const STAGE_ROWS: usize = 15;

/// Made once for each instance, so that a step need not allocate.
#[derive(Debug)]
pub struct Workspace {
    pub(super) numbers: Vec<f64>,
    pub(super) jacobian: Jacobian,
    pub(super) crossings: ZeroCrossings,
    pub(super) surfaces: Vec<Surface>,
}

/// The lists that have one value for each state.
pub struct Vectors<'a> {
    /// Where the present inner step starts.
    pub state: &'a mut [f64],
    /// Where it ends.
    pub end: &'a mut [f64],
    /// Where the rates are evaluated next.
    pub trial: &'a mut [f64],
    /// Room for the rates of a probe.
    pub spare: &'a mut [f64],
    pub nominal: &'a mut [f64],
    /// The error weights: one over each state's size plus its nominal.
    pub scales: &'a mut [f64],
    pub stages: &'a mut [f64],
}

impl Workspace {
    pub fn new(states: usize, limit: WorkLimit) -> Self {
        let affordable =
            (1..=MOST_SURFACES).filter(|&count| sliding_reserve(count) < limit.reserve);
        let surfaces = affordable.map(|_| Surface::new(states)).collect();
        let numbers = vec![0.0; Vectors::ROWS * states + PER_CACHE_LINE];
        Self { numbers, jacobian: Jacobian::new(states), crossings: ZeroCrossings::new(), surfaces }
    }
}

impl<'a> Vectors<'a> {
    const ROWS: usize = 6 + STAGE_ROWS;

    #[inline(always)]
    pub fn within(numbers: &'a mut [f64], states: usize) -> Self {
        let mut rest = &mut aligned(numbers)[..Self::ROWS * states];
        let mut next = || {
            let (first, later) = std::mem::take(&mut rest).split_at_mut(states);
            rest = later;
            first
        };
        let (state, end, trial, spare) = (next(), next(), next(), next());
        let (nominal, scales) = (next(), next());
        Self { state, end, trial, spare, nominal, scales, stages: rest }
    }

    /// [`Self::state`] alone.
    #[inline(always)]
    pub fn state_within(numbers: &'a mut [f64], states: usize) -> &'a mut [f64] {
        &mut aligned(numbers)[..states]
    }
}

/// Skips to the start of a cache line, since a wide load that straddles two counts twice.
#[inline(always)]
fn aligned(numbers: &mut [f64]) -> &mut [f64] {
    let first = numbers.as_ptr().addr().wrapping_neg() / size_of::<f64>() % PER_CACHE_LINE;
    &mut numbers[first..]
}
