//! What one evaluation of a system's equations records for the solver: the switching function of
//! each branch, and the argument of each function that can change steeply.

/// How a recorded value acts on the equations.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SwitchKind {
    /// They take one branch while it is below 0, and another otherwise.
    Sign,
    /// They use the whole number below it.
    Floor,
    /// They use its sine or cosine.
    Angle,
    /// They use its exponential, which is steep once it changes by more than a few units.
    Exponent,
    /// They use a function such as `tanh`, which is steep near 0 and flat far from it.
    Sigmoid,
    /// They use a power, root or logarithm of it, which is steep once it changes by a large factor.
    /// The order is about how many times faster than 1/x that function changes.
    Power { order: f32 },
    /// They use it as a plain `f64`, in a way that can't be seen.
    Opaque,
}

impl SwitchKind {
    /// The kind of a divisor, or of the argument of a root or a logarithm.
    pub const POLE: Self = Self::Power { order: 1.0 };

    /// Whether the function is too steep for a step's samples to show its shape, if its argument
    /// covers `low..=high` in that step. `leniency` widens each limit.
    #[inline]
    pub fn is_steep(self, low: f64, high: f64, leniency: f64) -> bool {
        /// Below this, an exponential is 0.
        const UNDERFLOW: f64 = -800.0;
        let from_zero = low.max(-high).max(0.0);
        let widest = match self {
            Self::Sign | Self::Floor | Self::Opaque => f64::INFINITY,
            Self::Angle => 1.0,
            Self::Exponent if high < UNDERFLOW => 0.25 * from_zero,
            Self::Exponent => 1.0,
            Self::Sigmoid => 0.75 + 0.25 * from_zero,
            Self::Power { order: 0.0 } => f64::INFINITY,
            Self::Power { order } => from_zero / f64::from(order),
        };
        high - low > leniency * widest
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Switch {
    pub value: f64,
    pub kind: SwitchKind,
}

impl Switch {
    pub fn sign(value: f64) -> Self {
        Self { value, kind: SwitchKind::Sign }
    }

    /// A number that changes when the switch flips.
    pub fn branch(&self) -> i64 {
        match self.kind {
            SwitchKind::Sign => (self.value < 0.0).into(),
            SwitchKind::Floor => libm::floor(self.value) as i64,
            _ => 0,
        }
    }
}

/// Switches in the order of evaluation. Two evaluations therefore agree on what each position means,
/// up to the first switch that took another branch.
pub type Switches = Vec<Switch>;

/// The lists of switches start with room for so many. A system with more makes them grow, once.
pub const USUAL_COUNT: usize = 48;
