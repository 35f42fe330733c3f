//! What a number type of the runtime implements in order to be [`Real`].
//!
//! `Real` follows from it rather than being its supertrait. A bound that includes nalgebra's
//! `RealField` can then imply `Real` without making `x.sin()` ambiguous.

use super::arithmetic::Arithmetic;
use super::number::Real;
use super::trigonometry;
use crate::numerics::SwitchKind;

/// Each item implements one of [`Real`], as paired below. The names differ so that calls are not
/// ambiguous.
#[allow(missing_docs)]
pub trait Primitive: Arithmetic {
    const TRIES_EACH_BRANCH: bool = false;

    fn plain(self) -> f64;

    fn merge_branches(equations: &dyn Fn() -> Vec<Self>) -> Vec<Self> {
        equations()
    }

    fn applied(
        self,
        other: Self,
        name: &'static str,
        function: impl Fn(f64, f64) -> f64,
        slopes: impl Fn(f64, f64) -> (f64, f64),
    ) -> Self;

    #[inline]
    fn record(self, _kind: SwitchKind) {}

    #[inline]
    fn without_recording<R>(equations: impl FnOnce() -> R) -> R {
        equations()
    }

    #[inline]
    fn sin_cos_of_each<const N: usize>(angles: [Self; N]) -> ([Self; N], [Self; N]) {
        (angles.map(Real::sin), angles.map(Real::cos))
    }
}

impl<T: Primitive> Real for T {
    const EXPLORES_BRANCHES: bool = T::TRIES_EACH_BRANCH;

    fn explore_branches(equations: &dyn Fn() -> Vec<Self>) -> Vec<Self> {
        T::merge_branches(equations)
    }

    #[inline]
    fn value(self) -> f64 {
        self.plain()
    }

    #[inline]
    fn apply2(
        self,
        other: Self,
        name: &'static str,
        function: impl Fn(f64, f64) -> f64,
        slopes: impl Fn(f64, f64) -> (f64, f64),
    ) -> Self {
        self.applied(other, name, function, slopes)
    }

    #[inline]
    fn record_switch(self, kind: SwitchKind) {
        self.record(kind);
    }

    #[inline(always)]
    fn unwatched<R>(equations: impl FnOnce() -> R) -> R {
        Self::without_recording(equations)
    }

    #[inline(always)]
    fn sines_and_cosines<const N: usize>(angles: [Self; N]) -> ([Self; N], [Self; N]) {
        Self::sin_cos_of_each(angles)
    }
}

impl Primitive for f64 {
    #[inline]
    fn plain(self) -> f64 {
        self
    }

    #[inline]
    fn applied(
        self,
        other: f64,
        _: &'static str,
        function: impl Fn(f64, f64) -> f64,
        _: impl Fn(f64, f64) -> (f64, f64),
    ) -> f64 {
        function(self, other)
    }

    #[inline]
    fn sin_cos_of_each<const N: usize>(angles: [f64; N]) -> ([f64; N], [f64; N]) {
        trigonometry::sines_and_cosines(angles)
    }
}
