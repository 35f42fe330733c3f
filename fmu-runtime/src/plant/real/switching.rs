//! Numbers that record the switching function of each comparison, `min`, `max`, `abs` and `floor`,
//! and the argument of each steep function, for the solver. They compute the same bits as `f64`.

use super::arithmetic::{arithmetic, comparisons};
use super::primitive::Primitive;
use super::recorder::{record, without_recording};
use super::trigonometry::sines_and_cosines;
use crate::numerics::SwitchKind;

/// The `f64` that the solver steps with.
#[derive(Clone, Copy)]
pub struct Switching(f64);

impl Primitive for Switching {
    #[inline]
    fn plain(self) -> f64 {
        self.0
    }

    #[inline]
    fn applied(
        self,
        other: Self,
        _: &'static str,
        function: impl Fn(f64, f64) -> f64,
        _: impl Fn(f64, f64) -> (f64, f64),
    ) -> Self {
        Self(function(self.0, other.0))
    }

    #[inline]
    fn record(self, kind: SwitchKind) {
        record(kind, self.0);
    }

    #[inline(always)]
    fn without_recording<R>(equations: impl FnOnce() -> R) -> R {
        without_recording(equations)
    }

    #[inline(always)]
    fn sin_cos_of_each<const N: usize>(angles: [Self; N]) -> ([Self; N], [Self; N]) {
        angles.iter().for_each(|angle| record(SwitchKind::Angle, angle.0));
        let (sines, cosines) = sines_and_cosines(angles.map(Self::plain));
        (sines.map(Self), cosines.map(Self))
    }
}

/// An author's messages read as they would with `f64`.
impl std::fmt::Debug for Switching {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.0.fmt(formatter)
    }
}

impl From<f64> for Switching {
    #[inline]
    fn from(value: f64) -> Self {
        Self(value)
    }
}

impl Switching {
    #[inline]
    fn plus(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }

    #[inline]
    fn minus(self, other: Self) -> Self {
        Self(self.0 - other.0)
    }

    #[inline]
    fn times(self, other: Self) -> Self {
        Self(self.0 * other.0)
    }

    #[inline]
    fn over(self, other: Self) -> Self {
        Self(self.0 / other.0)
    }

    #[inline]
    fn negated(self) -> Self {
        Self(-self.0)
    }
}

arithmetic!(Switching);
comparisons!(Switching);
