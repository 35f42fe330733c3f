//! Dense linear algebra in borrowed memory, since a step must not allocate. Matrices are square,
//! with one row and one column for each state, and are stored by columns.

use super::vector::row;

/// An infinite slope, as of √x at 0, would stop every step. Error control makes up for its loss.
pub fn drop_infinite_slopes(slopes: &mut [f64]) {
    slopes.iter_mut().filter(|slope| !slope.is_finite()).for_each(|slope| *slope = 0.0);
}

/// Replaces a matrix by its LU factors, with the inverse of each pivot on the diagonal. A singular
/// matrix leads to solutions that are not finite.
#[inline]
pub fn factor(n: usize, matrix: &mut [f64], pivots: &mut [usize]) {
    let (matrix, pivots) = (&mut matrix[..n * n], &mut pivots[..n]);
    for k in 0..n {
        let size = |row: usize| matrix[k * n + row].abs();
        let pivot = (k + 1..n).fold(k, |best, row| if size(row) > size(best) { row } else { best });
        pivots[k] = pivot;
        if pivot != k {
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

/// Replaces the right-hand side by the solution, given what [`factor`] left.
#[inline]
pub fn solve(n: usize, factors: &[f64], pivots: &[usize], values: &mut [f64]) {
    let (factors, values) = (&factors[..n * n], &mut values[..n]);
    for (k, &pivot) in pivots[..n].iter().enumerate() {
        if pivot != k {
            values.swap(k, pivot);
        }
    }
    for k in 0..n {
        let value = values[k];
        (k + 1..n).for_each(|row| values[row] -= value * factors[k * n + row]);
    }
    for k in (0..n).rev() {
        let value = values[k] * factors[k * n + k];
        values[k] = value;
        (0..k).for_each(|row| values[row] -= value * factors[k * n + row]);
    }
}

pub fn multiply(matrix: &[f64], vector: &[f64], product: &mut [f64]) {
    product.fill(0.0);
    for (column, &weight) in vector.iter().enumerate() {
        let slopes = row(vector.len(), matrix, column);
        product.iter_mut().zip(slopes).for_each(|(sum, slope)| *sum += weight * slope);
    }
}
