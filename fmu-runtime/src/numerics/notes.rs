//! What the switches in a system's equations looked at, in one evaluation.

/// How a noted value acts on the equations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// They take one branch while it is below 0, and another otherwise.
    Sign,
    /// They use the whole number below it.
    Floor,
    /// They use its sine or cosine.
    Angle,
}

/// Values in the order of evaluation. Two evaluations therefore agree on what each position means
/// up to the first switch that went another way.
#[derive(Debug)]
pub struct Notes {
    pub values: Vec<f64>,
    pub kinds: Vec<Kind>,
}

impl Notes {
    /// A system with more notes than this makes the lists grow, once.
    pub const USUAL_COUNT: usize = 64;

    pub fn new() -> Self {
        let count = Self::USUAL_COUNT;
        Self { values: Vec::with_capacity(count), kinds: Vec::with_capacity(count) }
    }
}
