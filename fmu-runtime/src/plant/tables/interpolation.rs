//! Values between a table's points, with their slopes. Outside the points, the edge value holds.

use crate::plant::real::Dual;

#[derive(Clone, Copy)]
pub enum Method {
    Linear,
    /// Cubic pieces with a continuous slope. In one dimension they never overshoot the points:
    /// F. Fritsch and J. Butland, "A method for constructing local monotone piecewise cubic
    /// interpolants" (1984).
    Smooth,
}

/// A table's numbers. The values go by rows, and one of one dimension has no `y`.
#[derive(Clone, Copy)]
pub struct Points<'a> {
    pub x: &'a [f64],
    pub y: &'a [f64],
    pub values: &'a [f64],
}

impl Points<'_> {
    pub fn along_x(self, method: Method, x: Dual) -> Dual {
        let (cell, share) = locate(self.x, x);
        let value = |index: usize| self.values[index];
        let slope = |index: usize| node_slope(self.x, &value, index).into();
        blend(method, self.x, cell, share, &|index| value(index).into(), &slope)
    }

    pub fn on_grid(self, method: Method, x: Dual, y: Dual) -> Dual {
        let ((row, x_share), (column, y_share)) = (locate(self.x, x), locate(self.y, y));
        let value = |row: usize, column: usize| self.values[row * self.y.len() + column];
        let by_x = |row, column| node_slope(self.x, &|other| value(other, column), row);
        let along_row = |of_node: &dyn Fn(usize) -> f64| {
            let slope = |index| node_slope(self.y, of_node, index).into();
            blend(method, self.y, column, y_share, &|index| of_node(index).into(), &slope)
        };
        let values = |row| along_row(&|column| value(row, column));
        blend(method, self.x, row, x_share, &values, &|row| along_row(&|column| by_x(row, column)))
    }
}

/// The index of the point before `x` plus the share of the way to the next. It passes a whole number
/// at each point. Outside the points it keeps rising, but stays within one more interval.
pub fn position(axis: &[f64], x: f64) -> f64 {
    let cell = cell_of(axis, x);
    let share = ((x - axis[cell]) / (axis[cell + 1] - axis[cell])).clamp(-1e6, 1e6);
    let outside = share - share.clamp(0.0, 1.0);
    cell as f64 + (share - outside) + outside / (1.0 + outside.abs())
}

fn cell_of(axis: &[f64], x: f64) -> usize {
    axis.partition_point(|&point| point <= x).clamp(1, axis.len() - 1) - 1
}

fn locate(axis: &[f64], x: Dual) -> (usize, Dual) {
    let cell = cell_of(axis, x.re);
    let share = (x - axis[cell]) / (axis[cell + 1] - axis[cell]);
    let inside = share.re.clamp(0.0, 1.0);
    (cell, if inside == share.re { share } else { inside.into() })
}

fn blend(
    method: Method,
    axis: &[f64],
    cell: usize,
    share: Dual,
    value: &dyn Fn(usize) -> Dual,
    slope: &dyn Fn(usize) -> Dual,
) -> Dual {
    let (left, right, rest) = (value(cell), value(cell + 1), -share + 1.0);
    let straight = left * rest + right * share;
    let Method::Smooth = method else { return straight };
    let excess = |index| slope(index) * (axis[cell + 1] - axis[cell]) - (right - left);
    straight + share * rest * (excess(cell) * rest - excess(cell + 1) * share)
}

fn node_slope(axis: &[f64], value: &dyn Fn(usize) -> f64, index: usize) -> f64 {
    let width = |cell: usize| axis[cell + 1] - axis[cell];
    let secant = |cell: usize| (value(cell + 1) - value(cell)) / width(cell);
    let last = axis.len() - 1;
    if last == 1 {
        return secant(0);
    }
    if index == 0 || index == last {
        let (near, far) = if index == 0 { (0, 1) } else { (last - 1, last - 2) };
        let bend = (secant(near) - secant(far)) * width(near) / (width(near) + width(far));
        let steepest = 3.0 * secant(near);
        return (secant(near) + bend).max(steepest.min(0.0)).min(steepest.max(0.0));
    }
    let (before, after) = (secant(index - 1), secant(index));
    if before * after <= 0.0 {
        return 0.0;
    }
    let weights = [width(index - 1) + 2.0 * width(index), 2.0 * width(index - 1) + width(index)];
    (weights[0] + weights[1]) / (weights[0] / before + weights[1] / after)
}
