//! Everything that goes into an FMU.

mod header;
mod licence;
mod page;
mod plot;
mod reference;
mod resources;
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
use crate::sample::{self, Sample};

/// The standard asks for a reverse domain name under `extra/`.
const HEADER_FOLDER: &str = "extra/rs.fmu-runtime";

pub struct Fmu {
    pub file_name: String,
    pub files: Files,
}

/// An FMU for each layout. Warnings about the plant go to standard error.
pub fn assemble(plant: &Plant, libraries: &Libraries, layouts: &[Layout]) -> Result<Vec<Fmu>> {
    let (library, package) = (Library::load(&libraries.describing)?, &plant.package.name);
    let describe = |layout| {
        let xml = library.describe(package, layout)?;
        anyhow::Ok(Described { description: ModelDescription::from_xml(&xml)?, xml, layout })
    };
    let (scalars, arrays) = (describe(Layout::Scalars)?, describe(Layout::Arrays)?);
    let runnable = Library::load(&libraries.runnable)?;
    let sample = sample::run(&runnable, &scalars.description, &plant.settings)
        .context("in the sample run")?;
    for warning in library.review(package, &sample.states)?.lines() {
        eprintln!("warning: in {package}, {warning}");
    }
    let in_layout = |&layout| {
        let described = if layout == Layout::Scalars { &scalars } else { &arrays };
        in_layout(plant, libraries, described, &arrays.description, &sample)
    };
    layouts.iter().map(in_layout).collect()
}

struct Described {
    layout: Layout,
    xml: String,
    description: ModelDescription,
}

fn in_layout(
    plant: &Plant,
    libraries: &Libraries,
    &Described { layout, ref xml, ref description }: &Described,
    arrays: &ModelDescription,
    sample: &Sample,
) -> Result<Fmu> {
    let identifier = &description.co_simulation.as_ref().context("no interface")?.model_identifier;
    let mut texts = vec![
        ("modelDescription.xml".to_owned(), xml.clone()),
        ("documentation/index.html".into(), page::html(plant, arrays, layout, identifier)?),
        ("documentation/sample.svg".into(), plot::svg(&sample.result)?),
        ("documentation/licenses/license.txt".into(), licence::text(plant)?),
        (format!("{HEADER_FOLDER}/{identifier}.h"), header::c(identifier, arrays, description)?),
    ];
    texts.extend(reference::files(identifier, sample, layout)?);
    if !plant.settings.terminals.is_empty() {
        let xml = terminals::xml(&plant.settings.terminals, description)?;
        texts.push(("terminalsAndIcons/terminalsAndIcons.xml".into(), xml));
    }
    let mut files: Files = texts.into_iter().map(|(path, text)| (path, text.into())).collect();
    for Shipped { platform, extension, path } in &libraries.shipped {
        files.insert(format!("binaries/{platform}/{identifier}.{extension}"), fs::read(path)?);
    }
    files.extend(resources::files(plant.folder())?);
    let suffix = if layout == Layout::Arrays { "-arrays" } else { "" };
    Ok(Fmu { file_name: format!("{}{suffix}.fmu", description.model_name), files })
}

fn xml_document(root: impl FnOnce(&mut Writer<Vec<u8>>) -> std::io::Result<()>) -> Result<String> {
    let mut writer = Writer::new_with_indent(Vec::new(), ' ', 2);
    writer.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    root(&mut writer)?;
    Ok(String::from_utf8(writer.into_inner())? + "\n")
}
