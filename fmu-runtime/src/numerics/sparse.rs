//! A sparse Jacobian and its LU factors, whose cost follows the number of non-zeros.
//!
//! The order of elimination is fixed by the pattern, so that a step allocates nothing and has the
//! same bits everywhere. A pivot that comes out too small fails the step. A shorter one then has a
//! larger diagonal.

use super::differences;
use super::evaluator::Evaluator;
use super::linear::drop_infinite_slopes;
use super::ordering::{elimination_order, group_of_each};
use super::step_vectors::Vectors;
use super::system::Pattern;
use super::zero_crossings::PROBE;

const SMALLEST_PIVOT_OVER_SHIFT: f64 = 1e-6;

/// Where one state's row lies in the lists of entries.
#[derive(Clone, Copy, Debug)]
struct Row {
    state: usize,
    start: usize,
    diagonal: usize,
    end: usize,
}

/// States whose slopes come from one evaluation.
#[derive(Clone, Debug, Default)]
struct Group {
    states: Vec<usize>,
    /// Each rate that depends on one of them, and its entry.
    entries: Vec<(usize, usize)>,
}

#[derive(Debug, Default)]
pub struct Sparse {
    pattern: Vec<Vec<usize>>,
    pub pattern_lasts: bool,
    groups: Vec<Group>,
    /// In the order of elimination, as are the entries within a row.
    rows: Vec<Row>,
    /// The position of each state in that order.
    ranks: Vec<usize>,
    /// For each entry: its column, its slope, and its value in the factors.
    columns: Vec<usize>,
    slopes: Vec<f64>,
    factors: Vec<f64>,
    pub by_time: Vec<f64>,
    /// The multiplications of one factoring.
    operations: usize,
    /// One number for each state and one for time. They are 0 between uses.
    work: Vec<f64>,
}

impl Sparse {
    fn for_pattern(pattern: Vec<Vec<usize>>) -> Self {
        let (n, order) = (pattern.len(), elimination_order(&pattern));
        let mut sparse = Self {
            ranks: vec![0; n],
            by_time: vec![0.0; n],
            work: vec![0.0; n + 1],
            ..Self::default()
        };
        let Self { rows, ranks, columns, operations, groups, .. } = &mut sparse;
        order.iter().enumerate().for_each(|(rank, &(state, _))| ranks[state] = rank);
        let mut earlier = vec![Vec::new(); n];
        for (state, mut later) in order {
            later.sort_unstable_by_key(|&other| ranks[other]);
            later.iter().for_each(|&other| earlier[other].push(state));
            *operations += later.len() * later.len();
            let (start, diagonal) = (columns.len(), columns.len() + earlier[state].len());
            columns.extend(earlier[state].iter().chain([&state]).chain(&later));
            rows.push(Row { state, start, diagonal, end: columns.len() });
        }

        let group_of = group_of_each(&pattern);
        groups.resize(group_of.iter().max().map_or(0, |last| last + 1), Group::default());
        for &Row { state, start, end, .. } in &*rows {
            groups[group_of[state]].states.push(state);
            for (entry, column) in (start..).zip(&columns[start..end]) {
                if pattern[state].binary_search(column).is_ok() {
                    groups[group_of[*column]].entries.push((state, entry));
                }
            }
        }
        Self {
            slopes: vec![0.0; columns.len()],
            factors: vec![0.0; columns.len()],
            pattern,
            ..sparse
        }
    }

    pub fn set_pattern(&mut self, Pattern { rows, lasts, .. }: Pattern) {
        if rows != self.pattern {
            *self = Self::for_pattern(rows);
        }
        self.pattern_lasts = lasts;
    }

