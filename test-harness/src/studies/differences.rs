//! Jacobians from differences, which keep within ranges and step round runs that fail.

use anyhow::Result;
use nalgebra::DMatrix;

/// The values at each of several points, or `None` where the model fails.
pub type Evaluate<'a> = dyn FnMut(&[Vec<f64>]) -> Result<Vec<Option<Vec<f64>>>> + 'a;

pub struct Differences<'a> {
    pub point: &'a [f64],
    /// The values there.
    pub centre: &'a [f64],
    pub steps: Vec<f64>,
    pub ranges: &'a [[f64; 2]],
}

impl Differences<'_> {
    /// Each column is from both sides, or with `is_central` false from one if that works. A column
    /// for which neither side works is 0.
    pub fn jacobian(&self, is_central: bool, evaluate: &mut Evaluate) -> Result<DMatrix<f64>> {
        // For each column, how far each side is from the point, and the values there.
        let mut sides = vec![Vec::new(); self.point.len()];
        for sign in [1.0, -1.0] {
            let moved = |at: usize| {
                (self.point[at] + sign * self.steps[at])
                    .max(self.ranges[at][0])
                    .min(self.ranges[at][1])
            };
            let has_room = |at: usize| {
                (moved(at) - self.point[at]).abs()
                    > 0.5 * self.steps[at].min(0.5 * (self.ranges[at][1] - self.ranges[at][0]))
            };
            let wanted: Vec<_> = (0..sides.len())
                .filter(|&at| has_room(at) && (is_central || sides[at].is_empty()))
                .collect();
            let point =
                |&at: &usize| [&self.point[..at], &[moved(at)], &self.point[at + 1..]].concat();
            for (&at, values) in
                wanted.iter().zip(evaluate(&wanted.iter().map(point).collect::<Vec<_>>())?)
            {
                sides[at].extend(values.map(|values| (moved(at) - self.point[at], values)));
            }
        }
        Ok(DMatrix::from_fn(
            self.centre.len(),
            sides.len(),
            |row, column| match &sides[column][..] {
                [(ahead, high), (behind, low)] => (high[row] - low[row]) / (ahead - behind),
                [(distance, values)] => (values[row] - self.centre[row]) / distance,
                _ => 0.0,
            },
        ))
    }
}
