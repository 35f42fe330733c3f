//! The vectors of one inner step, which share one block of memory.

/// The rows of [`Vectors::stages`] that have the rates at the start and at the end of a step.
pub const START_RATES: usize = 0;
pub const END_RATES: usize = 6;
const PER_CACHE_LINE: usize = 8;
const STAGE_ROWS: usize = 15;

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
    /// The error weights: one over each state's magnitude plus its [size](super::Sizes).
    pub scales: &'a mut [f64],
    pub stages: &'a mut [f64],
}

impl<'a> Vectors<'a> {
    const ROWS: usize = 5 + STAGE_ROWS;

    /// The block for so many states.
    pub fn allocate(states: usize) -> Vec<f64> {
        vec![0.0; Self::ROWS * states + PER_CACHE_LINE]
    }

    #[inline(always)]
    pub fn within(numbers: &'a mut [f64], states: usize) -> Self {
        let mut rest = &mut aligned(numbers)[..Self::ROWS * states];
        let mut next = || {
            let (first, later) = std::mem::take(&mut rest).split_at_mut(states);
            rest = later;
            first
        };
        let (state, end, trial, spare) = (next(), next(), next(), next());
        let scales = next();
        Self { state, end, trial, spare, scales, stages: rest }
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
