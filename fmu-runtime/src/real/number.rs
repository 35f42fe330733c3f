//! The trait that equations are written against.

use std::f64::consts::{LOG10_E, PI};
use std::fmt::Debug;
use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use num_traits::{One, Zero};

use super::trigonometry::{cos, sin};
use crate::numerics::Kind;

/// The operators of a [`Real`].
pub trait Arithmetic:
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
}

impl<T> Arithmetic for T where
    T: 'static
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
}

/// A real number. Mix it with `f64` literals on the right (`x * 2.0`, `x < 0.0`), or convert with
/// `T::from(2.0)`. Its functions give the same bits on every platform.
pub trait Real: Arithmetic {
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

    /// Applies a function of one number, given with its derivative and a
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

    /// Shows the solver a number that a switch looks at.
    #[doc(hidden)]
    #[inline(always)]
    fn watch_as(self, _kind: Kind) {}

    /// Whether these numbers run equations once for each way through their branches.
    #[doc(hidden)]
    const EXPLORES: bool = false;

    /// The results of all those ways, merged.
    #[doc(hidden)]
    fn explored(equations: &dyn Fn() -> Vec<Self>) -> Vec<Self> {
        equations()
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
        (other - self).watch_as(Kind::Sign);
        let slopes = |a, b| if b < a { (0.0, 1.0) } else { (1.0, 0.0) };
        self.apply2(other, "min", |a, b| if b < a { b } else { a }, slopes)
    }

    /// The larger of two. At a tie the derivative is that of `self`.
    #[inline(always)]
    fn max(self, other: Self) -> Self {
        (self - other).watch_as(Kind::Sign);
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
        self.watch_as(Kind::Sign);
        self.apply("abs", f64::abs, f64::signum)
    }

    /// −1 below 0, and else 1.
    #[inline]
    fn signum(self) -> Self {
        select(self, -Self::one(), Self::one())
    }

    /// One over it.
    #[inline]
    fn recip(self) -> Self {
        Self::one() / self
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

    /// The cube root.
    fn cbrt(self) -> Self {
        self.apply("cbrt", libm::cbrt, |x| 1.0 / (3.0 * libm::cbrt(x * x)))
    }

    /// The distance of the point (`self`, `other`) from 0.
    fn hypot(self, other: Self) -> Self {
        (self * self + other * other).sqrt()
    }

    /// `self` to a whole power, by multiplying.
    #[inline]
    fn powi(self, exponent: i32) -> Self {
        let (mut power, mut square, mut bits) = (Self::one(), self, exponent.unsigned_abs());
        while bits > 0 {
            power = if bits % 2 == 1 { power * square } else { power };
            (square, bits) = (square * square, bits / 2);
        }
        if exponent < 0 { power.recip() } else { power }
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

    /// The logarithm to base 10.
    fn log10(self) -> Self {
        self.apply("log10", libm::log10, |x| LOG10_E / x)
    }

    /// The hyperbolic sine.
    fn sinh(self) -> Self {
        self.apply("sinh", libm::sinh, libm::cosh)
    }

    /// The hyperbolic cosine.
    fn cosh(self) -> Self {
        self.apply("cosh", libm::cosh, libm::sinh)
    }

    /// The hyperbolic tangent.
    fn tanh(self) -> Self {
        self.apply("tanh", libm::tanh, |x| 1.0 - libm::tanh(x).squared())
    }

    /// The largest whole number that is not above `self`.
    #[inline(always)]
    fn floor(self) -> Self {
        self.watch_as(Kind::Floor);
        self.apply("floor", libm::floor, |_| 0.0)
    }

    /// The smallest whole number that is not below `self`.
    fn ceil(self) -> Self {
        -(-self).floor()
    }

    /// The nearest whole number. Halves go away from 0.
    fn round(self) -> Self {
        (self + 0.5).watch_as(Kind::Floor);
        self.apply("round", libm::round, |_| 0.0)
    }

    /// What is left after taking off whole periods, from 0 up to the period, which is above 0.
    fn rem_euclid(self, period: Self) -> Self {
        self - (self / period).floor() * period
    }

    /// Degrees as radians.
    #[inline]
    fn to_radians(self) -> Self {
        self * (PI / 180.0)
    }

    /// Radians as degrees.
    #[inline]
    fn to_degrees(self) -> Self {
        self * (180.0 / PI)
    }

    /// The sine.
    #[inline(always)]
    fn sin(self) -> Self {
        self.watch_as(Kind::Angle);
        self.apply("sin", sin, cos)
    }

    /// The cosine.
    #[inline(always)]
    fn cos(self) -> Self {
        self.watch_as(Kind::Angle);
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

    /// The arccosine.
    fn acos(self) -> Self {
        self.apply("acos", libm::acos, |x| -(1.0 - x * x).sqrt().recip())
    }

    /// The arctangent.
    fn atan(self) -> Self {
        self.apply("atan", libm::atan, |x| (1.0 + x * x).recip())
    }

    /// The angle of the point (`x`, `self`), from −π to π.
    #[inline(always)]
    fn atan2(self, x: Self) -> Self {
        // It jumps by a whole turn on one edge of the quadrant in which both are below 0.
        Self::unwatched(|| self.max(x)).watch_as(Kind::Sign);
        self.apply2(x, "atan2", libm::atan2, |y, x| (x / (x * x + y * y), -y / (x * x + y * y)))
    }
}

/// `if signal < 0.0 { negative } else { otherwise }`, but no branch: any number of these leave a
/// plant's dependencies easy to find. The value that is not chosen may be NaN.
#[inline]
pub fn select<T: Real>(signal: T, negative: T, otherwise: T) -> T {
    signal.watch_as(Kind::Sign);
    let gate = |value, name, opens_below_zero: bool| {
        let is_open = |signal: f64| (signal < 0.0) == opens_below_zero;
        let passed = |signal, value| if is_open(signal) { value } else { 0.0 };
        signal.apply2(value, name, passed, |signal, _| (0.0, is_open(signal).into()))
    };
    gate(negative, "if negative", true) + gate(otherwise, "unless negative", false)
}
