//! The slopes of a system's rates, and the linear solves that an implicit step makes with them.

use super::linear;
use super::sparse::Sparse;
use super::system::{MOST_DENSE_STATES, System};
use super::vector::row;

/// The evaluations of an implicit step besides those for the states' slopes.
const OTHER_EVALUATIONS: f64 = 9.0;

#[derive(Debug, Default)]
pub struct Jacobian {
    /// A column for each state, then one for time.
    columns: Vec<f64>,
    factors: Vec<f64>,
    pivots: Vec<usize>,
    /// Takes the place of the three lists above.
    sparse: Option<Box<Sparse>>,
}

impl Jacobian {
    /// A large system allocates its sparse Jacobian when it first turns stiff, as many never do.
    pub fn new(states: usize) -> Self {
        let n = if states <= MOST_DENSE_STATES { states } else { 0 };
        Self {
            columns: vec![0.0; n * (n + 1)],
            factors: vec![0.0; n * n],
            pivots: vec![0; n],
            sparse: None,
        }
    }

    pub fn dense_columns(&mut self) -> &mut [f64] {
        &mut self.columns
    }

    pub fn sparse(&mut self) -> &mut Sparse {
        self.sparse.get_or_insert_default()
    }

    /// The evaluations in an implicit step. A sparse Jacobian counts as tridiagonal: the real
    /// pattern is not in a snapshot, so a choice that used it could differ after a rollback.
    pub fn usual_cost(n: usize, sparse: bool) -> f64 {
        OTHER_EVALUATIONS + if sparse { 3.0 } else { n as f64 }
    }

    /// About how many evaluations would take as long as that step with its linear algebra.
    pub fn usual_effort(n: usize, sparse: bool) -> f64 {
        let size = n as f64;
        let algebra = size * size * (size / 3.0 + 8.0) / (10.0 * size + 20.0);
        Self::usual_cost(n, sparse) + if sparse { 30.0 } else { algebra }
    }

    /// [`Self::usual_effort`] for the Jacobian that was just evaluated.
    pub fn effort(&self, n: usize) -> f64 {
        match &self.sparse {
            Some(sparse) => OTHER_EVALUATIONS + sparse.effort(),
            None => Self::usual_effort(n, false),
        }
    }

    /// Prepares to solve with `shift · I − J`.
    #[inline]
    pub fn factor<S: System>(&mut self, shift: f64) {
        if S::is_sparse() {
            return self.sparse().factor(shift);
        }
        let n = S::len();
        let factors = &mut self.factors[..n * n];
        factors.iter_mut().zip(&self.columns[..n * n]).for_each(|(to, slope)| *to = -slope);
        (0..n).for_each(|index| factors[index * (n + 1)] += shift);
        linear::factor(n, factors, &mut self.pivots);
    }

    /// Replaces the right-hand side by the solution.
    #[inline(never)]
    pub fn solve<S: System>(&self, values: &mut [f64]) {
        match &self.sparse {
            Some(sparse) if S::is_sparse() => sparse.solve(values),
            _ => {
                // On the stack, a small system's values stay in registers.
                let mut room = [0.0; MOST_DENSE_STATES];
                linear::solve(S::len(), &self.factors, &self.pivots, values, &mut room);
            }
        }
    }

    #[inline]
    pub fn by_time<S: System>(&self) -> &[f64] {
        match &self.sparse {
            Some(sparse) if S::is_sparse() => &sparse.by_time[..S::len()],
            _ => row(S::len(), &self.columns, S::len()),
        }
    }

    /// The slope of a state's rate by that state.
    pub fn diagonal(&self, state: usize) -> f64 {
        match &self.sparse {
            Some(sparse) => sparse.diagonal(state),
            None => self.columns[state * (self.pivots.len() + 1)],
        }
    }

    pub fn multiply(&self, vector: &[f64], product: &mut [f64]) {
        match &self.sparse {
            Some(sparse) => sparse.multiply(vector, product),
            None => linear::multiply(&self.columns, vector, product),
        }
    }
}