    /// Takes the system's exact slopes. Returns false if it has none.
    pub fn differentiate(&mut self, evaluator: &mut Evaluator, state: &[f64]) -> bool {
        let (direction, found, mut is_exact) = (&mut self.work, &mut self.by_time, true);
        let Evaluator { system, crossings, time, evaluations, .. } = evaluator;
        let mut along = |indices: &[usize], found: &mut [f64]| {
            indices.iter().for_each(|&index| direction[index] = 1.0);
            is_exact &=
                system.slopes(*time, state, direction, found, &mut crossings.samples[PROBE]);
            indices.iter().for_each(|&index| direction[index] = 0.0);
            *evaluations += 1;
            drop_infinite_slopes(found);
        };
        for Group { states, entries } in &self.groups {
            along(states, found);
            entries.iter().for_each(|&(rate, entry)| self.slopes[entry] = found[rate]);
        }
        along(&[state.len()], found);
        is_exact
    }

    pub fn take_differences(&mut self, evaluator: &mut Evaluator, vectors: &mut Vectors) {
        for Group { states, entries } in &self.groups {
            differences::by_states(evaluator, vectors, states, &mut self.by_time);
            for &(rate, entry) in entries {
                let state = self.columns[entry];
                self.slopes[entry] =
                    self.by_time[rate] / (vectors.trial[state] - vectors.state[state]);
            }
        }
        differences::by_time(evaluator, vectors, &mut self.by_time);
        drop_infinite_slopes(&mut self.slopes);
        drop_infinite_slopes(&mut self.by_time);
    }

    /// About how many evaluations would take as long as the slopes, a factoring and its solves.
    pub fn effort(&self) -> f64 {
        (self.groups.len() + (self.operations + 8 * self.columns.len()) / self.rows.len()) as f64
    }

    /// Factors `shift · I − J`, with the inverse of each pivot on the diagonal.
    pub fn factor(&mut self, shift: f64) {
        let Self { rows, ranks, columns, slopes, factors, work, .. } = self;
        for &Row { state, start, diagonal, end } in &*rows {
            (start..end).for_each(|entry| work[columns[entry]] = -slopes[entry]);
            work[state] += shift;
            for &earlier in &columns[start..diagonal] {
                let pivot_row = rows[ranks[earlier]];
                let lead = work[earlier] * factors[pivot_row.diagonal];
                work[earlier] = lead;
                for entry in pivot_row.diagonal + 1..pivot_row.end {
                    work[columns[entry]] -= lead * factors[entry];
                }
            }
            let is_sound = work[state].abs() >= SMALLEST_PIVOT_OVER_SHIFT * shift;
            work[state] = if is_sound { 1.0 / work[state] } else { f64::NAN };
            (start..end)
                .for_each(|entry| factors[entry] = std::mem::take(&mut work[columns[entry]]));
        }
    }

    pub fn solve(&self, values: &mut [f64]) {
        for &Row { state, start, diagonal, .. } in &self.rows {
            let known = self.product(&self.factors, start..diagonal, values);
            values[state] = flushed(values[state] - known);
        }
        for &Row { state, diagonal, end, .. } in self.rows.iter().rev() {
            let known = self.product(&self.factors, diagonal + 1..end, values);
            values[state] = flushed((values[state] - known) * self.factors[diagonal]);
        }
    }

    pub fn multiply(&self, vector: &[f64], product: &mut [f64]) {
        for &Row { state, start, end, .. } in &self.rows {
            product[state] = self.product(&self.slopes, start..end, vector);
        }
    }

    pub fn diagonal(&self, state: usize) -> f64 {
        self.slopes[self.rows[self.ranks[state]].diagonal]
    }

    #[inline]
    fn product(&self, numbers: &[f64], entries: std::ops::Range<usize>, vector: &[f64]) -> f64 {
        let terms = numbers[entries.clone()].iter().zip(&self.columns[entries]);
        terms.map(|(number, &column)| number * vector[column]).sum()
    }
}

/// A solution fades along a chain of states, and would end up in subnormal numbers, which are slow.
#[inline]
fn flushed(value: f64) -> f64 {
    if value.abs() < 1e-120 { 0.0 } else { value }
}
