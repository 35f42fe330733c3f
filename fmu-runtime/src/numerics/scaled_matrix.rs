//! A dense matrix whose rows and columns are scaled to 1, so that a small pivot means that it is singular.

use super::linear;

const LEAST_PIVOT: f64 = 1e-9;
/// How many lists of `n` numbers it needs besides its entries.
pub const VECTORS: usize = 3;

pub struct ScaledMatrix<'a> {
    entries: &'a mut [f64],
    pivots: &'a mut [usize],
    row_scales: &'a mut [f64],
    column_scales: &'a mut [f64],
    room: &'a mut [f64],
}

impl<'a> ScaledMatrix<'a> {
    /// It has a row for each pivot.
    pub fn new(entries: &'a mut [f64], vectors: &'a mut [f64], pivots: &'a mut [usize]) -> Self {
        let mut lists = vectors.chunks_exact_mut(pivots.len());
        let [row_scales, column_scales, room] =
            [(); VECTORS].map(|()| lists.next().unwrap_or_default());
        Self {
            entries: &mut entries[..pivots.len() * pivots.len()],
            pivots,
            row_scales,
            column_scales,
            room,
        }
    }

    pub fn column(&mut self, index: usize) -> &mut [f64] {
        &mut self.entries[index * self.pivots.len()..][..self.pivots.len()]
    }

    /// The error is a column that follows from those before it.
    pub fn factor(&mut self) -> Result<(), usize> {
        let (n, inverse) =
            (self.pivots.len(), |largest: f64| if largest > 0.0 { 1.0 / largest } else { 1.0 });
        for (row, scale) in self.row_scales.iter_mut().enumerate() {
            *scale = inverse(
                self.entries.iter().skip(row).step_by(n).fold(0.0, |most, it| it.abs().max(most)),
            );
        }
        for (column, scale) in self.entries.chunks_exact_mut(n).zip(&mut *self.column_scales) {
            column.iter_mut().zip(&*self.row_scales).for_each(|(entry, scale)| *entry *= scale);
            *scale = inverse(column.iter().fold(0.0, |most, it| it.abs().max(most)));
            column.iter_mut().for_each(|entry| *entry *= *scale);
        }
        linear::factor(n, self.entries, self.pivots);
        let is_sound = |k: usize| self.entries[k * n + k].abs() * LEAST_PIVOT < 1.0;
        (0..n).find(|&k| !is_sound(k)).map_or(Ok(()), Err)
    }

    /// Replaces the right-hand side by the solution.
    pub fn solve(&mut self, side: &mut [f64]) {
        side.iter_mut().zip(&*self.row_scales).for_each(|(value, scale)| *value *= scale);
        linear::solve(self.pivots.len(), self.entries, self.pivots, side, self.room);
        side.iter_mut().zip(&*self.column_scales).for_each(|(value, scale)| *value *= scale);
    }
}
