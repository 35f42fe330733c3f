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

#[derive(Clone, Copy, Debug)]
pub struct Note {
    pub value: f64,
    pub kind: Kind,
}

impl Note {
    /// A number that changes when the switch flips.
    pub fn branch(&self) -> i64 {
        match self.kind {
            Kind::Sign => (self.value < 0.0).into(),
            Kind::Floor => libm::floor(self.value) as i64,
            Kind::Angle => 0,
        }
    }
}

/// Notes in the order of evaluation. Two evaluations therefore agree on what each position means
/// up to the first switch that went another way.
pub type Notes = Vec<Note>;

/// A system with more notes than this makes their lists grow, once.
pub const USUAL_COUNT: usize = 64;
