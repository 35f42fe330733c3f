//! The operators of the runtime's own number types.

/// Implements the operators of a type that has `From<f64>` and the functions `plus`, `minus`,
/// `times`, `over`, `negated` and `vanishes`. The right operand may be an `f64`.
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

        arithmetic!($type, Add add AddAssign add_assign plus);
        arithmetic!($type, Sub sub SubAssign sub_assign minus);
        arithmetic!($type, Mul mul MulAssign mul_assign times);
        arithmetic!($type, Div div DivAssign div_assign over);
    };
    ($type:ident, $operator:ident $method:ident $assigning:ident $assign:ident $function:ident) => {
        impl<Other: Into<$type>> std::ops::$operator<Other> for $type {
            type Output = Self;

            #[inline]
            fn $method(self, other: Other) -> Self {
                self.$function(other.into())
            }
        }

        impl std::ops::$assigning for $type {
            #[inline]
            fn $assign(&mut self, other: Self) {
                *self = self.$function(other);
            }
        }
    };
}
pub(super) use arithmetic;
