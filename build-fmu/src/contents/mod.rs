//! Everything that goes into an FMU.

mod dependencies;
mod header;
mod licence;
mod page;
mod reference;
mod resources;
mod terminals;

use std::fs;

use anyhow::{Context, Result, ensure};
use model_description::ModelDescription;
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, Event};

use crate::archive::Files;
use crate::compile::{Libraries, Shipped};
use crate::library::Library;
use crate::plant::{Layout, Plant};
use crate::sample::{self, Sample};
use crate::variant::{Interface, Variant, Version};

/// The standard asks for a reverse domain name under `extra/`.
const HEADER_FOLDER: &str = "extra/rs.fmu-runtime";

pub struct Fmu {
    pub file_name: String,
    pub files: Files,
}

/// An FMU for each variant. Warnings about the plant go to standard error.
pub fn assemble(plant: &Plant, libraries: &Libraries, variants: &[Variant]) -> Result<Vec<Fmu>> {
    let (library, package) = (Library::load(&libraries.describing)?, &plant.package.name);
    let is_oldest =
        |it: &Variant| (it.version, it.interface) == (Version::Three, Interface::CoSimulation);
    ensure!(
        library.exports("fmi2GetVersion") || variants.iter().all(is_oldest),
        "its fmu-runtime has only FMI 3 Co-Simulation; update that dependency"
    );
    let described = |interface| Described::new(&library, package, interface);
    let stepped = described(Interface::CoSimulation)?;
    let is_exchanged = |variant: &Variant| variant.interface == Interface::ModelExchange;
    let exchanged = variants.iter().any(is_exchanged).then(|| described(Interface::ModelExchange));
    let exchanged = exchanged.transpose()?;

    let sample =
        sample::run(libraries, &stepped.scalars.0, &plant.settings).context("in the sample run")?;
    for warning in library.review(package, &sample.states)?.lines() {
        eprintln!("warning: in {package}, {warning}");
    }
    let archive = |variant: &Variant| {
        let described = exchanged.as_ref().filter(|_| is_exchanged(variant)).unwrap_or(&stepped);
        archive(plant, libraries, *variant, described, &sample)
    };
    variants.iter().map(archive).collect()
}

/// One interface's description in each layout, as the plant's runtime wrote it and as types.
struct Described {
    scalars: (String, ModelDescription),
    arrays: (String, ModelDescription),
}

impl Described {
    fn new(library: &Library, package: &str, interface: Interface) -> Result<Self> {
        let describe = |layout| {
            let xml = library.describe(package, interface, layout)?;
            anyhow::Ok(ModelDescription::from_xml(&xml).map(|types| (xml, types))?)
        };
        Ok(Self { scalars: describe(Layout::Scalars)?, arrays: describe(Layout::Arrays)? })
    }
}

fn archive(
    plant: &Plant,
    libraries: &Libraries,
    variant: Variant,
    Described { scalars, arrays }: &Described,
    sample: &Sample,
) -> Result<Fmu> {
    let (xml, description) = if variant.layout == Layout::Scalars { scalars } else { arrays };
    let xml =
        if variant.version == Version::Two { description.to_fmi2_xml()? } else { xml.clone() };
    let identifier = &description.interface().context("no interface")?.model_identifier;
    let header = header::c(identifier, variant.version, &arrays.1, description)?;
    let mut texts = vec![
        ("modelDescription.xml".to_owned(), xml),
        ("documentation/index.html".into(), page::html(plant, &arrays.1, variant, identifier)?),
        ("documentation/sample.svg".into(), test_harness::plot(&sample.result, None)?),
        ("documentation/licenses/license.txt".into(), licence::text(plant)?),
        (format!("{HEADER_FOLDER}/{identifier}.h"), header),
    ];
    // The sample run is a co-simulation, and an importer's solver need not repeat it. An audit
    // still needs its input.
    let has_result = variant.interface == Interface::CoSimulation;
    if has_result || libraries.is_audit {
        texts.extend(reference::files(identifier, sample, variant.layout, has_result)?);
    }
    if !plant.settings.terminals.is_empty() {
        let xml = terminals::xml(&plant.settings.terminals, description)?;
        texts.push(("terminalsAndIcons/terminalsAndIcons.xml".into(), xml));
    }
    let mut files: Files = texts.into_iter().map(|(path, text)| (path, text.into())).collect();
    for Shipped { platform, extension, path } in &libraries.shipped {
        let folder = variant.platform_folder(platform);
        files.insert(format!("binaries/{folder}/{identifier}.{extension}"), fs::read(path)?);
    }
    if let Some(text) = dependencies::text(&files)? {
        files.insert("documentation/externalDependencies.txt".into(), text.into());
    }
    files.extend(resources::files(plant.folder())?);
    Ok(Fmu { file_name: variant.file_name(&description.model_name, libraries.is_audit), files })
}

fn xml_document(root: impl FnOnce(&mut Writer<Vec<u8>>) -> std::io::Result<()>) -> Result<String> {
    let mut writer = Writer::new_with_indent(Vec::new(), ' ', 2);
    writer.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    root(&mut writer)?;
    Ok(String::from_utf8(writer.into_inner())? + "\n")
}
