//! Numbers that carry a derivative.

use std::cell::Cell;

use super::arithmetic::{arithmetic, comparisons};
use super::number::Extra;
use super::primitive::Primitive;
use super::recorder::{record, without_recording};
use crate::numerics::{SwitchKind, chain};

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
}

arithmetic!(Dual);
comparisons!(Dual);

/// How far the derivatives of an evaluation can be trusted.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Derivatives {
    Exact,
    /// They pass through a slope that the author gave to `apply`, or one of an outside function.
    AsGiven,
    /// The equations took the plain value of something that changes in this direction.
    Lost,
}

thread_local! {
    static WORST: Cell<Derivatives> = const { Cell::new(Derivatives::Exact) };
}

impl Derivatives {
    /// Runs equations in dual numbers.
    #[inline]
    pub fn of<R>(equations: impl FnOnce() -> R) -> (R, Self) {
        WORST.set(Self::Exact);
        (equations(), WORST.get())
    }

    fn note_for(self, number: Dual) {
        if number.eps != 0.0 {
            WORST.set(WORST.get().max(self));
        }
    }
}

impl From<f64> for Dual {
    #[inline]
    fn from(value: f64) -> Self {
        Self::new(value, 0.0)
    }
}

impl Primitive for Dual {
    const EXTRA: Extra = Extra::Slope;

    fn plain_with_slope(value: f64, slope: f64) -> Self {
        Self::new(value, slope)
    }

    fn plain_slope(self) -> f64 {
        self.eps
    }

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

    fn applied_opaquely(
        self,
        other: Self,
        name: &'static str,
        function: impl Fn(f64, f64) -> f64,
        slopes: impl Fn(f64, f64) -> (f64, f64),
    ) -> Self {
        [self, other].into_iter().for_each(|it| Derivatives::AsGiven.note_for(it));
        self.applied(other, name, function, slopes)
    }

    fn record_escape(self) {
        Derivatives::Lost.note_for(self);
    }

    /// Only the slopes of `Sign` switches are recorded, which sliding needs.
    #[inline]
    fn record(self, kind: SwitchKind) {
        if kind == SwitchKind::Sign {
            record(kind, self.eps);
        }
    }

    #[inline]
    fn without_recording<R>(equations: impl FnOnce() -> R) -> R {
        without_recording(equations)
    }
}
