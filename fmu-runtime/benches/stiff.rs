//! Times one stiff problem for bench/stiff.py, and prints the nanoseconds and the final state.
//!
//!     stiff PROBLEM TOLERANCE STOP_TIME

use std::time::{Duration, Instant};

use fmu_runtime::{Plant, Simulation, Variables};

#[path = "../tests/solver/equations.rs"]
#[allow(dead_code)]
mod equations;
#[path = "../tests/solver/problems.rs"]
mod problems;

fn time<P: Plant<f64>>(start: Simulation<P>, tolerance: f64, stop: f64) -> fmu_runtime::Result {
    let (start, began) = (start.with_tolerance(tolerance)?, Instant::now());
    let (mut best, mut end) = (Duration::MAX, Vec::new());
    while began.elapsed().as_millis() < 20 {
        let (mut simulation, now) = (start.clone(), Instant::now());
        simulation.step(stop)?;
        best = best.min(now.elapsed());
        end = simulation.state().to_vec();
    }
    let end: Vec<_> = end.iter().map(f64::to_string).collect();
    println!("{} {}", best.as_nanos(), end.join(" "));
    Ok(())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [problem, tolerance, stop] = &arguments[..] else { return Err("run bench/run".into()) };
    let (tolerance, stop) = (tolerance.parse()?, stop.parse()?);
    Ok(match problem.as_str() {
        "robertson" => time(problems::robertson(), tolerance, stop),
        "motor" => time(Simulation::<motor::Motor>::start(Default::default())?, tolerance, stop),
        "hires" => time(problems::hires(), tolerance, stop),
        "van-der-pol" => time(problems::van_der_pol(), tolerance, stop),
        "oregonator" => time(problems::oregonator(), tolerance, stop),
        _ => return Err("unknown problem".into()),
    }?)
}
