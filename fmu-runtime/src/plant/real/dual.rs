//! Numbers that carry a derivative.

use std::cmp::Ordering;

use super::arithmetic::arithmetic;
use super::primitive::Primitive;

/// A dual number: a value with its derivative in one direction. Equations that run in it give their
/// exact derivatives.
///
/// ```
/// use fmu_runtime::{Dual, Real};
/// assert_eq!(Dual::new(3.0, 1.0).squared().eps, 6.0);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Dual {
    /// The value.
    pub re: f64,
    /// The derivative.
    pub eps: f64,
}

impl Dual {
    /// From a value and its derivative.
    #[inline]
    pub fn new(re: f64, eps: f64) -> Self {
        Self { re, eps }
    }

    #[inline]
    fn plus(self, other: Self) -> Self {
        Self::new(self.re + other.re, self.eps + other.eps)
    }

    #[inline]
    fn minus(self, other: Self) -> Self {
        Self::new(self.re - other.re, self.eps - other.eps)
    }

    #[inline]
    fn times(self, other: Self) -> Self {
        Self::new(self.re * other.re, self.eps * other.re + self.re * other.eps)
    }

    #[inline]
    fn over(self, other: Self) -> Self {
        let quotient = self.re / other.re;
        Self::new(quotient, (self.eps - quotient * other.eps) / other.re)
    }

    #[inline]
    fn negated(self) -> Self {
        Self::new(-self.re, -self.eps)
    }

    #[inline]
    fn vanishes(self) -> bool {
        self.re == 0.0
    }
}

arithmetic!(Dual);

impl From<f64> for Dual {
    #[inline]
    fn from(value: f64) -> Self {
        Self::new(value, 0.0)
    }
}

impl<Other: Into<Dual> + Copy> PartialEq<Other> for Dual {
    #[inline]
    fn eq(&self, other: &Other) -> bool {
        self.re == (*other).into().re
    }
}

impl<Other: Into<Dual> + Copy> PartialOrd<Other> for Dual {
    #[inline]
    fn partial_cmp(&self, other: &Other) -> Option<Ordering> {
        self.re.partial_cmp(&(*other).into().re)
    }
}

/// The chain rule, in which 0 times anything is 0. Otherwise an infinite slope, as of √x at 0, would
/// turn derivatives that don't depend on it into NaN.
#[inline]
fn chain(slope: f64, change: f64) -> f64 {
    if change == 0.0 || slope == 0.0 { 0.0 } else { slope * change }
}

impl Primitive for Dual {
    #[inline]
    fn plain(self) -> f64 {
        self.re
    }

    #[inline]
    fn applied(
        self,
        other: Self,
        _: &'static str,
        function: impl Fn(f64, f64) -> f64,
        slopes: impl Fn(f64, f64) -> (f64, f64),
    ) -> Self {
        let (by_self, by_other) = slopes(self.re, other.re);
        let change = chain(by_self, self.eps) + chain(by_other, other.eps);
        Self::new(function(self.re, other.re), change)
    }
}
