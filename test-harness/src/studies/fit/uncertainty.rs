//! What the data say about each parameter, from the Jacobian at the best fit.

use nalgebra::DMatrix;

/// Directions that move the residuals less than this, for columns of length 1, are looked at.
const WEAK: f64 = 0.03;
/// A parameter with a smaller part in a blind direction has none.
const LEAST_PART: f64 = 0.02;

pub struct Uncertainty {
    /// `None` for a parameter in one of the groups.
    pub standard_errors: Vec<Option<f64>>,
    /// Parameters whose changes can make up for each other. One alone has no effect at all.
    pub inseparable: Vec<Vec<usize>>,
}

/// `jacobians` are from two lengths of step, so their difference shows what is only noise. `scatter`
/// is the standard deviation of a residual, and `scales` has the size of each parameter.
pub fn uncertainty(
    [jacobian, other]: [DMatrix<f64>; 2],
    scatter: f64,
    scales: &[f64],
) -> Uncertainty {
    let lengths: Vec<_> =
        jacobian.column_iter().map(|it| if it.norm() > 0.0 { it.norm() } else { 1.0 }).collect();
    let unit = |matrix: &DMatrix<f64>| {
        DMatrix::from_fn(matrix.nrows(), lengths.len(), |row, at| matrix[(row, at)] / lengths[at])
    };
    let (noise, parts) = (unit(&(&jacobian - other)), unit(&jacobian).qr().r().svd(false, true));
    let (count, directions) = (lengths.len(), parts.v_t.unwrap_or_default());
    // `blind` becomes the projection onto the directions that the data can't see.
    let (mut variances, mut blind) = (vec![0.0; count], DMatrix::zeros(count, count));
    for (direction, &strength) in
        directions.row_iter().map(|it| it.transpose()).zip(&parts.singular_values)
    {
        let spread = |at: usize| scatter * direction[at].abs() / (strength * lengths[at]);
        let is_vague = (0..count).filter(|&at| spread(at) > 0.5 * scales[at]).count() > 1;
        if strength <= 1e-7
            || strength < WEAK && (is_vague || strength < 3.0 * (&noise * &direction).norm())
        {
            blind += &direction * direction.transpose();
        } else {
            (0..count).for_each(|at| variances[at] += spread(at).powi(2));
        }
    }
    let is_linked = |a: usize, b: usize| blind[(a, b)].abs() > LEAST_PART * LEAST_PART;
    let mut inseparable = Vec::<Vec<usize>>::new();
    for at in (0..count).filter(|&at| is_linked(at, at)) {
        let linked =
            inseparable.extract_if(.., |group| group.iter().any(|&other| is_linked(at, other)));
        let mut group: Vec<_> = linked.flatten().chain([at]).collect();
        group.sort_unstable();
        inseparable.push(group);
    }
    let standard_errors =
        (0..count).map(|at| (!is_linked(at, at)).then(|| variances[at].sqrt())).collect();
    Uncertainty { standard_errors, inseparable }
}

/// How much each residual is like the one before, from -1 to 1. Independent noise gives about 0.
pub fn autocorrelation(residuals: &[f64]) -> f64 {
    residuals.windows(2).map(|it| it[0] * it[1]).sum::<f64>()
        / residuals.iter().map(|it| it * it).sum::<f64>()
}
