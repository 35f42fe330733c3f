//! Moves a state by the shortest way to where its constraints are 0.

use super::linear;

const MOST_ROUNDS: usize = 50;
/// A move of less than this part of the tolerance is not worth a new evaluation of the rates.
const NEGLIGIBLE: f64 = 0.01;

/// Gives each constraint in turn, with its slope by one state.
pub type Constraints<'a> = &'a mut dyn FnMut(&[f64], usize, &mut dyn FnMut(f64, f64));

#[derive(Clone, Debug)]
pub struct Projection {
    /// Each state's unit of distance.
    nominals: Vec<f64>,
    values: Vec<f64>,
    /// For each state, the slope of each constraint by it, in that unit.
    slopes: Vec<f64>,
    normal_matrix: Vec<f64>,
    pivots: Vec<usize>,
    room: Vec<f64>,
}

impl Projection {
    pub fn new(count: usize, nominals: Vec<f64>) -> Self {
        let [values, room, slopes, normal_matrix] =
            [1, 1, nominals.len(), count].map(|lists| vec![0.0; lists * count]);
        Self { nominals, values, slopes, normal_matrix, pivots: vec![0; count], room }
    }

    /// Says whether the state has moved. `None` if no such state was found.
    pub fn apply(
        &mut self,
        state: &mut [f64],
        tolerance: f64,
        constraints: Constraints,
    ) -> Option<bool> {
        let count = self.values.len();
        for round in 0..MOST_ROUNDS {
            self.find_multipliers(state, constraints)?;
            let columns = || self.slopes.chunks_exact(count).zip(&self.nominals);
            let moves = || {
                columns().map(|(slopes, nominal)| {
                    nominal * slopes.iter().zip(&self.values).map(|(a, b)| a * b).sum::<f64>()
                })
            };
            let involved = columns()
                .zip(&*state)
                .filter(|((slopes, _), _)| slopes.iter().any(|&it| it != 0.0));
            let least = 1e-3
                * involved.fold(f64::MIN_POSITIVE, |most, ((_, nominal), value)| {
                    most.max(value.abs() / nominal)
                });
            let parts = moves()
                .zip(state.iter().zip(&self.nominals))
                .map(|(by, (value, nominal))| by.abs() / (value.abs() + least * nominal));
            let largest = parts.fold(0.0, f64::max);
            if largest <= NEGLIGIBLE * tolerance {
                return Some(round > 0);
            }
            state.iter_mut().zip(moves()).for_each(|(value, by)| *value -= by);
            // What a move leaves is about its square.
            if largest * largest <= NEGLIGIBLE * tolerance {
                return Some(true);
            }
        }
        None
    }

    /// Leaves in `values` how far to go along each constraint's gradient.
    fn find_multipliers(&mut self, state: &[f64], constraints: Constraints) -> Option<()> {
        let count = self.values.len();
        self.normal_matrix.fill(0.0);
        for (index, (column, nominal)) in
            self.slopes.chunks_exact_mut(count).zip(&self.nominals).enumerate()
        {
            let mut rows = self.values.iter_mut().zip(&mut *column);
            constraints(state, index, &mut |value, slope| {
                rows.next().into_iter().for_each(|row| (*row.0, *row.1) = (value, slope * nominal))
            });
            for (products, &slope) in
                self.normal_matrix.chunks_exact_mut(count).zip(&*column).filter(|it| *it.1 != 0.0)
            {
                products.iter_mut().zip(&*column).for_each(|(sum, other)| *sum += slope * other);
            }
        }
        // A constraint that repeats others then does no harm. One that no state moves must hold as it is.
        for (diagonal, &value) in self.normal_matrix.iter_mut().step_by(count + 1).zip(&self.values)
        {
            *diagonal =
                if *diagonal == 0.0 && value == 0.0 { 1.0 } else { *diagonal * (1.0 + 1e-12) };
        }
        linear::factor(count, &mut self.normal_matrix, &mut self.pivots);
        linear::solve(count, &self.normal_matrix, &self.pivots, &mut self.values, &mut self.room);
        self.values.iter().all(|it| it.is_finite()).then_some(())
    }
}
