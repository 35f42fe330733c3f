//! nalgebra's matrices as variables.

use nalgebra::{ArrayStorage, SMatrix, Scalar};

use super::field::Shape;
use super::real::Real;
use super::variables::Variables;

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

    #[inline]
    fn set(&mut self, index: usize, value: T) {
        self.data.0[index % C][index / C].set(0, value);
    }

    #[inline(always)]
    fn value_at(&self, index: usize) -> T {
        self.data.0[index % C][index / C].value_at(0)
    }
}
