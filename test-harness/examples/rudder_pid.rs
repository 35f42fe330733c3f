//! A PID controller puts the rudder to 15°. Usage: `rudder_pid [FMU [PLOT.svg]]`.

mod common;

use anyhow::ensure;
use test_harness::{Result, Series, StepResponse};

const TARGET_DEG: f64 = 15.0;
const STEP: f64 = 0.02;
const PROPORTIONAL: f64 = 60.0;
const INTEGRAL: f64 = 2.0;
const DERIVATIVE: f64 = 6.0;

fn main() -> Result<()> {
    let fmu = common::open("dist/rudder.fmu")?;
    let mut rudder = fmu.instantiate()?;
    rudder.initialize()?;
    let mut recorded = rudder.select(&["angle_deg", "angular_vel_dps", "effective_pwm_pct"])?;
    let (mut series, mut integral) = (Series::for_selection(&recorded, &fmu), 0.0);

    for _ in 0..=400 {
        rudder.read(&mut recorded)?;
        series.push(rudder.time(), recorded.numbers());
        let error = TARGET_DEG - rudder.get("angle_deg")?[0];
        let rate = rudder.get("angular_vel_dps")?[0];
        let command = PROPORTIONAL * error + INTEGRAL * integral - DERIVATIVE * rate;
        // The integral waits while the pump is saturated, or it would wind up.
        if command.abs() < 100.0 {
            integral += error * STEP;
        }
        rudder.set("pwm_pct", &[command])?;
        rudder.step(STEP)?;
    }

    let angles = series.values("angle_deg")?;
    let response =
        StepResponse::of(&series.times, angles, Some(TARGET_DEG), StepResponse::DEFAULT_BAND)?;
    println!("angle_deg: {response}");
    ensure!(response.settling_time.is_some_and(|time| time < 4.0), "it settles too late");
    ensure!(response.overshoot < 0.5, "it overshoots");
    common::draw(&series)
}
