//! Linear models from an FMU's partial derivatives, or else from differences.

mod hidden;
mod left_out;
mod model;
mod neighbourhood;
mod point;
mod slopes;
mod steadiness;

use std::collections::HashMap;

use anyhow::{Result, ensure};
use nalgebra::DMatrix;

use self::left_out::{PROBING_STEPS, discrete_variables, probing_step, stepped_states};
pub use self::model::{LinearModel, Linearization};
use self::neighbourhood::Neighbourhood;
use self::point::Point;
use super::simulate::Simulation;
use crate::importer::fmu::Fmu;
use crate::importer::instance::Instance;

/// Linearizes at the start, or at the simulation's stop time if it has one. With `dt`, also
/// discretizes for inputs that are held over that time.
pub fn linearize(fmu: &Fmu, simulation: &Simulation, dt: Option<f64>) -> Result<LinearModel> {
    Ok(Linearization::of(fmu, simulation, dt)?.model)
}

impl Linearization {
    /// The arguments are those of [`linearize`].
    pub fn of(fmu: &Fmu, simulation: &Simulation, dt: Option<f64>) -> Result<Self> {
        hidden::refuse_hidden_states(fmu, simulation)?;
        let overtime = f64::from(PROBING_STEPS + 1) * probing_step(fmu);
        let mut run = simulation.start_with_overtime(fmu, Some(overtime))?;
        while simulation.stop_time.is_some() && run.advance()? {}
        let (mut instance, interface) = (run.instance, fmu.interface()?);
        let (point, time) =
            (Point::read(&mut instance, &simulation.output_variables)?, instance.time());
        let values =
            [&point.x, &point.u, &point.y, &point.rates].map(|it| it.numbers().collect::<Vec<_>>());
        let no_model = || {
            format!(
                "the FMU gives NaN or an infinity at t = {time}, so it has no linear model there"
            )
        };
        ensure!(values.iter().flatten().all(|it| it.is_finite()), no_model());

        let has_derivatives =
            interface.provides_directional_derivatives || interface.provides_adjoint_derivatives;
        let provided =
            has_derivatives.then(|| from_derivatives(&mut instance, &point)).transpose()?;
        ensure!(provided.iter().flatten().all(|it| it.is_finite()), no_model());
        // Co-Simulation's instance is of no further use, while that of Model Exchange is still needed here.
        let mut is_stepped =
            if fmu.is_exchanged() { Vec::new() } else { stepped_states(&mut instance, &point) };
        let (jacobian, mut remarks) =
            match (Neighbourhood::of(&point, instance, time, simulation), provided) {
                (Err(_), Some(untested)) => (untested, Vec::new()),
                (near, provided) => {
                    let mut near = near?;
                    let found = tested_jacobian(&mut near, provided, fmu)?;
                    near.leave()?.iter_mut().for_each(|it| is_stepped = stepped_states(it, &point));
                    found
                }
            };
        if hidden::declares_no_states(fmu) {
            remarks.push(
                "it declares no states and has shown none, so it is taken to be static".into(),
            );
        }
        let [x0, u0, y0, xdot0] = values;
        let (n, all) = (x0.len(), jacobian.ncols());
        let (dynamics, sensing) =
            (jacobian.rows(0, n).into_owned(), jacobian.rows(n, y0.len()).into_owned());
        let flow = dt.map(|dt| flow(&dynamics, dt)).transpose()?;
        let unsteady = steadiness::unsteady_states(&dynamics, &point);

        let mut left_out = discrete_variables(fmu.description());
        let is_left_out = |&(row, _): &(usize, String)| {
            is_stepped[row] && dynamics.row(row).iter().all(|&it| it == 0.0)
        };
        left_out.extend(
            point.x.element_names().into_iter().enumerate().filter(is_left_out).map(|it| it.1),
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
        Ok(Self {
            model,
            xdot0,
            unsteady,
            method: (!remarks.is_empty()).then(|| remarks.join("; ")),
        })
    }
}

/// The FMU's own derivatives if one difference bears them out, or else differences; and remarks on that.
fn tested_jacobian(
    near: &mut Neighbourhood,
    provided: Option<DMatrix<f64>>,
    fmu: &Fmu,
) -> Result<(DMatrix<f64>, Vec<String>)> {
    let mut reason = "this FMU provides no derivatives".to_owned();
    if let Some(provided) = provided {
        let Some(row) = slopes::contradicted_row(near, &provided)? else {
            return Ok((provided, Vec::new()));
        };
        let name = &[&near.point.rates, &near.point.y].map(|it| it.element_names()).concat()[row];
        reason = format!("this FMU's derivatives of {name} disagree with how that changes");
        // Then the fault may as well be in moving the states.
        if !near.stand_ins.is_empty() {
            return Ok((
                provided,
                vec![format!(
                    "{reason} with the start values; Model Exchange could tell which is right"
                )],
            ));
        }
    }
    let (jacobian, unsettled) = slopes::jacobian(near, fmu.assembly.is_some())?;
    let mut remarks = vec![format!("{reason}, so the matrices are from differences")];
    if !near.stand_ins.is_empty() {
        remarks.push(format!(
            "the states were moved by {}, which are taken to do nothing else",
            near.stand_ins.join(", ")
        ));
    }
    remarks.extend(unsettled.map(|entry| {
        format!("{entry} grows as the step shrinks, as at a jump, and means nothing")
    }));
    Ok((jacobian, remarks))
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
