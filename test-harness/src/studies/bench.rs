//! How long an FMU's steps take.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use hdrhistogram::Histogram;
use serde::Serialize;

use super::pace::Pacer;
use super::simulate::Simulation;
use crate::importer::fmu::Fmu;

/// Sleeping may overrun by about this many seconds, so the rest of a wait is spun.
const SLEEP_MARGIN: f64 = 2e-3;

/// When each step starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    /// As soon as the one before ends.
    FlatOut,
    /// When the wall clock reaches its time.
    RealTime,
}

/// The timing of a run. A step includes setting changed inputs and reading the outputs.
#[derive(Clone, Debug, Serialize)]
pub struct Benchmark {
    /// How many steps were timed.
    pub steps: u64,
    /// Steps in a second of wall-clock time.
    pub steps_per_second: f64,
    /// Simulated time over wall-clock time.
    pub real_time_factor: f64,
    /// The median latency, in microseconds.
    pub median_us: f64,
    /// The latency that 99% of steps keep to.
    pub p99_us: f64,
    /// The latency that 99.9% of steps keep to.
    pub p999_us: f64,
    /// The longest latency.
    pub worst_us: f64,
    /// Paced, the steps that ended after the next was due. Flat out, those that took longer than
    /// the time that they simulate.
    pub missed_deadlines: u64,
}

/// Times every step of a simulation.
pub fn bench(fmu: &Fmu, simulation: &Simulation, pace: Pace) -> Result<Benchmark> {
    let mut run = simulation.start(fmu)?;
    run.records_events = false;
    let mut latencies = Histogram::<u64>::new_with_max(3_600_000_000_000, 3)?;
    let (start_time, mut missed_deadlines, began) = (run.time(), 0, Instant::now());
    let pacer = Pacer::new(start_time);
    loop {
        let (from, before) = (run.time(), Instant::now());
        if !run.advance()? {
            break;
        }
        let after = Instant::now();
        latencies.saturating_record((after - before).as_nanos() as u64);
        let (origin, since) =
            if pace == Pace::RealTime { (began, start_time) } else { (before, from) };
        let allowed = Duration::try_from_secs_f64(run.time() - since).unwrap_or_default();
        missed_deadlines += u64::from(after - origin > allowed);
        if pace == Pace::RealTime {
            while !pacer.nap_until(run.time() - SLEEP_MARGIN) {}
            while pacer.lag(run.time()) < 0.0 {
                std::hint::spin_loop();
            }
        }
    }
    let (seconds, steps) = (began.elapsed().as_secs_f64(), latencies.len());
    ensure!(steps > 0, "the run has no step to time");
    run.instance.terminate()?;
    let microseconds = |quantile| latencies.value_at_quantile(quantile) as f64 / 1e3;
    Ok(Benchmark {
        steps,
        steps_per_second: steps as f64 / seconds,
        real_time_factor: (run.time() - start_time) / seconds,
        median_us: microseconds(0.5),
        p99_us: microseconds(0.99),
        p999_us: microseconds(0.999),
        worst_us: microseconds(1.0),
        missed_deadlines,
    })
}
