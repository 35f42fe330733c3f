//! Times one stiff problem for bench/stiff.py, and prints the nanoseconds and the final state.
//!
//!     stiff PROBLEM TOLERANCE STOP_TIME

use fmu_runtime::Simulation;
use timing::time;

#[path = "../tests/solver/equations.rs"]
#[allow(dead_code)]
mod equations;
#[path = "../tests/solver/problems.rs"]
mod problems;
mod timing;

fn main() -> timing::Timing {
    let (problem, tolerance, stop) = timing::arguments()?;
    match problem.as_str() {
        "robertson" => time(problems::robertson(), tolerance, stop),
        "motor" => time(Simulation::<motor::Motor>::start(Default::default())?, tolerance, stop),
        "hires" => time(problems::hires(), tolerance, stop),
        "van-der-pol" => time(problems::van_der_pol(), tolerance, stop),
        "oregonator" => time(problems::oregonator(), tolerance, stop),
        _ => Err("unknown problem".into()),
    }
}
