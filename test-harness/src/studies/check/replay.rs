//! Replays the results that an FMU ships.

use anyhow::{Result, ensure};

use super::sample::{Sample, samples};
use super::trial::Trial;
use super::verdict::skip_unless;
use crate::files::series::Series;
use crate::studies::compare::{Tolerance, compare};
use crate::studies::simulate::Simulation;

/// Another platform or importer may have made the result, so this is no test of bits.
const TOLERANCE: f64 = 1e-3;

pub fn sample_result(trial: &Trial) -> Result<String> {
    let samples = samples(trial.fmu)?;
    skip_unless(!samples.is_empty(), "it ships no result under FMI-LS-REF")?;
    let mut names = Vec::new();
    for Sample { name, result, input, has_parameters } in samples {
        let mut expected = Series::from_table(&result)?;
        expected.columns.retain(|column| !column.is_text);
        let mut gaps: Vec<_> = expected.times.windows(2).map(|pair| pair[1] - pair[0]).collect();
        gaps.sort_by(f64::total_cmp);
        let declared = trial.fmu.description().default_experiment.and_then(|it| it.step_size);
        let simulation = Simulation {
            start_time: expected.times.first().copied(),
            stop_time: expected.times.last().copied(),
            output_interval: declared.or(gaps.get(gaps.len() / 2).copied()),
            output_variables: result
                .names()
                .filter(|&it| it != "time")
                .map(str::to_owned)
                .collect(),
            input,
            ..Simulation::default()
        };
        let replay = |simulation: &Simulation| {
            compare(&simulation.run(trial.fmu)?, &expected, Tolerance::of(TOLERANCE))
        };
        // Most importers sample the input once a step, and some follow it.
        let mut comparison =
            replay(&Simulation { step_size: simulation.output_interval, ..simulation.clone() })?;
        if !comparison.passed() && simulation.input.is_some() {
            comparison = replay(&simulation)?;
        }
        skip_unless(
            comparison.passed() || !has_parameters,
            "its results may be of other parameters",
        )?;
        if !comparison.passed() {
            trial.repeatable_rows()?;
        }
        ensure!(comparison.passed(), "{name}, unless it is of other parameters: {comparison}");
        names.push(name);
    }
    Ok(format!("reproduces {}", names.join(", ")))
}
