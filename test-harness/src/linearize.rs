//! Linear models from an FMU's partial derivatives.

use anyhow::{Context, Result, ensure};
use model_description::{Causality, ModelDescription, Variability, Variable};
use nalgebra::DMatrix;
use serde::Serialize;

use crate::{Fmu, Selection, Simulation};

/// `x' = A x + B u` and `y = C x + D u`, for small changes around an operating point. Matrices
/// are lists of rows, so its JSON goes into `numpy.array` as it is.
#[derive(Clone, Debug, Serialize)]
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
}

/// The declared states and their derivatives.
pub(crate) fn states_and_rates(
    description: &ModelDescription,
) -> Result<(Vec<&Variable>, Vec<&Variable>)> {
    let pair = |reference| {
        let rate = description.variable_at(reference)?;
        Some((description.variable_at(rate.derivative?)?, rate))
    };
    let listed = description.model_structure.continuous_state_derivatives.iter();
    let pairs = listed.map(|unknown| pair(unknown.value_reference)).collect::<Option<_>>();
    pairs.context("a ContinuousStateDerivative names no derivative of a state")
}

/// The floating-point variables of a causality that can change.
pub(crate) fn floats(description: &ModelDescription, causality: Causality) -> Vec<&Variable> {
    let variables = description.model_variables.iter().filter(|it| it.causality == causality);
    variables
        .filter(|it| it.variable_type.is_float() && it.variability() != Variability::Constant)
        .collect()
}

/// Linearizes at the start, or at the simulation's stop time if it has one. With `dt`, also
/// discretizes for inputs that are held over that time.
pub fn linearize(fmu: &Fmu, simulation: &Simulation, dt: Option<f64>) -> Result<LinearModel> {
    let description = fmu.description();
    let mut run = simulation.start(fmu)?;
    while simulation.stop_time.is_some() && run.advance()? {}
    let instance = &mut run.instance;

    let ((states, rates), inputs) =
        (states_and_rates(description)?, floats(description, Causality::Input));
    let mut y = match simulation.output_variables.as_slice() {
        [] => instance.select_variables(floats(description, Causality::Output)),
        patterns => instance.select(patterns)?,
    };
    let [mut x, mut u] = [&states, &inputs].map(|it| instance.select_variables(it.iter().copied()));
    [&mut x, &mut u, &mut y].into_iter().try_for_each(|selection| instance.read(selection))?;

    // An array is differentiated whole, so rows follow the selection's storage and are picked out.
    let stored = y.batches.iter().flat_map(|batch| &batch.references);
    let outputs: Vec<_> =
        stored.filter_map(|&reference| description.variable_at(reference)).collect();
    let knowns = [states, inputs].concat();
    let dynamics = instance.jacobian(&rates, &knowns)?;
    let picked: Vec<_> = y.places().into_iter().map(|(_, place)| place).collect();
    let mut sensing = instance.jacobian(&outputs, &knowns)?.select_rows(&picked);
    // Some FMUs give 0 for the derivative of a state by itself.
    let state_names = x.element_names();
    for (row, output) in y.element_names().iter().enumerate() {
        if let Some(column) = state_names.iter().position(|state| state == output) {
            sensing[(row, column)] = 1.0;
        }
    }

    let (n, all) = dynamics.shape();
    let flow = dt.map(|dt| flow(&dynamics, dt)).transpose()?;
    let point = |selection: &Selection| selection.numbers().collect();
    Ok(LinearModel {
        time: instance.time(),
        states: x.element_names(),
        inputs: u.element_names(),
        outputs: y.element_names(),
        x0: point(&x),
        u0: point(&u),
        y0: point(&y),
        a: rows(&dynamics, 0..n),
        b: rows(&dynamics, n..all),
        c: rows(&sensing, 0..n),
        d: rows(&sensing, n..all),
        dt,
        ad: flow.as_ref().map(|flow| rows(flow, 0..n)),
        bd: flow.as_ref().map(|flow| rows(flow, n..all)),
    })
}

/// The top rows of exp([[A, B], [0, 0]] · dt), given [A, B].
fn flow(dynamics: &DMatrix<f64>, dt: f64) -> Result<DMatrix<f64>> {
    ensure!(dt > 0.0, "dt is {dt}, but must be above 0");
    let (states, all) = dynamics.shape();
    let joined = dynamics.clone().resize_vertically(all, 0.0) * dt;
    let overflow = || format!("the discrete model overflows with dt = {dt}");
    ensure!(joined.iter().all(|value| value.abs() < 1e15), overflow());
    let flow = if states == 0 { joined } else { joined.exp() }.resize_vertically(states, 0.0);
    ensure!(flow.iter().all(|value| value.is_finite()), overflow());
    Ok(flow)
}

fn rows(matrix: &DMatrix<f64>, columns: std::ops::Range<usize>) -> Vec<Vec<f64>> {
    // Adding 0 turns -0 into 0.
    let row = |row| columns.clone().map(|column| matrix[(row, column)] + 0.0).collect();
    (0..matrix.nrows()).map(row).collect()
}
