//! Replays the results that an FMU ships under the layered standard FMI-LS-REF.

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::skip_unless;
use super::trial::Trial;
use crate::table::read_text;
use crate::{Fmu, Series, Simulation, Table, Tolerance, compare};

const FOLDER: &str = "extra/org.fmi-standard.fmi-ls-ref";
/// Another platform or importer may have made the result, so this is no test of bits.
const TOLERANCE: f64 = 1e-3;

#[derive(Deserialize)]
struct Manifest {
    #[serde(rename = "Related", default)]
    related: Vec<Related>,
}

#[derive(Deserialize)]
struct Related {
    #[serde(rename = "@source")]
    source: String,
    #[serde(rename = "@role")]
    role: String,
}

pub struct Sample {
    name: String,
    result: Table,
    /// The layered standard ties no input to a result, so a listed `X_in.csv` is taken for
    /// `X_out.csv`'s.
    pub input: Option<Table>,
}

pub fn samples(fmu: &Fmu) -> Result<Vec<Sample>> {
    let folder = fmu.folder().join(FOLDER);
    let manifest = folder.join("fmi-ls-manifest.xml");
    if !manifest.is_file() {
        return Ok(Vec::new());
    }
    let manifest: Manifest =
        quick_xml::de::from_str(&read_text(&manifest)?).context("fmi-ls-manifest.xml")?;
    let sources: Vec<_> = manifest.related.iter().map(|it| it.source.clone()).collect();
    let read = |name: &str| {
        let path =
            folder.join(name).canonicalize().with_context(|| format!("{name} is missing"))?;
        ensure!(path.starts_with(fmu.folder().canonicalize()?), "{name} is outside the FMU");
        Table::read(path)
    };
    let sample = |Related { source: name, .. }| {
        let input = name.strip_suffix("_out.csv").map(|stem| format!("{stem}_in.csv"));
        let input =
            input.filter(|input| sources.contains(input)).map(|input| read(&input)).transpose()?;
        Ok(Sample { result: read(&name)?, input, name })
    };
    let results = manifest
        .related
        .into_iter()
        .filter(|it| it.role == "result" && it.source.ends_with(".csv"));
    results.map(sample).collect()
}

pub fn sample_result(trial: &Trial) -> Result<String> {
    let samples = samples(trial.fmu)?;
    skip_unless(!samples.is_empty(), "it ships no result under FMI-LS-REF")?;
    let mut names = Vec::new();
    for Sample { name, result, input } in samples {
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
        let comparison = compare(&simulation.run(trial.fmu)?, &expected, Tolerance::of(TOLERANCE))?;
        ensure!(comparison.passed(), "{name}: {comparison}");
        names.push(name);
    }
    Ok(format!("reproduces {}", names.join(", ")))
}
