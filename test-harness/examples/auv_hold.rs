//! The AUV dives to 5 m and turns to a heading of 0.8 rad, under a linear-quadratic regulator that
//! is designed on the FMU's own linearization. Usage: `auv_hold [FMU [PLOT.svg]]`.

mod common;

use anyhow::{Context, ensure};
use nalgebra::{DMatrix, DVector};
use test_harness::{Fmu, Result, Series, Simulation, linearize};

const STEP: f64 = 0.1;
const PROPELLER_RPM: f64 = 2500.0;
const STATES: [&str; 5] = ["z", "theta", "q", "psi", "r"];
const TARGET: [f64; 5] = [5.0, 0.0, 0.0, 0.8, 0.0];
const STATE_WEIGHTS: [f64; 5] = [0.03, 1.0, 1.0, 1.0, 1.0];
const FINS: [&str; 2] = ["rudder_rad", "elevator_rad"];
const LARGEST_FIN_ANGLE: f64 = 0.5;

/// The gains for level cruise, with a weight of 1 on each fin.
fn design(fmu: &Fmu) -> Result<DMatrix<f64>> {
    let start_values = vec![("propeller_rpm".into(), PROPELLER_RPM.to_string())];
    let cruise = Simulation { start_values, stop_time: Some(30.0), ..Simulation::default() };
    let model = linearize(fmu, &cruise, Some(STEP))?;
    let (ad, bd) = model.ad.zip(model.bd).context("a discrete model was asked for")?;
    let place =
        |names: &[String], name| names.iter().position(|it| it == name).expect("a known name");
    let (states, fins) =
        (STATES.map(|it| place(&model.states, it)), FINS.map(|it| place(&model.inputs, it)));
    let a = DMatrix::from_fn(5, 5, |row, column| ad[states[row]][states[column]]);
    let b = DMatrix::from_fn(5, 2, |row, column| bd[states[row]][fins[column]]);

    // The Riccati recursion, run until it stands still.
    let weights = DMatrix::from_diagonal(&DVector::from_row_slice(&STATE_WEIGHTS));
    let (mut cost, mut gains) = (weights.clone(), DMatrix::zeros(2, 5));
    for _ in 0..2000 {
        let effort = DMatrix::identity(2, 2) + b.transpose() * &cost * &b;
        gains = effort.try_inverse().context("a singular design")? * b.transpose() * &cost * &a;
        cost = &weights + a.transpose() * &cost * (&a - &b * &gains);
    }
    Ok(gains)
}

fn main() -> Result<()> {
    let fmu = common::open("dist/auv.fmu")?;
    let gains = design(&fmu)?;
    let mut auv = fmu.instantiate()?;
    auv.set("propeller_rpm", &[PROPELLER_RPM])?;
    auv.initialize()?;
    let mut state = auv.select(&STATES)?;
    let mut series = Series::for_selection(&state, &fmu);

    for _ in 0..=600 {
        auv.read(&mut state)?;
        series.push(auv.time(), state.numbers());
        let error = DVector::from_row_slice(&TARGET) - DVector::from_iterator(5, state.numbers());
        for (fin, angle) in FINS.iter().zip(&(&gains * error)) {
            auv.set(fin, &[angle.clamp(-LARGEST_FIN_ANGLE, LARGEST_FIN_ANGLE)])?;
        }
        auv.step(STEP)?;
    }

    let (depth, heading) = (auv.get("z")?[0], auv.get("psi")?[0]);
    println!("after 60 s: depth {depth:.3} m, heading {heading:.3} rad");
    ensure!(
        (depth - TARGET[0]).abs() < 0.01 && (heading - TARGET[3]).abs() < 0.001,
        "it misses its target"
    );
    common::draw(&series)
}
