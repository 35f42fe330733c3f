//! The trait that equations are written against, and its plain form.

use std::fmt::Debug;
use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use num_traits::{One, Zero};

use super::trigonometry::{self, cos, sin};

/// A real number. Mix it with `f64` literals on the right (`x * 2.0`, `x < 0.0`), or convert with
/// `T::from(2.0)`. Its functions give the same bits on every platform.
pub trait Real:
    'static
    + Copy
    + Debug
    + From<f64>
    + Zero
    + One
    + PartialOrd
    + PartialOrd<f64>
    + Neg<Output = Self>
    + Sub<Output = Self>
    + Div<Output = Self>
    + Add<f64, Output = Self>
    + Sub<f64, Output = Self>
    + Mul<f64, Output = Self>
    + Div<f64, Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
    + DivAssign
{
    /// The plain number, for messages and for a plant's own step. In equations it loses the
    /// derivative, hides any switch on it from the solver, and makes every output count as
    /// depending on everything.
    fn value(self) -> f64;

    /// Applies a function of two numbers, given with its two partial derivatives and a name that
    /// no other function has. Every function below is made this way.
    fn apply2(
        self,
        other: Self,
        name: &'static str,
        function: impl Fn(f64, f64) -> f64,
        slopes: impl Fn(f64, f64) -> (f64, f64),
    ) -> Self;

    /// Applies a function of one number, such as a look-up table, given with its derivative and a
    /// name that no other function has.
    #[inline(always)]
    fn apply(
        self,
        name: &'static str,
        function: impl Fn(f64) -> f64,
        slope: impl Fn(f64) -> f64,
    ) -> Self {
        self.apply2(Self::zero(), name, |x, _| function(x), |x, _| (slope(x), 0.0))
    }

    /// Evaluates equations whose switches the solver need not locate, like Modelica's `noEvent`.
    /// That saves time where they can't flip within a step, or leave the slope continuous.
    #[inline(always)]
    fn unwatched<R>(equations: impl FnOnce() -> R) -> R {
        equations()
    }

    /// The smaller of two. At a tie the derivative is that of `self`.
    #[inline(always)]
    fn min(self, other: Self) -> Self {
        let slopes = |a, b| if b < a { (0.0, 1.0) } else { (1.0, 0.0) };
        self.apply2(other, "min", |a, b| if b < a { b } else { a }, slopes)
    }

    /// The larger of two. At a tie the derivative is that of `self`.
    #[inline(always)]
    fn max(self, other: Self) -> Self {
        let slopes = |a, b| if b > a { (0.0, 1.0) } else { (1.0, 0.0) };
        self.apply2(other, "max", |a, b| if b > a { b } else { a }, slopes)
    }

    /// The nearest number from `low` to `high`.
    #[inline(always)]
    fn clamp(self, low: Self, high: Self) -> Self {
        self.max(low).min(high)
    }

    /// The absolute value.
    #[inline(always)]
    fn abs(self) -> Self {
        self.apply("abs", f64::abs, f64::signum)
    }

    /// The square.
    #[inline(always)]
    fn squared(self) -> Self {
        self * self
    }

    /// The square root.
    #[inline(always)]
    fn sqrt(self) -> Self {
        self.apply("sqrt", f64::sqrt, |x| 0.5 / x.sqrt())
    }

    /// `self` to the power of `exponent`.
    fn powf(self, exponent: Self) -> Self {
        let slopes = |x, y| (y * libm::pow(x, y - 1.0), libm::pow(x, y) * libm::log(x));
        self.apply2(exponent, "powf", libm::pow, slopes)
    }

    /// The exponential.
    fn exp(self) -> Self {
        self.apply("exp", libm::exp, libm::exp)
    }

    /// The natural logarithm.
    fn ln(self) -> Self {
        self.apply("ln", libm::log, f64::recip)
    }

    /// The hyperbolic tangent.
    fn tanh(self) -> Self {
        self.apply("tanh", libm::tanh, |x| 1.0 - libm::tanh(x).squared())
    }

    /// The largest whole number that is not above `self`.
    fn floor(self) -> Self {
        self.apply("floor", libm::floor, |_| 0.0)
    }

    /// The sine.
    #[inline(always)]
    fn sin(self) -> Self {
        self.apply("sin", sin, cos)
    }

    /// The cosine.
    #[inline(always)]
    fn cos(self) -> Self {
        self.apply("cos", cos, |x| -sin(x))
    }

    /// The sines and the cosines of several angles, faster than one at a time.
    #[inline(always)]
    fn sines_and_cosines<const N: usize>(angles: [Self; N]) -> ([Self; N], [Self; N]) {
        (angles.map(Self::sin), angles.map(Self::cos))
    }

    /// The tangent.
    fn tan(self) -> Self {
        self.sin() / self.cos()
    }

    /// The arcsine.
    #[inline(always)]
    fn asin(self) -> Self {
        self.apply("asin", libm::asin, |x| (1.0 - x * x).sqrt().recip())
    }

    /// The angle of the point (`x`, `self`), from −π to π.
    #[inline(always)]
    fn atan2(self, x: Self) -> Self {
        self.apply2(x, "atan2", libm::atan2, |y, x| (x / (x * x + y * y), -y / (x * x + y * y)))
    }
}

impl Real for f64 {
    #[inline(always)]
    fn value(self) -> f64 {
        self
    }

    #[inline(always)]
    fn apply2(
        self,
        other: f64,
        _: &'static str,
        function: impl Fn(f64, f64) -> f64,
        _: impl Fn(f64, f64) -> (f64, f64),
    ) -> f64 {
        function(self, other)
    }

    #[inline(always)]
    fn sines_and_cosines<const N: usize>(angles: [f64; N]) -> ([f64; N], [f64; N]) {
        trigonometry::sines_and_cosines(angles)
    }
}
