//! The trait that equations are written against.

use std::f64::consts::{LN_2, LOG10_E, PI};

use super::arithmetic::Arithmetic;
use super::trigonometry::{cos, sin};
use crate::numerics::SwitchKind;

/// Up to this power, a function is as easy to sample as a polynomial.
const HIGHEST_GENTLE_POWER: u32 = 8;

/// What a number type carries besides its value.
#[derive(Clone, Copy, PartialEq)]
pub enum Extra {
    Nothing,
    Slope,
    Bounds,
    /// What it was computed from.
    Origin,
}

/// A real number. It mixes with `f64` as `f64` itself does: `1.0 - x`, `x < 0.0`, `x.max(0.0)`. Where
/// a literal stands alone, write `T::from(2.0)`. Its functions give the same bits on every platform.
pub trait Real: Arithmetic {
    /// The plain number, for a message or for a routine in `f64`. The solver can't see what equations
    /// do with it, so while it varies the solver takes short steps, and slopes by differences.
    fn value(self) -> f64;

    /// Applies a function of two numbers, given with its two partial derivatives and a name that
    /// no other function has. The solver is as careful with it as with [`Self::value`].
    fn apply2(
        self,
        other: Self,
        name: &'static str,
        function: impl Fn(f64, f64) -> f64,
        slopes: impl Fn(f64, f64) -> (f64, f64),
    ) -> Self;

    /// Applies a function of one number, given with its derivative and a
    /// name that no other function has. [`outside`](crate::outside) needs neither.
    #[inline]
    fn apply(
        self,
        name: &'static str,
        function: impl Fn(f64) -> f64,
        slope: impl Fn(f64) -> f64,
    ) -> Self {
        self.apply2(Self::zero(), name, |x, _| function(x), |x, _| (slope(x), 0.0))
    }

    /// The plain number, for the runtime's own use.
    #[doc(hidden)]
    fn number(self) -> f64;

    /// [`Self::apply2`] for a function whose switches and steep parts the runtime records itself.
    #[doc(hidden)]
    fn builtin2(
        self,
        other: Self,
        name: &'static str,
        function: impl Fn(f64, f64) -> f64,
        slopes: impl Fn(f64, f64) -> (f64, f64),
    ) -> Self;

    /// The same for a function of one number.
    #[doc(hidden)]
    #[inline]
    fn builtin(
        self,
        name: &'static str,
        function: impl Fn(f64) -> f64,
        slope: impl Fn(f64) -> f64,
    ) -> Self {
        self.builtin2(Self::zero(), name, |x, _| function(x), |x, _| (slope(x), 0.0))
    }

    /// Records this number as a switching function, for the solver.
    #[doc(hidden)]
    fn record_switch(self, kind: SwitchKind);

    /// Records a switch wherever a rising function of this number passes a whole number.
    #[doc(hidden)]
    fn record_cell(self, position: impl Fn(f64) -> f64);

    /// Records that this number is the result of a function that can be steep in this argument.
    #[doc(hidden)]
    fn steep_in(self, argument: Self, kind: SwitchKind) -> Self;

    #[doc(hidden)]
    const CARRIES: Extra;

    /// False while equations are traced for any values at all.
    #[doc(hidden)]
    fn has_values() -> bool;

    /// For a type that carries a slope.
    #[doc(hidden)]
    fn with_slope(value: f64, slope: f64) -> Self;

    #[doc(hidden)]
    fn carried_slope(self) -> f64;

    /// Lends equations so many numbers, each by its index and value, whose origin is like no other's.
    #[doc(hidden)]
    fn with_symbols<R>(count: usize, equations: impl FnOnce(&dyn Fn(usize, f64) -> Self) -> R)
    -> R;

    /// Whether this type runs equations once for each path through their branches, as tracing does.
    #[doc(hidden)]
    const EXPLORES_BRANCHES: bool = false;

    /// Runs the equations on each of those paths, and merges the results.
    #[doc(hidden)]
    fn explore_branches(equations: &dyn Fn() -> Vec<Self>) -> Vec<Self> {
        equations()
    }

    /// Evaluates equations that the solver need not search for switches and pulses, like Modelica's
    /// `noEvent`. That saves time where they have no jump and no narrow peak within a step.
    #[inline(always)]
    fn unwatched<R>(equations: impl FnOnce() -> R) -> R {
        equations()
    }

    /// The smaller of two. At a tie the derivative is that of `self`.
    #[inline]
    fn min(self, other: impl Into<Self>) -> Self {
        let other = other.into();
        (other - self).record_switch(SwitchKind::Sign);
        let slopes = |a, b| if b < a { (0.0, 1.0) } else { (1.0, 0.0) };
        self.builtin2(other, "min", |a, b| if b < a { b } else { a }, slopes)
    }

