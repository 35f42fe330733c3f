//! Dense linear algebra in borrowed memory, since a step must not allocate. Matrices are square,
//! with one row and one column for each state, and are stored by columns.

use super::vector::row;

/// An infinite slope, as of √x at 0, would stop every step. Error control makes up for its loss.
pub fn drop_infinite_slopes(slopes: &mut [f64]) {
    slopes.iter_mut().filter(|slope| !slope.is_finite()).for_each(|slope| *slope = 0.0);
}

/// Replaces a matrix by its LU factors, with the inverse of each pivot on the diagonal. `pivots`
/// gets the order of its rows. A singular matrix leads to solutions that are not finite.
#[inline(always)]
pub fn factor(n: usize, matrix: &mut [f64], pivots: &mut [usize]) {
    let (matrix, pivots) = (&mut matrix[..n * n], &mut pivots[..n]);
    pivots.iter_mut().enumerate().for_each(|(row, pivot)| *pivot = row);
    for k in 0..n {
        let size = |row: usize| matrix[k * n + row].abs();
        let pivot = (k + 1..n).fold(k, |best, row| if size(row) > size(best) { row } else { best });
        if pivot != k {
            pivots.swap(k, pivot);
            (0..n).for_each(|column| matrix.swap(column * n + k, column * n + pivot));
        }
        let (done, later) = matrix.split_at_mut((k + 1) * n);
        let column = &mut done[k * n..];
        let inverse = 1.0 / column[k];
        column[k] = inverse;
        column[k + 1..].iter_mut().for_each(|value| *value *= inverse);
        for other in later.chunks_exact_mut(n) {
            let lead = other[k];
            if lead != 0.0 {
                (k + 1..n).for_each(|row| other[row] -= lead * column[row]);
            }
        }
    }
}

/// Replaces the right-hand side by the solution, given what [`factor`] left. It works in `room`.
#[inline(always)]
pub fn solve(n: usize, factors: &[f64], pivots: &[usize], side: &mut [f64], room: &mut [f64]) {
    let (factors, side, values) = (&factors[..n * n], &mut side[..n], &mut room[..n]);
    values.iter_mut().zip(&pivots[..n]).for_each(|(value, &row)| *value = side[row]);
    for k in 0..n {
        let value = values[k];
        (k + 1..n).for_each(|row| values[row] -= value * factors[k * n + row]);
    }
    for k in (0..n).rev() {
        let value = values[k] * factors[k * n + k];
        side[k] = value;
        (0..k).for_each(|row| values[row] -= value * factors[k * n + row]);
    }
}

/// [`factor`] and [`solve`] for matrices whose size changes.
#[derive(Clone, Debug, Default)]
pub struct Solver {
    pivots: Vec<usize>,
    room: Vec<f64>,
}

impl Solver {
    pub fn with_capacity(n: usize) -> Self {
        Self { pivots: Vec::with_capacity(n), room: Vec::with_capacity(n) }
    }

    pub fn factor(&mut self, n: usize, matrix: &mut [f64]) {
        self.pivots.resize(n, 0);
        self.room.resize(n, 0.0);
        factor(n, matrix, &mut self.pivots);
    }

    pub fn solve(&mut self, factors: &[f64], side: &mut [f64]) {
        solve(self.pivots.len(), factors, &self.pivots, side, &mut self.room);
    }
}

pub fn multiply(matrix: &[f64], vector: &[f64], product: &mut [f64]) {
    product.fill(0.0);
    for (column, &weight) in vector.iter().enumerate() {
        let slopes = row(vector.len(), matrix, column);
        product.iter_mut().zip(slopes).for_each(|(sum, slope)| *sum += weight * slope);
    }
}
