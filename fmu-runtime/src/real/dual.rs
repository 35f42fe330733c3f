//! Numbers that carry a derivative.

use std::cmp::Ordering;

use super::arithmetic::arithmetic;
use super::primitive::Primitive;

/// A value (`re`) with its derivative in one direction (`eps`).
pub type Dual = num_dual::Dual64;

/// The [`Dual`] that an FMU differentiates with. Being ours, it can be an
/// [`Algebra`](crate::Algebra) whose functions give the same bits on every platform.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Slope {
    pub re: f64,
    pub eps: f64,
}

impl Slope {
    #[inline]
    pub(crate) fn new(re: f64, eps: f64) -> Self {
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

arithmetic!(Slope);

impl From<f64> for Slope {
    #[inline]
    fn from(value: f64) -> Self {
        Self::new(value, 0.0)
    }
}

impl<Other: Into<Slope> + Copy> PartialEq<Other> for Slope {
    #[inline]
    fn eq(&self, other: &Other) -> bool {
        self.re == (*other).into().re
    }
}

impl<Other: Into<Slope> + Copy> PartialOrd<Other> for Slope {
    #[inline]
    fn partial_cmp(&self, other: &Other) -> Option<Ordering> {
        self.re.partial_cmp(&(*other).into().re)
    }
}

/// An infinite slope, as of √x at 0, must not spoil a direction in which x stands still, nor a
/// result that doesn't use it.
#[inline]
fn chain(slope: f64, change: f64) -> f64 {
    if change == 0.0 || slope == 0.0 { 0.0 } else { slope * change }
}

macro_rules! differentiates {
    ($($type:ident),*) => {$(
        impl Primitive for $type {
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
    )*};
}

differentiates!(Dual, Slope);
