//! Linear models from an FMU's partial derivatives.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use model_description::{Causality, Initial, ModelDescription, Variability, Variable};
use nalgebra::DMatrix;
use serde::Serialize;

use super::simulate::Simulation;
use crate::importer::fmu::Fmu;
use crate::importer::instance::Instance;
use crate::importer::selection::Selection;

/// How many default steps a state gets to show that it moves outside its equations.
const PROBING_STEPS: u32 = 20;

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
    let description = fmu.description();
    let mut run = simulation
        .start_with_overtime(fmu, Some(f64::from(PROBING_STEPS + 1) * probing_step(fmu)))?;
    while simulation.stop_time.is_some() && run.advance()? {}
    let instance = &mut run.instance;

    let ((states, rates), inputs) = (states_and_rates(fmu)?, floats(description, Causality::Input));
    let mut y = match simulation.output_variables.as_slice() {
        [] => instance.select_variables(floats(description, Causality::Output)),
        patterns => instance.select(patterns)?,
    };
    let [mut x, mut u] = [&states, &inputs].map(|it| instance.select_variables(it.iter().copied()));
    [&mut x, &mut u, &mut y].into_iter().try_for_each(|selection| instance.read(selection))?;

    // An array is differentiated whole, so rows follow the selection's storage and are picked out.
    let outputs: Vec<_> = y.wholes.iter().map(|(variable, _)| *variable).collect();
    let mut speeds = instance.select_variables(rates.iter().copied());
    instance.read(&mut speeds)?;
    let knowns = [states, inputs].concat();
    let dynamics = instance.jacobian(&rates, &knowns)?;
    let picked: Vec<_> = y.places().into_iter().map(|(_, place)| place).collect();
    let mut sensing = instance.jacobian(&outputs, &knowns)?.select_rows(&picked);
    // Some FMUs give 0 for the derivative of a state by itself.
    let columns: HashMap<_, _> = x.element_names().into_iter().zip(0..).collect();
    for (row, output) in y.element_names().iter().enumerate() {
        if let Some(&column) = columns.get(output) {
            sensing[(row, column)] = 1.0;
        }
    }

    let (n, all) = dynamics.shape();
    let entries = || {
        dynamics
            .iter()
            .chain(&sensing)
            .copied()
            .chain([&x, &u, &y].into_iter().flat_map(Selection::numbers))
    };
    ensure!(
        entries().all(f64::is_finite),
        "the FMU gives NaN or an infinity at t = {}, so it has no linear model there",
        instance.time()
    );
    let flow = dt.map(|dt| flow(&dynamics, dt)).transpose()?;
    let point = |selection: &Selection| selection.numbers().collect();
    let model = LinearModel {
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
        left_out: discrete_variables(description),
    };
    let is_still =
        |(row, speed): (usize, f64)| speed == 0.0 && dynamics.row(row).iter().all(|&it| it == 0.0);
    let stepped = stepped_states(instance, &mut x, speeds, &is_still);
    Ok(LinearModel { left_out: [model.left_out, stepped].concat(), ..model })
}

/// The discrete variables that the FMU itself keeps from step to step.
fn discrete_variables(description: &ModelDescription) -> Vec<String> {
    let is_kept = |it: &&Variable| {
        matches!(it.causality, Causality::Output | Causality::Local)
            && it.variability() == Variability::Discrete
            && (it.variable_type.is_float() || it.initial() == Some(Initial::Exact))
    };
    description.model_variables.iter().filter(is_kept).map(|it| it.name.clone()).collect()
}

fn probing_step(fmu: &Fmu) -> f64 {
    fmu.description().default_experiment.and_then(|it| it.step_size).unwrap_or(0.01)
}

/// The states that move in the next few steps, although their equations hold them still.
fn stepped_states(
    instance: &mut Instance,
    states: &mut Selection,
    mut speeds: Selection,
    is_still: &dyn Fn((usize, f64)) -> bool,
) -> Vec<String> {
    let mut suspects: Vec<_> = speeds.numbers().enumerate().map(is_still).collect();
    let (before, step): (Vec<_>, _) = (states.numbers().collect(), probing_step(instance.fmu()));
    for _ in 0..PROBING_STEPS {
        // The model is whole by now, so an FMU that can't go on only ends the probing.
        if !suspects.contains(&true)
            || !matches!(instance.step(step), Ok(true))
            || instance.read(states).and_then(|()| instance.read(&mut speeds)).is_err()
        {
            break;
        }
        suspects.iter_mut().zip(speeds.numbers()).for_each(|(still, speed)| *still &= speed == 0.0);
    }
    let moved = states
        .numbers()
        .zip(before)
        .zip(suspects)
        .map(|((now, before), still)| still && now != before);
    states
        .element_names()
        .into_iter()
        .zip(moved)
        .filter_map(|(name, moved)| moved.then_some(name))
        .collect()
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
