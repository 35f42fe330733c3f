//! Numbers that carry a derivative.

use super::number::Real;

/// A value (`re`) with its derivative in one direction (`eps`).
pub type Dual = num_dual::Dual64;

impl Real for Dual {
    fn value(self) -> f64 {
        self.re
    }

    #[inline]
    fn apply2(
        self,
        other: Self,
        _: &'static str,
        function: impl Fn(f64, f64) -> f64,
        slopes: impl Fn(f64, f64) -> (f64, f64),
    ) -> Self {
        // An infinite slope, as of √x at 0, must not spoil directions in which x stands still.
        let chain = |slope: f64, change: f64| if change == 0.0 { 0.0 } else { slope * change };
        let (by_self, by_other) = slopes(self.re, other.re);
        Self::new(
            function(self.re, other.re),
            chain(by_self, self.eps) + chain(by_other, other.eps),
        )
    }
}
