//! The sample run in the layout of the layered standard FMI-LS-REF.

use anyhow::Result;

use crate::plant::Layout;
use crate::sample::{Sample, Table, whole_name};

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

pub fn files(identifier: &str, sample: &Sample, layout: Layout) -> Result<Vec<(String, String)>> {
    // An array's cell must have all its elements.
    let result = match layout {
        Layout::Scalars => sample.result.without(&[]),
        Layout::Arrays => sample.result.without(&sample.thinned),
    };
    let mut related = vec![
        (format!("{identifier}_in.csv"), "other", "Input of the default experiment", &sample.input),
        (format!("{identifier}_out.csv"), "result", "Its result", &result),
    ];
    related.retain(|(.., table)| !table.columns.is_empty());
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
        files.push((format!("{FOLDER}/{source}"), csv(table, layout)?));
    }
    Ok(files)
}

/// An array is one cell, with spaces between its values.
fn csv(table: &Table, layout: Layout) -> Result<String> {
    let names = table.columns.iter().map(|column| match layout {
        Layout::Scalars => column.name.clone(),
        Layout::Arrays => whole_name(column),
    });
    let names: Vec<_> = ["time".to_owned()].into_iter().chain(names).collect();
    let cells: Vec<_> = names.chunk_by(|left, right| left == right).collect();

    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(cells.iter().map(|cell| &cell[0]))?;
    for row in &table.rows {
        let mut values =
            row.iter().map(|value| format!("{value:?}").trim_end_matches(".0").to_owned());
        let mut take = |count| values.by_ref().take(count).collect::<Vec<_>>().join(" ");
        writer.write_record(cells.iter().map(|cell| take(cell.len())))?;
    }
    Ok(String::from_utf8(writer.into_inner()?)?)
}
