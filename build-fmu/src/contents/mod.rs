//! Everything that goes into an FMU.

mod header;
mod licence;
mod page;
mod plot;
mod reference;
mod terminals;

use std::fs;

use anyhow::{Context, Result};
use model_description::ModelDescription;
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, Event};

use crate::archive::Files;
use crate::compile::{Libraries, Shipped};
use crate::library::Library;
use crate::plant::{Layout, Plant};
use crate::sample;

/// The standard asks for a reverse domain name under `extra/`.
const HEADER_FOLDER: &str = "extra/rs.fmu-runtime";

pub struct Fmu {
    pub file_name: String,
    pub files: Files,
}

pub fn assemble(plant: &Plant, libraries: &Libraries, layout: Layout) -> Result<Fmu> {
    let library = Library::load(&libraries.describing)?;
    let scalars_xml = library.describe(&plant.package.name, Layout::Scalars)?;
    let arrays_xml = library.describe(&plant.package.name, Layout::Arrays)?;
    let scalars = ModelDescription::from_xml(&scalars_xml)?;
    let arrays = ModelDescription::from_xml(&arrays_xml)?;
    let (xml, description, suffix) = match layout {
        Layout::Scalars => (scalars_xml, &scalars, ""),
        Layout::Arrays => (arrays_xml, &arrays, "-arrays"),
    };
    let identifier = &description.co_simulation.as_ref().context("no interface")?.model_identifier;
    let sample = sample::run(&Library::load(&libraries.runnable)?, &scalars, &plant.settings)
        .context("in the sample run")?;

    let mut texts = vec![
        ("modelDescription.xml".to_owned(), xml),
        ("documentation/index.html".into(), page::html(plant, &arrays, layout, identifier)?),
        ("documentation/sample.svg".into(), plot::svg(&sample.result)?),
        ("documentation/licenses/license.txt".into(), licence::text(plant)?),
        (format!("{HEADER_FOLDER}/{identifier}.h"), header::c(identifier, &arrays, description)?),
    ];
    texts.extend(reference::files(identifier, &sample, layout)?);
    if !plant.settings.terminals.is_empty() {
        let xml = terminals::xml(&plant.settings.terminals, description)?;
        texts.push(("terminalsAndIcons/terminalsAndIcons.xml".into(), xml));
    }
    let mut files: Files = texts.into_iter().map(|(path, text)| (path, text.into())).collect();
    for Shipped { platform, extension, path } in &libraries.shipped {
        files.insert(format!("binaries/{platform}/{identifier}.{extension}"), fs::read(path)?);
    }
    Ok(Fmu { file_name: format!("{}{suffix}.fmu", description.model_name), files })
}

fn xml_document(root: impl FnOnce(&mut Writer<Vec<u8>>) -> std::io::Result<()>) -> Result<String> {
    let mut writer = Writer::new_with_indent(Vec::new(), ' ', 2);
    writer.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    root(&mut writer)?;
    Ok(String::from_utf8(writer.into_inner())? + "\n")
}
