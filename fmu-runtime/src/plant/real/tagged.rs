//! Numbers that carry a hash of how they were computed, and from which variables.
//!
//! Events run in them. The tag of a condition's signal tells `x[1]` from `x[2]` where both are asked
//! about on one line of a loop, and it does not depend on where in the source that line is.

use std::cell::Cell;

use super::arithmetic::{arithmetic, comparisons};
use super::number::Extra;
use super::primitive::Primitive;
use super::trigonometry::sines_and_cosines;
use crate::numerics::SwitchKind;

/// A value, with the same bits as in `f64`, and its tag.
#[derive(Clone, Copy)]
pub struct Tagged {
    value: f64,
    /// 0 if no variable went into it.
    pub(crate) tag: u32,
}

thread_local! {
    static FIRST_COMPARED: Cell<u32> = const { Cell::new(0) };
}

impl Tagged {
    #[inline]
    pub(crate) fn variable(tag: u32, value: f64) -> Self {
        Self { value, tag }
    }

    /// The tag of the first comparison since the last call, which stands for a Boolean condition.
    pub(crate) fn take_first_compared() -> u32 {
        FIRST_COMPARED.take()
    }

    #[inline]
    fn joined(self, other: Self, operation: u64, value: f64) -> Self {
        let key = |it: Self| if it.tag == 0 { it.value.to_bits() } else { it.tag.into() };
        let mixed =
            |hash: u64, key: u64| (hash.rotate_left(29) ^ key).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let hash = mixed(mixed(mixed(operation, key(self)), key(other)), 0);
        Self {
            value,
            tag: if self.tag | other.tag == 0 { 0 } else { (hash >> 32) as u32 | 1 << 31 },
        }
    }

    fn plus(self, other: Self) -> Self {
        self.joined(other, 1, self.value + other.value)
    }

    fn minus(self, other: Self) -> Self {
        self.joined(other, 2, self.value - other.value)
    }

    fn times(self, other: Self) -> Self {
        self.joined(other, 3, self.value * other.value)
    }

    fn over(self, other: Self) -> Self {
        self.joined(other, 4, self.value / other.value)
    }

    fn negated(self) -> Self {
        self.joined(0.0.into(), 5, -self.value)
    }
}

arithmetic!(Tagged);
comparisons!(Tagged);

impl From<f64> for Tagged {
    #[inline]
    fn from(value: f64) -> Self {
        Self { value, tag: 0 }
    }
}

/// An author's messages read as they would with `f64`.
impl std::fmt::Debug for Tagged {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.value.fmt(formatter)
    }
}

impl Primitive for Tagged {
    const EXTRA: Extra = Extra::Origin;

    /// The tags of variables are odd, and that of time is 2.
    fn lend_symbols<R>(_: usize, equations: impl FnOnce(&dyn Fn(usize, f64) -> Self) -> R) -> R {
        equations(&|index, value| Self::variable(4 + 2 * index as u32, value))
    }

    fn without_recording<R>(equations: impl FnOnce() -> R) -> R {
        let (first, result) = (FIRST_COMPARED.get(), equations());
        FIRST_COMPARED.set(first);
        result
    }

    #[inline]
    fn plain(self) -> f64 {
        self.value
    }

    #[inline]
    fn applied(
        self,
        other: Self,
        name: &'static str,
        function: impl Fn(f64, f64) -> f64,
        _: impl Fn(f64, f64) -> (f64, f64),
    ) -> Self {
        let operation =
            name.bytes().fold(0, |hash: u64, byte| hash.rotate_left(8) ^ u64::from(byte));
        self.joined(other, operation, function(self.value, other.value))
    }

    #[inline]
    fn record(self, kind: SwitchKind) {
        if kind == SwitchKind::Sign && FIRST_COMPARED.get() == 0 {
            FIRST_COMPARED.set(self.tag);
        }
    }

    /// The same bits as in the other types, which differ from one angle at a time for huge angles.
    fn sin_cos_of_each<const N: usize>(angles: [Self; N]) -> ([Self; N], [Self; N]) {
        let (sines, cosines) = sines_and_cosines(angles.map(Self::plain));
        let tagged = |operation, values: [f64; N]| {
            std::array::from_fn(|at| angles[at].joined(0.0.into(), operation, values[at]))
        };
        (tagged(6, sines), tagged(7, cosines))
    }
}
