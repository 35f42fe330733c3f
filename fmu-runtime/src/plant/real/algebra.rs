//! Makes the runtime's number types usable in all of nalgebra.

use std::f64::consts;
use std::fmt;
use std::ops::{Rem, RemAssign};

use approx::{AbsDiffEq, RelativeEq, UlpsEq};
use num_traits::{FromPrimitive, Num, Signed};
use simba::scalar::{ComplexField, Field, RealField, SubsetOf};
use simba::simd::SimdValue;

use super::dual::Dual;
use super::number::{Real, select};
use super::primitive::Primitive;
use super::switching::Switching;
use super::tagged::Tagged;
use super::trace::Trace;
use crate::numerics::Interval;

/// A [`Real`] that is also nalgebra's `RealField`. Write `impl<T: Algebra> Plant<T>` to use norms,
/// quaternions, rotations, inverses and decompositions in the equations.
pub trait Algebra: Primitive + RealField {}

impl<T: Primitive + RealField> Algebra for T {}

macro_rules! same_as_real {
    ($($name:ident($($other:ident),*)),*) => {$(
        #[inline]
        fn $name(self $(, $other: Self)*) -> Self {
            Real::$name(self $(, $other)*)
        }
    )*};
}

macro_rules! functions {
    ($($name:ident |$x:ident $(, $other:ident)*| $body:expr;)*) => {$(
        #[inline]
        fn $name(self $(, $other: Self)*) -> Self {
            let $x = self;
            $body
        }
    )*};
}

macro_rules! constants {
    ($($name:ident $constant:ident),*) => {$(
        #[inline]
        fn $name() -> Self {
            consts::$constant.into()
        }
    )*};
}

macro_rules! subset {
    ($type:ident, $($subset:ident),*) => {$(
        impl SubsetOf<$type> for $subset {
            #[inline]
            fn to_superset(&self) -> $type {
                f64::from(*self).into()
            }

            fn from_superset_unchecked(number: &$type) -> Self {
                number.number() as _
            }

            fn is_in_subset(_: &$type) -> bool {
                true
            }
        }
    )*};
}

