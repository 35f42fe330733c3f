//! The sample run in the layout of the layered standard FMI-LS-REF.

use anyhow::Result;

use crate::plant::Layout;
use crate::sample::{Sample, csv, whole_name};

const FOLDER: &str = "extra/org.fmi-standard.fmi-ls-ref";
const MANIFEST_ATTRIBUTES: [(&str, &str); 4] = [
    ("xmlns:fmi-ls", "http://fmi-standard.org/fmi-ls-manifest"),
    ("fmi-ls:fmi-ls-name", "org.fmi-standard.fmi-ls-ref"),
    ("fmi-ls:fmi-ls-version", "1.0.0-beta.1"),
    // The schema fixes this text.
    (
        "fmi-ls:fmi-ls-description",
        "Layered Standard providing information on related files included in an FMU.",
    ),
];

pub fn files(
    identifier: &str,
    sample: &Sample,
    layout: Layout,
    has_result: bool,
) -> Result<Vec<(String, String)>> {
    let (mut result, mut rename): (_, fn(&str) -> String) = (sample.result.clone(), str::to_owned);
    if layout == Layout::Arrays {
        // An array's cell must have all its elements.
        result.columns.retain(|column| !sample.thinned.contains(&whole_name(&column.name)));
        rename = whole_name;
    }
    let mut related = vec![
        (format!("{identifier}_in.csv"), "other", "Input of the default experiment", &sample.input),
        (format!("{identifier}_out.csv"), "result", "Its result", &result),
    ];
    related.retain(|&(_, role, _, table)| {
        !table.columns.is_empty() && (has_result || role != "result")
    });
    let manifest = super::xml_document(|writer| {
        let root = writer.create_element("fmiReferences").with_attributes(MANIFEST_ATTRIBUTES);
        root.write_inner_content(|writer| {
            for (source, role, about, _) in &related {
                let attributes = [
                    ("type", "text/csv"),
                    ("source", source),
                    ("role", role),
                    ("description", about),
                ];
                writer.create_element("Related").with_attributes(attributes).write_empty()?;
            }
            Ok(())
        })?;
        Ok(())
    })?;
    let mut files = vec![(format!("{FOLDER}/fmi-ls-manifest.xml"), manifest)];
    for (source, .., table) in related {
        files.push((format!("{FOLDER}/{source}"), csv(table, rename)?));
    }
    Ok(files)
}