    /// The larger of two. At a tie the derivative is that of `self`.
    #[inline]
    fn max(self, other: impl Into<Self>) -> Self {
        let other = other.into();
        (self - other).record_switch(SwitchKind::Sign);
        let slopes = |a, b| if b > a { (0.0, 1.0) } else { (1.0, 0.0) };
        self.builtin2(other, "max", |a, b| if b > a { b } else { a }, slopes)
    }

    /// The nearest number from `low` to `high`.
    #[inline]
    fn clamp(self, low: impl Into<Self>, high: impl Into<Self>) -> Self {
        self.max(low).min(high)
    }

    /// The absolute value.
    #[inline]
    fn abs(self) -> Self {
        self.record_switch(SwitchKind::Sign);
        self.builtin("abs", f64::abs, f64::signum)
    }

    /// −1 below 0, and else 1.
    #[inline]
    fn signum(self) -> Self {
        select(self, -Self::one(), Self::one())
    }

    /// The size of `self` with the sign of `sign`.
    fn copysign(self, sign: impl Into<Self>) -> Self {
        self.abs() * sign.into().signum()
    }

    /// One over it.
    #[inline]
    fn recip(self) -> Self {
        Self::one() / self
    }

    /// The square.
    #[inline]
    fn squared(self) -> Self {
        self * self
    }

    /// The square root.
    #[inline]
    fn sqrt(self) -> Self {
        self.builtin("sqrt", f64::sqrt, |x| 0.5 / x.sqrt()).steep_in(self, SwitchKind::POLE)
    }

    /// The cube root.
    fn cbrt(self) -> Self {
        self.builtin("cbrt", libm::cbrt, |x| 1.0 / (3.0 * libm::cbrt(x * x)))
            .steep_in(self, SwitchKind::POLE)
    }

    /// The distance of the point (`self`, `other`) from 0.
    fn hypot(self, other: impl Into<Self>) -> Self {
        let other = other.into();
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
        if exponent.unsigned_abs() > HIGHEST_GENTLE_POWER {
            power = power.steep_in(self, power_kind(exponent.into()));
        }
        if exponent < 0 { power.recip() } else { power }
    }

    /// `self` to the power of `exponent`.
    fn powf(self, exponent: impl Into<Self>) -> Self {
        let slopes = |x, y| (y * libm::pow(x, y - 1.0), libm::pow(x, y) * libm::log(x));
        let exponent = exponent.into();
        let power = self.builtin2(exponent, "powf", libm::pow, slopes);
        let kind =
            if Self::EXPLORES_BRANCHES { SwitchKind::POLE } else { power_kind(exponent.number()) };
        power.steep_in(self, kind).steep_in(exponent * 2.0, SwitchKind::Exponent)
    }

    /// The exponential.
    fn exp(self) -> Self {
        self.builtin("exp", libm::exp, libm::exp).steep_in(self, SwitchKind::Exponent)
    }

    /// The natural logarithm.
    fn ln(self) -> Self {
        self.builtin("ln", libm::log, f64::recip).steep_in(self, SwitchKind::POLE)
    }

    /// The logarithm to base 10.
    fn log10(self) -> Self {
        self.builtin("log10", libm::log10, |x| LOG10_E / x).steep_in(self, SwitchKind::POLE)
    }

    /// The logarithm to base 2.
    fn log2(self) -> Self {
        self.ln() / LN_2
    }

    /// The logarithm to any base.
    fn log(self, base: impl Into<Self>) -> Self {
        self.ln() / base.into().ln()
    }

    /// 2 to the power of `self`.
    fn exp2(self) -> Self {
        Self::from(2.0).powf(self)
    }

    /// The exponential less 1, accurate near 0.
    fn exp_m1(self) -> Self {
        self.builtin("exp_m1", libm::expm1, libm::exp).steep_in(self, SwitchKind::Exponent)
    }

    /// The natural logarithm of 1 plus `self`, accurate near 0.
    fn ln_1p(self) -> Self {
        self.builtin("ln_1p", libm::log1p, |x| 1.0 / (1.0 + x))
            .steep_in(self + 1.0, SwitchKind::POLE)
    }

    /// The hyperbolic sine.
    fn sinh(self) -> Self {
        self.builtin("sinh", libm::sinh, libm::cosh).steep_in(self, SwitchKind::Exponent)
    }

    /// The hyperbolic cosine.
    fn cosh(self) -> Self {
        self.builtin("cosh", libm::cosh, libm::sinh).steep_in(self, SwitchKind::Exponent)
    }

    /// The hyperbolic tangent.
    fn tanh(self) -> Self {
        self.builtin("tanh", libm::tanh, |x| 1.0 - libm::tanh(x).squared())
            .steep_in(self, SwitchKind::Sigmoid)
    }

