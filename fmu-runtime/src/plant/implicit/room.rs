//! Memory for solving equations: on the stack, since a step must not allocate.

use crate::numerics::scaled_matrix::ScaledMatrix;
use crate::numerics::{newton, scaled_matrix};
use crate::plant::real::Real;

/// More unknowns than this take memory from the heap, as only a steady start may.
pub const MOST_UNKNOWNS: usize = 128;
const VECTORS: usize = 1 + newton::VECTORS + scaled_matrix::VECTORS;

/// Each list has one entry for each unknown.
pub struct Room<'a, T> {
    /// First the guesses, and then the root.
    pub unknowns: &'a mut [T],
    pub(super) residuals: &'a mut [T],
    pub(super) root: &'a mut [f64],
    /// [`newton::VECTORS`] such lists.
    pub(super) vectors: &'a mut [f64],
    pub(super) matrix: ScaledMatrix<'a>,
}

#[inline]
pub fn with_room<T: Real>(count: usize, work: &mut impl FnMut(Room<T>)) {
    match count {
        0 => {}
        1 => on_stack::<T, 1>(count, work),
        2..=4 => apart::<T, 4>(count, work),
        5..=16 => apart::<T, 16>(count, work),
        17..=48 => apart::<T, 48>(count, work),
        49..=MOST_UNKNOWNS => apart::<T, MOST_UNKNOWNS>(count, work),
        _ => on_heap(count, work),
    }
}

#[inline]
fn on_stack<T: Real, const N: usize>(count: usize, work: &mut (impl FnMut(Room<T>) + ?Sized)) {
    let (mut numbers, mut entries, mut vectors) =
        ([[T::zero(); N]; 2], [[0.0; N]; N], [[0.0; N]; VECTORS]);
    work(divided(
        numbers.as_flattened_mut(),
        entries.as_flattened_mut(),
        vectors.as_flattened_mut(),
        &mut [0; N][..count],
    ));
}

/// In a frame of its own, so that a small system does not take the stack of a large one.
#[inline(never)]
fn apart<T: Real, const N: usize>(count: usize, work: &mut dyn FnMut(Room<T>)) {
    on_stack::<T, N>(count, work);
}

fn on_heap<T: Real>(count: usize, work: &mut dyn FnMut(Room<T>)) {
    let [mut entries, mut vectors] = [count, VECTORS].map(|lists| vec![0.0; lists * count]);
    work(divided(&mut vec![T::zero(); 2 * count], &mut entries, &mut vectors, &mut vec![0; count]));
}

#[inline]
fn divided<'a, T>(
    numbers: &'a mut [T],
    entries: &'a mut [f64],
    vectors: &'a mut [f64],
    pivots: &'a mut [usize],
) -> Room<'a, T> {
    let count = pivots.len();
    let ((unknowns, residuals), (root, vectors)) =
        (numbers[..2 * count].split_at_mut(count), vectors.split_at_mut(count));
    let (vectors, scales) = vectors.split_at_mut(newton::VECTORS * count);
    Room { unknowns, residuals, root, vectors, matrix: ScaledMatrix::new(entries, scales, pivots) }
}
