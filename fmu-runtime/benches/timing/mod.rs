//! What the benchmarks share.

use std::error::Error;
use std::time::{Duration, Instant};

use fmu_runtime::{Model, Simulation, Variables};

pub type Timing<T = ()> = Result<T, Box<dyn Error>>;

/// The problem, the tolerance and the stop time.
pub fn arguments() -> Timing<(String, f64, f64)> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [problem, tolerance, stop] = &arguments[..] else { return Err("run bench/run".into()) };
    Ok((problem.clone(), tolerance.parse()?, stop.parse()?))
}

/// Prints the best time for one step to the stop time, and the state there.
pub fn time<P: Model>(start: Simulation<P>, tolerance: f64, stop: f64) -> Timing {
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
