//! Structs, arrays and matrices seen as one row-major list of numbers.

use crate::plant::field::{Field, Shape};
use crate::plant::real::Real;

/// A fixed number of values of type `T`, where a Boolean counts as 0 or 1. Derive it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` can't be an FMU variable",
    note = "use `{T}` (a Float64), `bool`, an enum that derives `Variables`, a fixed-size array or matrix of them, or a #[group]",
    note = "a matrix needs the feature `nalgebra` of fmu-runtime"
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
    const IS_PLANT: bool = false;
    #[doc(hidden)]
    const MODES: &'static [&'static str] = &[];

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

    /// Copies the values to the start of `list`.
    #[inline]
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
    variables.for_each(0, &mut |index, value| numbers[index] = value.number());
}

/// The values as a list of plain numbers.
pub fn numbers<T: Real, V: Variables<T>>(variables: &V) -> Vec<f64> {
    let mut numbers = vec![0.0; V::LEN];
    write_numbers(variables, &mut numbers);
    numbers
}

/// How many values a function would give. It is not called.
pub fn count_results<T: Real, Arguments, V: Variables<T>>(_: impl FnOnce(Arguments) -> V) -> usize {
    V::LEN
}

/// Gives a member of a group its start: one number for all its elements, or one for each, or those for
/// each group of an array in turn.
pub fn set_start<T: Real, V: Variables<T>>(
    member: &mut V,
    [group, groups]: [usize; 2],
    numbers: &[f64],
    name: &str,
) {
    assert!(
        [1, V::LEN, groups * V::LEN].contains(&numbers.len()),
        "`{name}`: give one start value, or one for each element"
    );
    *member = V::from_fn(group * V::LEN, &|index| numbers[index % numbers.len()].into());
}

/// Whether any value differs.
pub fn differs<T: Real, V: Variables<T>>(one: &V, other: &V) -> bool {
    (0..V::LEN).any(|index| one.value_at(index).number() != other.value_at(index).number())
}

/// Evaluates a part's equations. Tracing explores their branches on their own, so that the number of
/// runs is the sum over the parts and not the product.
#[inline(always)]
pub fn separately<T: Real, V: Variables<T>>(equations: impl Fn() -> V) -> V {
    if const { T::EXPLORES_BRANCHES } {
        V::from_slice(&T::explore_branches(&|| equations().to_vec()))
    } else {
        equations()
    }
}

/// The same variables in another number type.
#[inline(always)]
pub fn convert<T: Real, U: Real, V: Variables<U>>(variables: &impl Variables<T>) -> V {
    V::from_fn(0, &|index| variables.value_at(index).number().into())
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

    #[inline]
    fn set(&mut self, _: usize, value: T) {
        *self = value;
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

    #[inline]
    fn set(&mut self, _: usize, value: T) {
        *self = !value.is_zero();
    }
}

impl<T: Real> Variables<T> for () {
    const LEN: usize = 0;

    fn from_fn(_: usize, _: &impl Fn(usize) -> T) {}

    fn for_each(&self, _: usize, _: &mut impl FnMut(usize, T)) {}

    fn set(&mut self, _: usize, _: T) {}
}

impl<T: Real, V: Variables<T>, const N: usize> Variables<T> for [V; N] {
    const LEN: usize = N * V::LEN;
    const SHAPE: Shape = V::SHAPE.repeated(N);
    const BOOLEAN: bool = V::BOOLEAN;
    const FIELDS: &'static [Field] = V::FIELDS;
    const IS_PLANT: bool = V::IS_PLANT;
    const MODES: &'static [&'static str] = V::MODES;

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

    #[inline]
    fn set(&mut self, index: usize, value: T) {
        self[index / V::LEN].set(index % V::LEN, value);
    }

    #[inline(always)]
    fn value_at(&self, index: usize) -> T {
        self[index / V::LEN].value_at(index % V::LEN)
    }
}

/// Residuals and constraints may be listed in a tuple.
macro_rules! tuple {
    ($($index:tt $item:ident),*) => {
        impl<T: Real, $($item: Variables<T>),*> Variables<T> for ($($item,)*) {
            const LEN: usize = 0 $(+ $item::LEN)*;

            fn from_fn(mut first: usize, value: &impl Fn(usize) -> T) -> Self {
                ($($item::from_fn(take_indices(&mut first, $item::LEN), value),)*)
            }

            #[inline]
            fn for_each(&self, mut first: usize, visit: &mut impl FnMut(usize, T)) {
                $(self.$index.for_each(take_indices(&mut first, $item::LEN), visit);)*
            }

            fn set(&mut self, index: usize, value: T) {
                *self = Self::from_fn(0, &|at| if at == index { value } else { self.value_at(at) });
            }
        }
    };
}
tuple!(0 A, 1 B);
tuple!(0 A, 1 B, 2 C);
tuple!(0 A, 1 B, 2 C, 3 D);

#[inline]
fn take_indices(next: &mut usize, count: usize) -> usize {
    std::mem::replace(next, *next + count)
}
