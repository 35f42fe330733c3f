//! Structs, arrays and matrices seen as one row-major list of numbers.

use std::any::Any;

use nalgebra::{ArrayStorage, SMatrix, Scalar};

use crate::field::{Field, Hooks, Shape};
use crate::real::Real;

/// A fixed number of values of type `T`, where a Boolean counts as 0 or 1. Derive it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` can't be an FMU variable",
    note = "use `{T}` (a Float64), `bool`, a fixed-size array or matrix of them, or a #[group]"
)]
pub trait Variables<T: Real>: Copy {
    /// How many values there are.
    const LEN: usize;
    #[doc(hidden)]
    const SHAPE: Shape = Shape::SCALAR;
    #[doc(hidden)]
    const BOOLEAN: bool = false;
    #[doc(hidden)]
    const FIELDS: &'static [Field] = &[];
    #[doc(hidden)]
    const HOOKS: Option<Hooks> = None;
    #[doc(hidden)]
    const IS_PART: bool = false;

    /// Takes each value from its index, counted from `first`.
    fn from_fn(first: usize, value: &impl Fn(usize) -> T) -> Self;

    /// Visits each value with its index, counted from `first`.
    fn for_each(&self, first: usize, visit: &mut impl FnMut(usize, T));

    /// Replaces the value at an index below [`Self::LEN`].
    fn set(&mut self, index: usize, value: T);

    #[doc(hidden)]
    fn value_at(&self, index: usize) -> T {
        let mut found = T::zero();
        self.for_each(0, &mut |at, value| found = if at == index { value } else { found });
        found
    }

    /// If this is a plant, a way to run it in the other number types.
    #[doc(hidden)]
    fn twins() -> Option<&'static dyn Any> {
        None
    }

    /// Combines the values of two, pair by pair.
    fn zip(&self, other: &Self, combine: &impl Fn(T, T) -> T) -> Self;

    /// The declared typical size of each value, or 1.
    #[inline(always)]
    fn nominal() -> Self {
        Self::nominal_or(1.0)
    }

    #[doc(hidden)]
    #[inline(always)]
    fn nominal_or(undeclared: f64) -> Self {
        Self::from_fn(0, &|_| undeclared.into())
    }

    /// Copies the values to the start of `list`.
    #[inline(always)]
    fn store(&self, list: &mut [T]) {
        let list = &mut list[..Self::LEN];
        self.for_each(0, &mut |index, value| list[index] = value);
    }

    /// Takes the values from the start of `list`.
    #[inline(never)]
    fn from_slice(list: &[T]) -> Self {
        let list = &list[..Self::LEN];
        Self::from_fn(0, &|index| list[index])
    }

    /// The values as a list.
    #[inline(never)]
    fn to_vec(&self) -> Vec<T> {
        let mut list = vec![T::zero(); Self::LEN];
        self.store(&mut list);
        list
    }
}

/// Below its nominal, a state's error counts as absolute. One that declares none may well be small,
/// as a current in amperes or a trace of a chemical is.
pub const UNDECLARED_NOMINAL: f64 = 1e-3;

/// Variables in any number type, from plain numbers.
#[inline(always)]
pub fn from_numbers<T: Real, V: Variables<T>>(numbers: &[f64]) -> V {
    let numbers = &numbers[..V::LEN];
    V::from_fn(0, &|index| numbers[index].into())
}

/// Writes the values as plain numbers.
#[inline(always)]
pub fn write_numbers<T: Real, V: Variables<T>>(variables: &V, numbers: &mut [f64]) {
    let numbers = &mut numbers[..V::LEN];
    variables.for_each(0, &mut |index, value| numbers[index] = value.value());
}

/// The values as a list of plain numbers.
pub fn numbers<T: Real, V: Variables<T>>(variables: &V) -> Vec<f64> {
    let mut numbers = vec![0.0; V::LEN];
    write_numbers(variables, &mut numbers);
    numbers
}

/// Evaluates equations. When dependencies are traced, their branches then add to those of the
/// equations around them, rather than multiply.
#[inline(always)]
pub fn separately<T: Real, V: Variables<T>>(equations: impl Fn() -> V) -> V {
    if const { T::EXPLORES } {
        V::from_slice(&T::explored(&|| equations().to_vec()))
    } else {
        equations()
    }
}

/// The same variables in another number type.
#[inline]
pub fn convert<T: Real, U: Real, V: Variables<U>>(variables: &impl Variables<T>) -> V {
    V::from_fn(0, &|index| variables.value_at(index).value().into())
}

impl<T: Real> Variables<T> for T {
    const LEN: usize = 1;

