//! The results that an FMU ships under the layered standard FMI-LS-REF.

use anyhow::{Context, Result};
use percent_encoding::percent_decode_str;
use serde::Deserialize;

use crate::files::table::Table;
use crate::files::text::read_xml;
use crate::importer::fmu::Fmu;

pub const SAMPLE_FOLDER: &str = "extra/org.fmi-standard.fmi-ls-ref";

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
    pub name: String,
    pub result: Table,
    /// The layered standard ties no input to a result, so a listed `X_in.csv` is taken for
    /// `X_out.csv`'s.
    pub input: Option<Table>,
    /// Whether the FMU also ships parameters or experiments, with which it may have been made.
    pub has_parameters: bool,
}

pub fn samples(fmu: &Fmu) -> Result<Vec<Sample>> {
    let folder = fmu.folder().join(SAMPLE_FOLDER);
    let manifest = folder.join("fmi-ls-manifest.xml");
    if !manifest.is_file() {
        return Ok(Vec::new());
    }
    let mut manifest: Manifest =
        quick_xml::de::from_str(&read_xml(&manifest)?).context("fmi-ls-manifest.xml")?;
    // A source is a URI, and may be outside the archive.
    manifest
        .related
        .iter_mut()
        .for_each(|it| it.source = percent_decode_str(&it.source).decode_utf8_lossy().into());
    let root = fmu.folder().canonicalize()?;
    manifest.related.retain(|it| {
        folder.join(&it.source).canonicalize().is_ok_and(|path| path.starts_with(&root))
    });
    let has_parameters = manifest
        .related
        .iter()
        .any(|it| ["parameter", "experiment"].iter().any(|role| it.role.starts_with(role)));
    let sources: Vec<_> = manifest.related.iter().map(|it| it.source.clone()).collect();
    let read = |name: &str| Table::read(folder.join(name));
    let sample = |Related { source: name, .. }| {
        let input = name.strip_suffix("_out.csv").map(|stem| format!("{stem}_in.csv"));
        let input =
            input.filter(|input| sources.contains(input)).map(|input| read(&input)).transpose()?;
        Ok(Sample { result: read(&name)?, input, name, has_parameters })
    };
    let results = manifest
        .related
        .into_iter()
        .filter(|it| it.role == "result" && it.source.ends_with(".csv"));
    results.map(sample).collect()
}
