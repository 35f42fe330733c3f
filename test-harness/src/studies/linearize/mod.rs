//! Linear models from an FMU's partial derivatives, or else from differences.

mod left_out;
mod perturbation;
mod structure;

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use model_description::{Causality, ModelDescription, Variability, Variable};
use nalgebra::DMatrix;
use serde::Serialize;

use self::left_out::{PROBING_STEPS, discrete_variables, probing_step, stepped_states};
use self::perturbation::Point;
use super::simulate::Simulation;
use crate::importer::fmu::Fmu;
use crate::importer::instance::Instance;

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
    /// How the matrices were found, if not from the FMU's own derivatives.
    #[serde(skip)]
    pub method: Option<String>,
}

/// The declared states and their derivatives.
pub(crate) fn states_and_rates(fmu: &Fmu) -> Result<(Vec<&Variable>, Vec<&Variable>)> {
    let pair = |reference| {
        let rate = fmu.variable_at(reference)?;
        Some((fmu.variable_at(rate.derivative?)?, rate))
    };
    let listed = fmu.description().model_structure.continuous_state_derivatives.iter();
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
    Ok(Linearization::of(fmu, simulation, dt)?.model)
}

impl Linearization {
    /// The arguments are those of [`linearize`].
    pub fn of(fmu: &Fmu, simulation: &Simulation, dt: Option<f64>) -> Result<Self> {
        let mut run = simulation
            .start_with_overtime(fmu, Some(f64::from(PROBING_STEPS + 1) * probing_step(fmu)))?;
        while simulation.stop_time.is_some() && run.advance()? {}
        let mut point = Point::read(&mut run.instance, &simulation.output_variables)?;
        let (time, interface) = (run.instance.time(), fmu.interface()?);
        let values =
            [&point.x, &point.u, &point.y, &point.rates].map(|it| it.numbers().collect::<Vec<_>>());
        let no_model = || {
            format!(
                "the FMU gives NaN or an infinity at t = {time}, so it has no linear model there"
            )
        };
        ensure!(values.iter().flatten().all(|it| it.is_finite()), no_model());

        let (jacobian, method, mut instance) = if interface.provides_directional_derivatives
            || interface.provides_adjoint_derivatives
        {
            (from_derivatives(&mut run.instance, &point)?, None, Some(run.instance))
        } else {
            let (jacobian, method, instance) = point.differences(run.instance, simulation)?;
            (jacobian, Some(method), instance)
        };
        ensure!(jacobian.iter().all(|it| it.is_finite()), no_model());
        let [x0, u0, y0, xdot0] = values;
        let (n, all) = (x0.len(), jacobian.ncols());
        let (dynamics, sensing) =
            (jacobian.rows(0, n).into_owned(), jacobian.rows(n, y0.len()).into_owned());
        let flow = dt.map(|dt| flow(&dynamics, dt)).transpose()?;
        let unsteady = structure::unsteady_states(&dynamics, &point);

        let mut left_out = discrete_variables(fmu.description());
        let is_still = |(row, speed): (usize, f64)| {
            speed == 0.0 && dynamics.row(row).iter().all(|&it| it == 0.0)
        };
        left_out.extend(
            instance
                .iter_mut()
                .flat_map(|it| stepped_states(it, &mut point.x, point.rates.clone(), &is_still)),
        );
        let model = LinearModel {
            time,
            states: point.x.element_names(),
            inputs: point.u.element_names(),
            outputs: point.y.element_names(),
            x0,
            u0,
            y0,
            a: rows(&dynamics, 0..n),
            b: rows(&dynamics, n..all),
            c: rows(&sensing, 0..n),
            d: rows(&sensing, n..all),
            dt,
            ad: flow.as_ref().map(|flow| rows(flow, 0..n)),
            bd: flow.as_ref().map(|flow| rows(flow, n..all)),
            left_out,
        };
        Ok(Self { model, xdot0, unsteady, method })
    }
}

/// [[A, B], [C, D]].
fn from_derivatives(instance: &mut Instance, point: &Point) -> Result<DMatrix<f64>> {
    let [states, inputs, rates] = [&point.x, &point.u, &point.rates]
        .map(|it| it.signals().iter().map(|it| it.variable).collect::<Vec<_>>());
    // An array is differentiated whole, so rows follow the selection's storage and are picked out.
    let outputs: Vec<_> = point.y.wholes.iter().map(|(variable, _)| *variable).collect();
    let picked: Vec<_> = point.y.places().into_iter().map(|(_, place)| place).collect();
    let knowns = [states, inputs].concat();
    let dynamics = instance.jacobian(&rates, &knowns)?;
    let mut sensing = instance.jacobian(&outputs, &knowns)?.select_rows(&picked);
    // Some FMUs give 0 for the derivative of a state by itself.
    let columns: HashMap<_, _> = point.x.element_names().into_iter().zip(0..).collect();
    for (row, output) in point.y.element_names().iter().enumerate() {
        if let Some(&column) = columns.get(output) {
            sensing[(row, column)] = 1.0;
        }
    }
    let n = dynamics.nrows();
    let mut whole = dynamics.resize_vertically(n + sensing.nrows(), 0.0);
    whole.rows_mut(n, sensing.nrows()).copy_from(&sensing);
    Ok(whole)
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
