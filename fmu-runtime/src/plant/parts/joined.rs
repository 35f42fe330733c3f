//! A plant's own variables, followed by those of its parts.

use crate::plant::field::Field;
use crate::plant::real::Real;
use crate::plant::variables::Variables;

/// Two sets of variables as one, with their names unchanged.
#[derive(Clone, Copy, Default)]
pub struct Joined<A, B>(pub A, pub B);

impl<T: Real, A: Variables<T>, B: Variables<T>> Variables<T> for Joined<A, B> {
    const LEN: usize = A::LEN + B::LEN;
    const FIELDS: &'static [Field] =
        &[Field::flattened(A::FIELDS, A::LEN), Field::flattened(B::FIELDS, B::LEN)];

    #[inline(always)]
    fn from_fn(first: usize, value: &impl Fn(usize) -> T) -> Self {
        Self(A::from_fn(first, value), B::from_fn(first + A::LEN, value))
    }

    #[inline(always)]
    fn for_each(&self, first: usize, visit: &mut impl FnMut(usize, T)) {
        self.0.for_each(first, visit);
        self.1.for_each(first + A::LEN, visit);
    }

    fn set(&mut self, index: usize, value: T) {
        match index.checked_sub(A::LEN) {
            None => self.0.set(index, value),
            Some(index) => self.1.set(index, value),
        }
    }

    #[inline(always)]
    fn value_at(&self, index: usize) -> T {
        match index.checked_sub(A::LEN) {
            None => self.0.value_at(index),
            Some(index) => self.1.value_at(index),
        }
    }
}

/// Implements [`Variables`] for a wrapper, as those of the plant in it.
macro_rules! variables_of_plant {
    ($wrapper:ident) => {
        impl<T: Real, P: Component<Number = T>> Variables<T> for $wrapper<P> {
            const LEN: usize = P::LEN;
            const FIELDS: &'static [crate::plant::field::Field] = P::FIELDS;
            const IS_PLANT: bool = true;

            #[inline(always)]
            fn from_fn(first: usize, value: &impl Fn(usize) -> T) -> Self {
                P::from_fn(first, value).into()
            }

            #[inline(always)]
            fn for_each(&self, first: usize, visit: &mut impl FnMut(usize, T)) {
                self.plant.for_each(first, visit);
            }

            #[inline]
            fn set(&mut self, index: usize, value: T) {
                self.plant.set(index, value);
            }

            #[inline(always)]
            fn value_at(&self, index: usize) -> T {
                self.plant.value_at(index)
            }
        }

        impl<P: Component> Default for $wrapper<P> {
            fn default() -> Self {
                P::default().into()
            }
        }

        impl<P: Component> Copy for $wrapper<P> {}

        impl<P: Component> Clone for $wrapper<P> {
            fn clone(&self) -> Self {
                *self
            }
        }
    };
}
pub(super) use variables_of_plant;
