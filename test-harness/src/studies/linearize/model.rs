//! A linear model, and the part of it that matters.

use serde::Serialize;

/// A warning names no more states than this.
const MOST_NAMED: usize = 8;

/// `x' = A x + B u` and `y = C x + D u`, for small changes around an operating point. Matrices
/// are lists of rows, so its JSON goes into `numpy.array` as it is.
#[derive(Clone, Debug, Default, Serialize)]
#[allow(missing_docs, reason = "the equations above name the matrices")]
pub struct LinearModel {
    /// When the operating point was reached.
    pub time: f64,
    pub states: Vec<String>,
    pub inputs: Vec<String>,
    pub outputs: Vec<String>,
    /// The state at the operating point.
    pub x0: Vec<f64>,
    /// The input at the operating point.
    pub u0: Vec<f64>,
    /// The output at the operating point.
    pub y0: Vec<f64>,
    #[serde(rename = "A")]
    pub a: Vec<Vec<f64>>,
    #[serde(rename = "B")]
    pub b: Vec<Vec<f64>>,
    #[serde(rename = "C")]
    pub c: Vec<Vec<f64>>,
    #[serde(rename = "D")]
    pub d: Vec<Vec<f64>>,
    /// The sample time of `x[k+1] = Ad x[k] + Bd u[k]`, if one was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dt: Option<f64>,
    #[serde(rename = "Ad", skip_serializing_if = "Option::is_none")]
    pub ad: Option<Vec<Vec<f64>>>,
    #[serde(rename = "Bd", skip_serializing_if = "Option::is_none")]
    pub bd: Option<Vec<Vec<f64>>>,
    /// Variables that change at events or in the FMU's own scheme, which the matrices hold fixed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub left_out: Vec<String>,
}

/// A linear model, and how far to trust it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Linearization {
    /// The matrices and the operating point.
    #[serde(flatten)]
    pub model: LinearModel,
    /// The derivative of each state at the operating point.
    pub xdot0: Vec<f64>,
    /// The states that are far from steady there. Those that only sum others up, as a position
    /// does, don't count.
    pub unsteady: Vec<String>,
    /// How the matrices were found, if not from the FMU's own derivatives, and what is in doubt.
    #[serde(skip)]
    pub method: Option<String>,
}

impl Linearization {
    /// A sentence for each reason to doubt it.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::from_iter(self.method.clone());
        if !self.model.left_out.is_empty() {
            let names = self.model.left_out.join(", ");
            warnings.push(format!(
                "the linear model leaves out what events or the FMU's own step do to {names}"
            ));
        }
        let rates =
            self.model.states.iter().zip(&self.xdot0).filter(|it| self.unsteady.contains(it.0));
        let rates: Vec<_> = rates
            .take(MOST_NAMED)
            .map(|(name, rate)| format!("der({name}) is {rate:.3e}"))
            .collect();
        if !rates.is_empty() {
            warnings.push(format!(
                "the operating point is far from steady: {}; --steady, or --free and --target, trim it first",
                rates.join(", ")
            ));
        }
        warnings
    }

    /// Leaves out the states that no input moves, and those that move no output. The response of the
    /// outputs to the inputs stays the same.
    pub fn minimal(mut self) -> Self {
        let (model, n) = (&mut self.model, self.xdot0.len());
        let is_moved = reached(
            n,
            |state| model.inputs.is_empty() || model.b[state].iter().any(|&it| it != 0.0),
            |from, to| model.a[to][from] != 0.0,
        );
        let is_seen = reached(
            n,
            |state| model.c.iter().any(|row| row[state] != 0.0),
            |from, to| model.a[from][to] != 0.0,
        );
        let kept: Vec<_> = (0..n).filter(|&state| is_moved[state] && is_seen[state]).collect();
        keep(&mut model.states, &kept);
        [&mut model.x0, &mut self.xdot0].into_iter().for_each(|values| keep(values, &kept));
        [&mut model.a, &mut model.b]
            .into_iter()
            .chain(&mut model.ad)
            .chain(&mut model.bd)
            .for_each(|rows| keep(rows, &kept));
        [&mut model.a, &mut model.c]
            .into_iter()
            .chain(&mut model.ad)
            .flatten()
            .for_each(|row| keep(row, &kept));
        self
    }
}

fn keep<T: Clone>(items: &mut Vec<T>, kept: &[usize]) {
    *items = kept.iter().map(|&at| items[at].clone()).collect();
}

/// The states to which a chain of links leads from a first one.
fn reached(
    count: usize,
    is_first: impl Fn(usize) -> bool,
    links: impl Fn(usize, usize) -> bool,
) -> Vec<bool> {
    let mut is_reached: Vec<_> = (0..count).map(is_first).collect();
    let mut waiting: Vec<_> = (0..count).filter(|&it| is_reached[it]).collect();
    while let Some(from) = waiting.pop() {
        let next = (0..count)
            .filter(|&to| links(from, to) && !std::mem::replace(&mut is_reached[to], true));
        waiting.extend(next);
    }
    is_reached
}
