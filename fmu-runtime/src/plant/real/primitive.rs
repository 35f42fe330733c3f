//! What a number type of the runtime implements in order to be [`Real`].
//!
//! `Real` follows from it rather than being its supertrait. A bound that includes nalgebra's
//! `RealField` can then imply `Real` without making `x.sin()` ambiguous.

use super::arithmetic::Arithmetic;
use super::number::{Extra, Real};
use super::trigonometry;
use crate::numerics::SwitchKind;

/// Most items implement one of [`Real`], as paired below. The names differ so that calls are not
/// ambiguous.
#[allow(missing_docs)]
pub trait Primitive: Arithmetic {
    const TRIES_EACH_BRANCH: bool = false;

    const EXTRA: Extra = Extra::Nothing;

    fn plain(self) -> f64;

    #[inline]
    fn knows_values() -> bool {
        true
    }

    fn plain_with_slope(value: f64, _slope: f64) -> Self {
        value.into()
    }

    fn plain_slope(self) -> f64 {
        0.0
    }

    fn lend_symbols<R>(
        _count: usize,
        equations: impl FnOnce(&dyn Fn(usize, f64) -> Self) -> R,
    ) -> R {
        equations(&|_, value| value.into())
    }

    /// One of `Real`'s own functions.
    fn applied(
        self,
        other: Self,
        name: &'static str,
        function: impl Fn(f64, f64) -> f64,
        slopes: impl Fn(f64, f64) -> (f64, f64),
    ) -> Self;

    /// An author's function.
    #[inline]
    fn applied_opaquely(
        self,
        other: Self,
        name: &'static str,
        function: impl Fn(f64, f64) -> f64,
        slopes: impl Fn(f64, f64) -> (f64, f64),
    ) -> Self {
        self.record(SwitchKind::Opaque);
        other.record(SwitchKind::Opaque);
        self.applied(other, name, function, slopes)
    }

    /// The author takes the plain value.
    #[inline]
    fn record_escape(self) {
        self.record(SwitchKind::Opaque);
    }

    #[inline]
    fn record(self, _kind: SwitchKind) {}

    #[inline]
    fn record_position(self, position: impl Fn(f64) -> f64) {
        Self::from(position(self.plain())).record(SwitchKind::Floor);
    }

    #[inline]
    fn with_argument(self, argument: Self, kind: SwitchKind) -> Self {
        argument.record(kind);
        self
    }

    /// `over(self, divisor)`, for a divisor that may vary.
    #[inline]
    fn quotient(self, divisor: Self, over: impl Fn(Self, Self) -> Self) -> Self {
        over(self, divisor).with_argument(divisor, SwitchKind::POLE)
    }

    #[inline]
    fn vanishes(self) -> bool {
        self.plain() == 0.0
    }

    #[inline]
    fn without_recording<R>(equations: impl FnOnce() -> R) -> R {
        equations()
    }

    fn merge_branches(equations: &dyn Fn() -> Vec<Self>) -> Vec<Self> {
        equations()
    }

    #[inline]
    fn sin_cos_of_each<const N: usize>(angles: [Self; N]) -> ([Self; N], [Self; N]) {
        (angles.map(Real::sin), angles.map(Real::cos))
    }
}

impl<T: Primitive> Real for T {
    const EXPLORES_BRANCHES: bool = T::TRIES_EACH_BRANCH;
    const CARRIES: Extra = T::EXTRA;

    #[inline]
    fn has_values() -> bool {
        T::knows_values()
    }

    fn with_slope(value: f64, slope: f64) -> Self {
        T::plain_with_slope(value, slope)
    }

    fn carried_slope(self) -> f64 {
        self.plain_slope()
    }

    fn with_symbols<R>(
        count: usize,
        equations: impl FnOnce(&dyn Fn(usize, f64) -> Self) -> R,
    ) -> R {
        T::lend_symbols(count, equations)
    }

    #[inline]
    fn value(self) -> f64 {
        self.record_escape();
        self.plain()
    }

    #[inline]
    fn number(self) -> f64 {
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
        self.applied_opaquely(other, name, function, slopes)
    }

    #[inline]
    fn builtin2(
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

    #[inline]
    fn record_cell(self, position: impl Fn(f64) -> f64) {
        self.record_position(position);
    }

    #[inline]
    fn steep_in(self, argument: Self, kind: SwitchKind) -> Self {
        self.with_argument(argument, kind)
    }

    fn explore_branches(equations: &dyn Fn() -> Vec<Self>) -> Vec<Self> {
        T::merge_branches(equations)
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