    /// The inverse hyperbolic sine.
    fn asinh(self) -> Self {
        self.builtin("asinh", libm::asinh, |x| 1.0 / (x * x + 1.0).sqrt())
            .steep_in(self, SwitchKind::Sigmoid)
    }

    /// The inverse hyperbolic cosine.
    fn acosh(self) -> Self {
        self.builtin("acosh", libm::acosh, |x| 1.0 / (x * x - 1.0).sqrt())
    }

    /// The inverse hyperbolic tangent.
    fn atanh(self) -> Self {
        self.builtin("atanh", libm::atanh, |x| 1.0 / (1.0 - x * x))
            .steep_in(-self * self + 1.0, SwitchKind::POLE)
    }

    /// The largest whole number that is not above `self`.
    #[inline]
    fn floor(self) -> Self {
        self.record_switch(SwitchKind::Floor);
        self.builtin("floor", libm::floor, |_| 0.0)
    }

    /// The smallest whole number that is not below `self`.
    fn ceil(self) -> Self {
        -(-self).floor()
    }

    /// The nearest whole number. Halves go away from 0.
    fn round(self) -> Self {
        (self + 0.5).record_switch(SwitchKind::Floor);
        self.builtin("round", libm::round, |_| 0.0)
    }

    /// The whole part, rounded towards 0.
    fn trunc(self) -> Self {
        self.abs().floor().copysign(self)
    }

    /// What is left after taking off the whole part.
    fn fract(self) -> Self {
        self - self.trunc()
    }

    /// What is left after taking off whole periods, from 0 up to the period, which is above 0.
    fn rem_euclid(self, period: impl Into<Self>) -> Self {
        let period = period.into();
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
    #[inline]
    fn sin(self) -> Self {
        self.builtin("sin", sin, cos).steep_in(self, SwitchKind::Angle)
    }

    /// The cosine.
    #[inline]
    fn cos(self) -> Self {
        self.builtin("cos", cos, |x| -sin(x)).steep_in(self, SwitchKind::Angle)
    }

    /// The sines and the cosines of several angles, faster than one at a time.
    #[inline(always)]
    fn sines_and_cosines<const N: usize>(angles: [Self; N]) -> ([Self; N], [Self; N]) {
        (angles.map(Self::sin), angles.map(Self::cos))
    }

    /// The sine and the cosine.
    #[inline]
    fn sin_cos(self) -> (Self, Self) {
        let ([sine], [cosine]) = Self::sines_and_cosines([self]);
        (sine, cosine)
    }

    /// The tangent.
    fn tan(self) -> Self {
        self.sin() / self.cos()
    }

    /// The arcsine.
    #[inline]
    fn asin(self) -> Self {
        self.builtin("asin", libm::asin, |x| (1.0 - x * x).sqrt().recip())
    }

    /// The arccosine.
    fn acos(self) -> Self {
        self.builtin("acos", libm::acos, |x| -(1.0 - x * x).sqrt().recip())
    }

    /// The arctangent.
    fn atan(self) -> Self {
        self.builtin("atan", libm::atan, |x| (1.0 + x * x).recip())
            .steep_in(self, SwitchKind::Sigmoid)
    }

    /// The angle of the point (`x`, `self`), from −π to π.
    #[inline]
    fn atan2(self, x: impl Into<Self>) -> Self {
        let x = x.into();
        // The angle jumps by 2π where x < 0 and y changes sign. The larger of the two changes sign there.
        Self::unwatched(|| self.max(x)).record_switch(SwitchKind::Sign);
        self.builtin2(x, "atan2", libm::atan2, |y, x| (x / (x * x + y * y), -y / (x * x + y * y)))
            .steep_in(self * self + x * x, SwitchKind::POLE)
    }
}

fn power_kind(exponent: f64) -> SwitchKind {
    let is_gentle = (1.0..=HIGHEST_GENTLE_POWER.into()).contains(&exponent);
    SwitchKind::Power {
        order: if is_gentle { 0.0 } else { (0.5 * exponent.abs()).max(1.0) as f32 },
    }
}

/// `if signal < 0.0 { negative } else { otherwise }`, but no branch: any number of these leave a
/// plant's dependencies easy to find. The value that is not chosen may be NaN.
#[inline]
pub fn select<T: Real>(signal: T, negative: T, otherwise: T) -> T {
    signal.record_switch(SwitchKind::Sign);
    let gate = |value, name, opens_below_zero: bool| {
        let is_open = |signal: f64| (signal < 0.0) == opens_below_zero;
        let passed = |signal, value| if is_open(signal) { value } else { 0.0 };
        signal.builtin2(value, name, passed, |signal, _| (0.0, is_open(signal).into()))
    };
    gate(negative, "if negative", true) + gate(otherwise, "unless negative", false)
}
