//! The switching functions that one evaluation of a system's equations has met.

/// How a switching function acts on the equations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SwitchKind {
    /// They take one branch while it is below 0, and another otherwise.
    Sign,
    /// They use the whole number below it.
    Floor,
    /// They use its sine or cosine.
    Angle,
}

#[derive(Clone, Copy, Debug)]
pub struct Switch {
    pub value: f64,
    pub kind: SwitchKind,
}

impl Switch {
    /// A number that changes when the switch flips.
    pub fn branch(&self) -> i64 {
        match self.kind {
            SwitchKind::Sign => (self.value < 0.0).into(),
            SwitchKind::Floor => libm::floor(self.value) as i64,
            SwitchKind::Angle => 0,
        }
    }
}

/// Switches in the order of evaluation. Two evaluations therefore agree on what each position
/// means, up to the first switch that took another branch.
pub type Switches = Vec<Switch>;

/// The lists of switches start with room for so many. A system with more makes them grow, once.
pub const USUAL_COUNT: usize = 64;