macro_rules! real_field {
    ($type:ident) => {
        impl ComplexField for $type {
            type RealField = Self;

            same_as_real!(
                floor(), ceil(), round(), abs(), signum(), hypot(other), recip(), sin(), cos(),
                tan(), asin(), acos(), atan(), sinh(), cosh(), tanh(), log10(), ln(), sqrt(), exp(),
                powf(exponent), cbrt(), trunc(), fract(), log(base), log2(), exp2(), ln_1p(),
                exp_m1(), asinh(), acosh(), atanh()
            );

            functions! {
                real |x| x;
                conjugate |x| x;
                imaginary |_x| 0.0.into();
                modulus |x| Real::abs(x);
                norm1 |x| Real::abs(x);
                modulus_squared |x| x * x;
                argument |x| select(x, consts::PI.into(), 0.0.into());
                scale |x, factor| x * factor;
                unscale |x, factor| x / factor;
                mul_add |x, factor, term| x * factor + term;
                powc |x, exponent| Real::powf(x, exponent);
            }

            #[inline]
            fn from_real(real: Self) -> Self {
                real
            }

            #[inline]
            fn sin_cos(self) -> (Self, Self) {
                Real::sin_cos(self)
            }

            #[inline]
            fn powi(self, exponent: i32) -> Self {
                Real::powi(self, exponent)
            }

            fn is_finite(&self) -> bool {
                Self::unwatched(|| Real::abs(*self) <= f64::MAX)
            }

            fn try_sqrt(self) -> Option<Self> {
                (self >= 0.0).then(|| Real::sqrt(self))
            }
        }

        impl RealField for $type {
            same_as_real!(max(other), min(other), clamp(low, high), atan2(x), copysign(sign));

            constants!(
                pi PI, two_pi TAU, frac_pi_2 FRAC_PI_2, frac_pi_3 FRAC_PI_3, frac_pi_4 FRAC_PI_4,
                frac_pi_6 FRAC_PI_6, frac_pi_8 FRAC_PI_8, frac_1_pi FRAC_1_PI, frac_2_pi FRAC_2_PI,
                frac_2_sqrt_pi FRAC_2_SQRT_PI, e E, log2_e LOG2_E, log10_e LOG10_E, ln_2 LN_2,
                ln_10 LN_10
            );

            fn is_sign_positive(&self) -> bool {
                *self >= 0.0
            }

            fn is_sign_negative(&self) -> bool {
                *self < 0.0
            }

            fn min_value() -> Option<Self> {
                Some(f64::MIN.into())
            }

            fn max_value() -> Option<Self> {
                Some(f64::MAX.into())
            }
        }

        impl Signed for $type {
            fn abs(&self) -> Self {
                Real::abs(*self)
            }

            fn abs_sub(&self, other: &Self) -> Self {
                Real::max(*self - *other, 0.0)
            }

            fn signum(&self) -> Self {
                Real::signum(*self)
            }

            fn is_positive(&self) -> bool {
                *self > 0.0
            }

            fn is_negative(&self) -> bool {
                *self < 0.0
            }
        }

        impl AbsDiffEq for $type {
            type Epsilon = Self;

            fn default_epsilon() -> Self {
                f64::EPSILON.into()
            }

            fn abs_diff_eq(&self, other: &Self, epsilon: Self) -> bool {
                Real::abs(*self - *other) <= epsilon
            }
        }

        impl RelativeEq for $type {
            fn default_max_relative() -> Self {
                f64::EPSILON.into()
            }

            fn relative_eq(&self, other: &Self, epsilon: Self, relative: Self) -> bool {
                let size = Real::max(Real::abs(*self), Real::abs(*other));
                self.abs_diff_eq(other, Real::max(epsilon, size * relative))
            }
        }

        impl UlpsEq for $type {
            fn default_max_ulps() -> u32 {
                4
            }

            fn ulps_eq(&self, other: &Self, epsilon: Self, ulps: u32) -> bool {
                self.relative_eq(other, epsilon, (f64::from(ulps) * f64::EPSILON).into())
            }
        }

        #[allow(unsafe_code, reason = "the trait declares two functions unsafe; these are not")]
        impl SimdValue for $type {
            const LANES: usize = 1;
            type Element = Self;
            type SimdBool = bool;

            fn splat(value: Self) -> Self {
                value
            }

            fn extract(&self, _: usize) -> Self {
                *self
            }

            unsafe fn extract_unchecked(&self, _: usize) -> Self {
                *self
            }

            fn replace(&mut self, _: usize, value: Self) {
                *self = value;
            }

            unsafe fn replace_unchecked(&mut self, _: usize, value: Self) {
                *self = value;
            }

            fn select(self, condition: bool, other: Self) -> Self {
                if condition { self } else { other }
            }
        }

        impl Field for $type {}

        impl Num for $type {
            type FromStrRadixErr = <f64 as Num>::FromStrRadixErr;

            fn from_str_radix(text: &str, radix: u32) -> Result<Self, Self::FromStrRadixErr> {
                f64::from_str_radix(text, radix).map(Self::from)
            }
        }

        impl Rem for $type {
            type Output = Self;

            fn rem(self, other: Self) -> Self {
                self - Real::trunc(self / other) * other
            }
        }

        impl RemAssign for $type {
            fn rem_assign(&mut self, other: Self) {
                *self = *self % other;
            }
        }

        impl FromPrimitive for $type {
            fn from_i64(whole: i64) -> Option<Self> {
                Self::from_f64(whole as f64)
            }

            fn from_u64(whole: u64) -> Option<Self> {
                Self::from_f64(whole as f64)
            }

            fn from_f64(value: f64) -> Option<Self> {
                Some(value.into())
            }
        }

        impl SubsetOf<$type> for $type {
            fn to_superset(&self) -> Self {
                *self
            }

            fn from_superset_unchecked(number: &Self) -> Self {
                *number
            }

            fn is_in_subset(_: &Self) -> bool {
                true
            }
        }

        subset!($type, f32, f64);

        impl fmt::Display for $type {
            fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                fmt::Display::fmt(&self.number(), formatter)
            }
        }
    };
}

real_field!(Switching);
real_field!(Dual);
real_field!(Interval);
real_field!(Tagged);
real_field!(Trace);