    #[inline(always)]
    fn from_fn(first: usize, value: &impl Fn(usize) -> T) -> T {
        value(first)
    }

    #[inline(always)]
    fn for_each(&self, first: usize, visit: &mut impl FnMut(usize, T)) {
        visit(first, *self);
    }

    #[inline(always)]
    fn set(&mut self, _: usize, value: T) {
        *self = value;
    }

    #[inline(always)]
    fn zip(&self, other: &T, combine: &impl Fn(T, T) -> T) -> T {
        combine(*self, *other)
    }
}

impl<T: Real> Variables<T> for bool {
    const LEN: usize = 1;
    const BOOLEAN: bool = true;

    #[inline(always)]
    fn from_fn(first: usize, value: &impl Fn(usize) -> T) -> bool {
        !value(first).is_zero()
    }

    #[inline(always)]
    fn for_each(&self, first: usize, visit: &mut impl FnMut(usize, T)) {
        visit(first, T::from(f64::from(*self)));
    }

    #[inline(always)]
    fn set(&mut self, _: usize, value: T) {
        *self = !value.is_zero();
    }

    fn zip(&self, other: &bool, combine: &impl Fn(T, T) -> T) -> bool {
        !combine(T::from(f64::from(*self)), T::from(f64::from(*other))).is_zero()
    }
}

impl<T: Real> Variables<T> for () {
    const LEN: usize = 0;

    fn from_fn(_: usize, _: &impl Fn(usize) -> T) {}

    fn for_each(&self, _: usize, _: &mut impl FnMut(usize, T)) {}

    fn set(&mut self, _: usize, _: T) {}

    fn zip(&self, _: &(), _: &impl Fn(T, T) -> T) {}
}

impl<T: Real, V: Variables<T>, const N: usize> Variables<T> for [V; N] {
    const LEN: usize = N * V::LEN;
    const SHAPE: Shape = V::SHAPE.repeated(N);
    const BOOLEAN: bool = V::BOOLEAN;
    const FIELDS: &'static [Field] = V::FIELDS;

    #[inline(always)]
    fn from_fn(first: usize, value: &impl Fn(usize) -> T) -> Self {
        std::array::from_fn(|item| V::from_fn(first + item * V::LEN, value))
    }

    #[inline(always)]
    fn for_each(&self, first: usize, visit: &mut impl FnMut(usize, T)) {
        for (index, item) in self.iter().enumerate() {
            item.for_each(first + index * V::LEN, visit);
        }
    }

    #[inline(always)]
    fn set(&mut self, index: usize, value: T) {
        self[index / V::LEN].set(index % V::LEN, value);
    }

    #[inline(always)]
    fn value_at(&self, index: usize) -> T {
        self[index / V::LEN].value_at(index % V::LEN)
    }

    #[inline(always)]
    fn zip(&self, other: &Self, combine: &impl Fn(T, T) -> T) -> Self {
        let mut combined = *self;
        for index in 0..N {
            combined[index] = self[index].zip(&other[index], combine);
        }
        combined
    }
}

/// nalgebra stores by columns and FMI counts by rows. A column vector has one axis.
impl<T, V, const R: usize, const C: usize> Variables<T> for SMatrix<V, R, C>
where
    T: Real,
    V: Variables<T> + Scalar,
{
    const LEN: usize = {
        assert!(V::LEN == 1, "a matrix holds numbers or Booleans");
        R * C
    };
    const SHAPE: Shape = if C == 1 { V::SHAPE } else { V::SHAPE.repeated(C) }.repeated(R);
    const BOOLEAN: bool = V::BOOLEAN;

    #[inline(always)]
    fn from_fn(first: usize, value: &impl Fn(usize) -> T) -> Self {
        let column = |c| std::array::from_fn(|r| V::from_fn(first + r * C + c, value));
        Self::from_data(ArrayStorage(std::array::from_fn(column)))
    }

    #[inline(always)]
    fn for_each(&self, first: usize, visit: &mut impl FnMut(usize, T)) {
        for r in 0..R {
            for c in 0..C {
                self.data.0[c][r].for_each(first + r * C + c, visit);
            }
        }
    }

    #[inline(always)]
    fn set(&mut self, index: usize, value: T) {
        self.data.0[index % C][index / C].set(0, value);
    }

    #[inline(always)]
    fn value_at(&self, index: usize) -> T {
        self.data.0[index % C][index / C].value_at(0)
    }

    #[inline(always)]
    fn zip(&self, other: &Self, combine: &impl Fn(T, T) -> T) -> Self {
        Self::from_data(ArrayStorage(self.data.0.zip(&other.data.0, combine)))
    }
}
