//! What a number type of the runtime implements in order to be [`Real`].
//!
//! `Real` follows from it rather than being its supertrait. A bound that includes nalgebra's
//! `RealField` can then imply `Real` without making `x.sin()` ambiguous.

use super::number::{Arithmetic, Real};
use super::trigonometry;
use crate::numerics::Kind;

/// Each function stands behind the one of [`Real`] that the implementation below pairs it with.
#[allow(missing_docs)]
pub trait Primitive: Arithmetic {
    const TRIES_EACH_BRANCH: bool = false;

    fn plain(self) -> f64;

    fn merged(equations: &dyn Fn() -> Vec<Self>) -> Vec<Self> {
        equations()
    }

    fn applied(
        self,
        other: Self,
        name: &'static str,
        function: impl Fn(f64, f64) -> f64,
        slopes: impl Fn(f64, f64) -> (f64, f64),
    ) -> Self;

    #[inline(always)]
    fn noted(self, _kind: Kind) {}

    #[inline(always)]
    fn unnoted<R>(equations: impl FnOnce() -> R) -> R {
        equations()
    }

    #[inline(always)]
    fn in_lanes<const N: usize>(angles: [Self; N]) -> ([Self; N], [Self; N]) {
        (angles.map(Real::sin), angles.map(Real::cos))
    }
}

impl<T: Primitive> Real for T {
    const EXPLORES: bool = T::TRIES_EACH_BRANCH;

    fn explored(equations: &dyn Fn() -> Vec<Self>) -> Vec<Self> {
        T::merged(equations)
    }

    #[inline(always)]
    fn value(self) -> f64 {
        self.plain()
    }

    #[inline(always)]
    fn apply2(
        self,
        other: Self,
        name: &'static str,
        function: impl Fn(f64, f64) -> f64,
        slopes: impl Fn(f64, f64) -> (f64, f64),
    ) -> Self {
        self.applied(other, name, function, slopes)
    }

    #[inline(always)]
    fn watch_as(self, kind: Kind) {
        self.noted(kind);
    }

    #[inline(always)]
    fn unwatched<R>(equations: impl FnOnce() -> R) -> R {
        Self::unnoted(equations)
    }

    #[inline(always)]
    fn sines_and_cosines<const N: usize>(angles: [Self; N]) -> ([Self; N], [Self; N]) {
        Self::in_lanes(angles)
    }
}

impl Primitive for f64 {
    #[inline(always)]
    fn plain(self) -> f64 {
        self
    }

    #[inline(always)]
    fn applied(
        self,
        other: f64,
        _: &'static str,
        function: impl Fn(f64, f64) -> f64,
        _: impl Fn(f64, f64) -> (f64, f64),
    ) -> f64 {
        function(self, other)
    }

    #[inline(always)]
    fn in_lanes<const N: usize>(angles: [f64; N]) -> ([f64; N], [f64; N]) {
        trigonometry::sines_and_cosines(angles)
    }
}
