//! Equations in [`Interval`] numbers, which bound them over a piece of a step.
//!
//! A comparison follows the value in the middle of the piece, and records whether the other branch
//! could be taken for a while.

use std::cell::Cell;

use super::arithmetic::{arithmetic, comparisons};
use super::number::Extra;
use super::primitive::Primitive;
use crate::numerics::{Interval, SwitchKind};

thread_local! {
    /// The deepest [`Interval::possible_dip`] so far. `None` inside `unwatched`.
    static DEEPEST_DIP: Cell<Option<f64>> = const { Cell::new(None) };
}

/// Runs equations in intervals, and returns the deepest possible dip of any switching function.
pub fn deepest_dip(equations: impl FnOnce()) -> f64 {
    DEEPEST_DIP.set(Some(0.0));
    equations();
    DEEPEST_DIP.take().unwrap_or_default()
}

impl Interval {
    #[inline(never)]
    fn over(self, divisor: Self) -> Self {
        self.times(divisor.reciprocal())
    }
}

arithmetic!(Interval);
comparisons!(Interval);

impl Primitive for Interval {
    const EXTRA: Extra = Extra::Bounds;

    #[inline]
    fn plain(self) -> f64 {
        self.value
    }

    fn applied(
        self,
        other: Self,
        _: &'static str,
        function: impl Fn(f64, f64) -> f64,
        slopes: impl Fn(f64, f64) -> (f64, f64),
    ) -> Self {
        self.mapped(other, &function, &slopes)
    }

    /// An author's function may not bear the ends of a range, which overstates. It is taken as linear.
    fn applied_opaquely(
        self,
        other: Self,
        _: &'static str,
        function: impl Fn(f64, f64) -> f64,
        slopes: impl Fn(f64, f64) -> (f64, f64),
    ) -> Self {
        let (x, y) = (self.value, other.value);
        let (by_x, by_y) = slopes(x, y);
        (self - x) * by_x + (other - y) * by_y + function(x, y)
    }

    #[inline(never)]
    fn record(self, kind: SwitchKind) {
        DEEPEST_DIP.set(DEEPEST_DIP.get().map(|deepest| deepest.max(self.possible_dip(kind))));
    }

    fn record_position(self, position: impl Fn(f64) -> f64) {
        self.rising(&position).record(SwitchKind::Floor);
    }

    #[inline(never)]
    fn with_argument(self, argument: Self, kind: SwitchKind) -> Self {
        if DEEPEST_DIP.get().is_some() { self.hidden_if_steep(argument, kind) } else { self }
    }

    /// It is the reciprocal that is steep. The dividend may well be 0, or vary on its own.
    fn quotient(self, divisor: Self, _: impl Fn(Self, Self) -> Self) -> Self {
        self.times(divisor.reciprocal().with_argument(divisor, SwitchKind::POLE))
    }

    fn without_recording<R>(equations: impl FnOnce() -> R) -> R {
        let deepest = DEEPEST_DIP.take();
        let result = equations();
        DEEPEST_DIP.set(deepest);
        result
    }
}
