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

/// The right side of an operator on `T`: a `T`, or an `f64`.
pub trait Operand<T>: Into<T> {
    /// Whether it is the `f64`.
    const IS_CONSTANT: bool;
}

/// Implements the operators of a type that has `From<f64>`, comparisons, and the functions `plus`,
/// `minus`, `times`, `over` and `negated`. Either operand may be an `f64`.
macro_rules! arithmetic {
    (call $left:ident.divided_by($right:ident)) => {
        $left.divided_by($right)
    };
    (call $left:ident.$function:ident($right:ident)) => {
        $left.$function($right.into())
    };
    ($type:ident) => {
        impl $crate::plant::real::arithmetic::Operand<$type> for $type {
            const IS_CONSTANT: bool = false;
        }

        impl $crate::plant::real::arithmetic::Operand<$type> for f64 {
            const IS_CONSTANT: bool = true;
        }

        impl num_traits::Zero for $type {
            #[inline]
            fn zero() -> Self {
                0.0.into()
            }

            /// This is no switch, since nalgebra asks it of its constants in every product.
            #[inline]
            fn is_zero(&self) -> bool {
                Primitive::vanishes(*self)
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
        arithmetic!($type, Div div DivAssign div_assign divided_by);

        impl $type {
            /// A divisor that is a plain `f64` is constant, and so needs no watching.
            #[inline]
            fn divided_by<Other: $crate::plant::real::arithmetic::Operand<Self>>(self, other: Other) -> Self {
                let divisor = other.into();
                if Other::IS_CONSTANT { self.over(divisor) } else { Primitive::quotient(self, divisor, Self::over) }
            }
        }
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
        impl<Other: $crate::plant::real::arithmetic::Operand<$type>> std::ops::$operator<Other> for $type {
            type Output = Self;

            #[inline]
            fn $method(self, other: Other) -> Self {
                arithmetic!(call self.$function(other))
            }
        }

        impl std::ops::$operator<$type> for f64 {
            type Output = $type;

            #[inline]
            fn $method(self, other: $type) -> $type {
                $type::from(self).$function(other)
            }
        }

        impl<Other: $crate::plant::real::arithmetic::Operand<$type>> std::ops::$assigning<Other> for $type {
            #[inline]
            fn $assign(&mut self, other: Other) {
                *self = arithmetic!(call self.$function(other));
            }
        }
    };
}
pub(super) use arithmetic;

/// Implements comparisons that record their switching function: the difference that is below 0 when
/// the strict comparison holds.
macro_rules! comparisons {
    ($type:ident) => {
        impl<Other: Into<$type> + Copy> PartialEq<Other> for $type {
            /// Passing through equality takes no time, so only the result is recorded.
            #[inline]
            fn eq(&self, other: &Other) -> bool {
                let equal = self.plain() == (*other).into().plain();
                Self::from(if equal { 1.0 } else { -1.0 }).record(SwitchKind::Sign);
                equal
            }
        }

        impl<Other: Into<$type> + Copy> PartialOrd<Other> for $type {
            #[inline]
            fn partial_cmp(&self, other: &Other) -> Option<std::cmp::Ordering> {
                let other = (*other).into();
                self.minus(other).record(SwitchKind::Sign);
                other.minus(*self).record(SwitchKind::Sign);
                self.plain().partial_cmp(&other.plain())
            }

            comparisons!(lt, left, right, left.minus(right), <);
            comparisons!(ge, left, right, left.minus(right), >=);
            comparisons!(gt, left, right, right.minus(left), >);
            comparisons!(le, left, right, right.minus(left), <=);
        }
    };
    ($method:ident, $left:ident, $right:ident, $difference:expr, $operator:tt) => {
        #[inline]
        fn $method(&self, other: &Other) -> bool {
            let ($left, $right): (Self, Self) = (*self, (*other).into());
            $difference.record(SwitchKind::Sign);
            $left.plain() $operator $right.plain()
        }
    };
}
pub(super) use comparisons;
