//! The sparse Jacobian of the rates, from differences, and the linear systems of Newton's method.

use std::collections::HashMap;

use anyhow::Result;
use rsparse::data::{Nmrc, Sprs, Symb};

use super::equations::Equations;
use crate::importer::catalog::Catalog;

/// Where the FMU declares that the Jacobian may be other than 0.
pub struct Pattern {
    /// The rows of each column, or `None` for all.
    columns: Option<Vec<Vec<usize>>>,
    /// Columns that share no row, so that one difference serves them all.
    groups: Vec<Vec<usize>>,
}

impl Pattern {
    pub fn declared(catalog: &Catalog, count: usize) -> Self {
        let Some(columns) = declared_columns(catalog, count) else {
            return Self { columns: None, groups: (0..count).map(|column| vec![column]).collect() };
        };
        let (mut groups, mut groups_in_row) =
            (Vec::<Vec<_>>::new(), vec![Vec::<usize>::new(); count]);
        for (column, rows) in columns.iter().enumerate() {
            let mut is_taken = vec![false; groups.len() + 1];
            rows.iter()
                .flat_map(|&row| &groups_in_row[row])
                .for_each(|&group| is_taken[group] = true);
            let group = is_taken.iter().take_while(|&&it| it).count();
            groups.resize(groups.len().max(group + 1), Vec::new());
            groups[group].push(column);
            rows.iter().for_each(|&row| groups_in_row[row].push(group));
        }
        Self { columns: Some(columns), groups }
    }
}

/// `None` if a rate depends on every state, since no two columns can then share a difference.
fn declared_columns(catalog: &Catalog, count: usize) -> Option<Vec<Vec<usize>>> {
    let (fmu, mut places, mut end) = (catalog.fmu, Vec::new(), 0);
    let rates = &fmu.description().model_structure.continuous_state_derivatives;
    for rate in rates {
        let rate = fmu.variable_at(rate.value_reference)?;
        places.push((rate.derivative?, end..end + catalog.len_of(rate)));
        end += catalog.len_of(rate);
    }
    let (states, mut columns): (HashMap<_, _>, _) =
        (places.iter().cloned().collect(), vec![Vec::new(); count]);
    for (rate, (_, rows)) in rates.iter().zip(places) {
        let mut own: Vec<_> = rate
            .dependencies
            .as_ref()?
            .iter()
            .filter_map(|it| states.get(it).cloned())
            .flatten()
            .collect();
        own.sort_unstable();
        own.dedup();
        if own.len() == count {
            return None;
        }
        own.into_iter().for_each(|column| columns[column].extend(rows.clone()));
    }
    Some(columns)
}

pub struct Jacobian {
    /// With every entry of the diagonal.
    matrix: Sprs<f64>,
    ordering: Symb,
    /// No mode is faster than this, in 1/s.
    pub fastest: f64,
    /// The factors of `I - weight · J`, and that weight.
    factors: Option<(f64, Nmrc<f64>)>,
    room: Vec<f64>,
}

impl Jacobian {
    /// `rates` are those at `state`, and `nominals` has the usual size of each state.
    pub fn new(
        equations: &mut Equations,
        pattern: &Pattern,
        time: f64,
        [state, rates, nominals]: [&[f64]; 3],
    ) -> Result<Self> {
        let count = state.len();
        let nudge =
            |column: usize| f64::EPSILON.sqrt() * state[column].abs().max(1e-3 * nominals[column]);
        let (mut columns, mut sides) =
            (vec![Vec::new(); count], [vec![0.0; count], vec![0.0; count]]);
        let (every_row, mut moved): (Vec<_>, _) = ((0..count).collect(), state.to_vec());
        for group in &pattern.groups {
            for (sign, side) in [1.0, -1.0].into_iter().zip(&mut sides) {
                group
                    .iter()
                    .for_each(|&column| moved[column] = state[column] + sign * nudge(column));
                if !equations.rates_at(time, &moved, side)? {
                    side.fill(f64::NAN);
                }
            }
            for &column in group {
                moved[column] = state[column];
                for &row in pattern.columns.as_ref().map_or(&every_row, |it| &it[column]) {
                    let slope = gentler(sides[0][row] - rates[row], rates[row] - sides[1][row])
                        / nudge(column);
                    columns[column].extend((slope != 0.0).then_some((row, slope)));
                }
            }
        }
        Ok(Self::of_columns(columns))
    }

    fn of_columns(columns: Vec<Vec<(usize, f64)>>) -> Self {
        let count = columns.len();
        let (mut matrix, mut row_sums) = (Sprs::zeros(count, count, 0), vec![0.0; count]);
        for (column, mut entries) in columns.into_iter().enumerate() {
            if entries.iter().all(|it| it.0 != column) {
                entries.push((column, 0.0));
            }
            for (row, slope) in entries {
                matrix.i.push(row);
                matrix.x.push(slope);
                row_sums[row] += slope.abs();
            }
            matrix.p[column + 1] = matrix.i.len() as isize;
        }
        matrix.nzmax = matrix.i.len();
        // A small matrix gains nothing from an ordering.
        let ordering = rsparse::sqr(&matrix, if count > 16 { 0 } else { -1 }, false);
        let fastest = row_sums.into_iter().fold(0.0, f64::max);
        Self { matrix, ordering, fastest, factors: None, room: vec![0.0; count] }
    }

    /// Prepares to solve with `I - weight · J`, and says whether that is regular.
    pub fn factor(&mut self, weight: f64) -> bool {
        if self.factors.as_ref().is_none_or(|(old, _)| (old / weight - 1.0).abs() > 1e-3) {
            let mut matrix = self.matrix.clone();
            for column in 0..matrix.n {
                for at in matrix.p[column] as usize..matrix.p[column + 1] as usize {
                    matrix.x[at] = f64::from(matrix.i[at] == column) - weight * matrix.x[at];
                }
            }
            self.factors =
                rsparse::lu(&matrix, &mut self.ordering, 0.1).ok().map(|it| (weight, it));
        }
        self.factors.is_some()
    }

    pub fn solve(&mut self, vector: &mut [f64]) {
        let Some((_, Nmrc { l, u, pinv, .. })) = &self.factors else { return };
        permute(pinv, vector, &mut self.room);
        rsparse::lsolve(l, &mut self.room);
        rsparse::usolve(u, &mut self.room);
        permute(&self.ordering.q, &self.room, vector);
    }
}

fn permute(places: &Option<Vec<isize>>, from: &[f64], to: &mut [f64]) {
    for (index, &value) in from.iter().enumerate() {
        to[places.as_ref().map_or(index, |it| it[index] as usize)] = value;
    }
}

/// The smaller of the changes to either side, of which one may be NaN. A difference across a switch
/// is huge, and Newton's method would take the tiny corrections that follow from it for convergence.
fn gentler(ahead: f64, behind: f64) -> f64 {
    let change = if ahead.is_nan() || behind.abs() < ahead.abs() { behind } else { ahead };
    if change.is_finite() { change } else { 0.0 }
}
