//! The operators of a [`Real`](crate::Real), and their implementation for the runtime's number types.

use std::fmt::Debug;
use std::iter::{Product, Sum};
use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use num_traits::{One, Zero};

/// Defines a trait as a name for a list of bounds.
macro_rules! alias {
    ($(#[$doc:meta])* $name:ident $(<$($parameter:ident),*>)?: $($bounds:tt)*) => {
        $(#[$doc])*
        pub trait $name $(<$($parameter),*>)?: $($bounds)* {}

        impl<Any: $($bounds)* $(, $($parameter),*)?> $name $(<$($parameter),*>)? for Any {}
    };
}

alias! {
    /// `+`, `-`, `*`, `/` and comparisons, with this type on the left.
    Operators<Right, Out>: Add<Right, Output = Out> + Sub<Right, Output = Out>
        + Mul<Right, Output = Out> + Div<Right, Output = Out> + PartialOrd<Right>
}

alias! {
    /// `+=`, `-=`, `*=` and `/=`.
    Assignments<Right>: AddAssign<Right> + SubAssign<Right> + MulAssign<Right> + DivAssign<Right>
}

/// Names `f64` as an associated type. Rust lets a trait's bounds on such a type reach every function
/// that is generic over the trait, which a `where f64: …` does not. So `1.0 - x` compiles there.
pub trait NamesLiteral {
    /// Always `f64`.
    type Literal;
}

impl<Any> NamesLiteral for Any {
    type Literal = f64;
}

alias! {
    /// Lets the compiler know that the literal is `f64`.
    WithLiteral: NamesLiteral<Literal = f64>
}

alias! {
    /// The operators of a [`Real`](crate::Real). Without the literal's own operators in the list, the
    /// compiler would take the right side of `2.0 * y` for this type even if it is an `f64`.
    Arithmetic: 'static + Copy + Debug + From<f64> + Zero + One + Neg<Output = Self>
        + Operators<Self, Self> + Operators<f64, Self> + Assignments<Self> + Assignments<f64>
        + WithLiteral<Literal: Operators<Self, Self> + Operators<f64, f64>>
        + Sum + for<'a> Sum<&'a Self> + Product + for<'a> Product<&'a Self>
}

/// Implements the operators of a type that has `From<f64>`, comparisons, and the functions `plus`,
/// `minus`, `times`, `over`, `negated` and `vanishes`. Either operand may be an `f64`.
macro_rules! arithmetic {
    ($type:ident) => {
        impl num_traits::Zero for $type {
            #[inline]
            fn zero() -> Self {
                0.0.into()
            }

            #[inline]
            fn is_zero(&self) -> bool {
                self.vanishes()
            }
        }

        impl num_traits::One for $type {
            #[inline]
            fn one() -> Self {
                1.0.into()
            }
        }

        impl std::ops::Neg for $type {
            type Output = Self;

            #[inline]
            fn neg(self) -> Self {
                self.negated()
            }
        }

        impl PartialEq<$type> for f64 {
            #[inline]
            fn eq(&self, other: &$type) -> bool {
                other == self
            }
        }

        impl PartialOrd<$type> for f64 {
            #[inline]
            fn partial_cmp(&self, other: &$type) -> Option<std::cmp::Ordering> {
                $type::from(*self).partial_cmp(other)
            }

            arithmetic!($type, compare lt le gt ge);
        }

        arithmetic!($type, fold Sum sum 0.0, plus);
        arithmetic!($type, fold Product product 1.0, times);
        arithmetic!($type, Add add AddAssign add_assign plus);
        arithmetic!($type, Sub sub SubAssign sub_assign minus);
        arithmetic!($type, Mul mul MulAssign mul_assign times);
        arithmetic!($type, Div div DivAssign div_assign over);
    };
    ($type:ident, compare $($method:ident)*) => {$(
        #[inline]
        fn $method(&self, other: &$type) -> bool {
            $type::from(*self).$method(other)
        }
    )*};
    ($type:ident, fold $fold:ident $method:ident $empty:literal, $function:ident) => {
        impl<Item: std::borrow::Borrow<$type>> std::iter::$fold<Item> for $type {
            #[inline]
            fn $method<Items: Iterator<Item = Item>>(items: Items) -> Self {
                items.fold($empty.into(), |all: Self, item| all.$function(*item.borrow()))
            }
        }
    };
    ($type:ident, $operator:ident $method:ident $assigning:ident $assign:ident $function:ident) => {
        impl<Other: Into<$type>> std::ops::$operator<Other> for $type {
            type Output = Self;

            #[inline]
            fn $method(self, other: Other) -> Self {
                self.$function(other.into())
            }
        }

        impl std::ops::$operator<$type> for f64 {
            type Output = $type;

            #[inline]
            fn $method(self, other: $type) -> $type {
                $type::from(self).$function(other)
            }
        }

        impl<Other: Into<$type>> std::ops::$assigning<Other> for $type {
            #[inline]
            fn $assign(&mut self, other: Other) {
                *self = self.$function(other.into());
            }
        }
    };
}
pub(super) use arithmetic;
