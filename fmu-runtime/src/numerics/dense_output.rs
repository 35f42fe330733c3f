//! The state all along a step, as a polynomial of degree four in the step's fraction.

use super::interval::Interval;
use super::step_vectors::Vectors;

/// The coefficients lie in rows of [`Vectors::stages`] that the step's method does not use.
#[derive(Clone, Copy)]
pub struct DenseOutput {
    /// The row with the coefficients of the fraction. Those of its next three powers follow.
    pub first_row: usize,
}

impl DenseOutput {
    fn coefficients(self, state: &[f64], stages: &[f64], index: usize) -> [f64; 5] {
        let at = |power: usize| stages[(self.first_row + power - 1) * state.len() + index];
        [state[index], at(1), at(2), at(3), at(4)]
    }

    /// Puts the state at a fraction of the step into `vectors.trial`.
    pub fn interpolate(self, Vectors { state, trial, stages, .. }: &mut Vectors, fraction: f64) {
        let n = state.len();
        let row = |power: usize| &stages[(self.first_row + power - 1) * n..][..n];
        let (trial, [a, b, c, d]) = (&mut trial[..n], [1, 2, 3, 4].map(row));
        for at in 0..n {
            trial[at] = state[at]
                + fraction * (a[at] + fraction * (b[at] + fraction * (c[at] + fraction * d[at])));
        }
    }

    /// Bounds one state between two fractions of the step.
    pub fn bound(
        self,
        vectors: &Vectors,
        index: usize,
        [from, to]: [f64; 2],
        noise: f64,
    ) -> Interval {
        let (middle, radius) = (0.5 * (from + to), 0.5 * (to - from));
        let mut terms = self.coefficients(vectors.state, vectors.stages, index);
        // Horner's rule, repeated, gives the Taylor coefficients about the middle.
        for first in 0..4 {
            (first..4).rev().for_each(|power| terms[power] += middle * terms[power + 1]);
        }
        let mut scale = 1.0;
        for term in &mut terms {
            (*term, scale) = (*term * scale, scale * radius);
        }
        Interval::polynomial(terms, noise)
    }
}
