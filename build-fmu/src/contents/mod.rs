//! Everything that goes into an FMU.

mod dependencies;
mod header;
mod licence;
mod page;
mod reference;
mod resources;
mod terminals;

use std::borrow::Cow;
use std::fs;

use anyhow::{Context, Result};
use model_description::ModelDescription;
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, Event};

use crate::archive::Files;
use crate::compile::Shipped;
use crate::describer::{Described, Describer, Review};
use crate::plant::{Layout, Plant};
use crate::sample::{self, Sample};
use crate::sources;
use crate::target::Target;
use crate::variant::{Interface, Variant, Version};

/// The standard asks for a reverse domain name under `extra/`.
const HEADER_FOLDER: &str = "extra/rs.fmu-runtime";

pub struct Fmu {
    pub file_name: String,
    pub files: Files,
}

/// One interface's description in each layout.
struct Layouts {
    scalars: Described,
    arrays: Described,
}

pub struct Descriptions {
    /// The sample run needs this one, whichever interfaces are asked for.
    co_simulation: Layouts,
    model_exchange: Option<Layouts>,
}

impl Descriptions {
    pub fn new(describer: &Describer, interfaces: &[Interface]) -> Result<Self> {
        let layouts = |interface| {
            let describe = |layout| describer.describe(interface, layout);
            anyhow::Ok(Layouts {
                scalars: describe(Layout::Scalars)?,
                arrays: describe(Layout::Arrays)?,
            })
        };
        let model_exchange = interfaces.iter().copied().find(|&it| it == Interface::ModelExchange);
        Ok(Self {
            co_simulation: layouts(Interface::CoSimulation)?,
            model_exchange: model_exchange.map(layouts).transpose()?,
        })
    }
}

/// What one plant's FMUs are made from.
pub struct Ingredients<'a> {
    pub plant: &'a Plant<'a>,
    pub describer: &'a Describer,
    pub descriptions: &'a Descriptions,
    pub shipped: &'a [Shipped],
    /// The plant as WebAssembly, if its sources are asked for.
    pub module: Option<&'a [u8]>,
    pub is_audit: bool,
}

impl Ingredients<'_> {
    /// An FMU for each variant. Warnings about the plant go to standard error.
    pub fn assemble(&self, variants: &[Variant]) -> Result<Vec<Fmu>> {
        let xml = &self.descriptions.co_simulation.scalars.xml;
        let sample = sample::run(&self.runnable()?, xml, &self.plant.settings, self.is_audit)
            .context("in the sample run")?;
        let review = self.describer.review(&sample.states)?;
        for warning in review.warnings.lines() {
            eprintln!("warning: in {}, {warning}", self.plant.package.name);
        }
        variants.iter().map(|&variant| archive(self, variant, &sample, &review)).collect()
    }

    /// The library for the sample run: the shipped one, if this machine can load it.
    fn runnable(&self) -> Result<Cow<'_, [u8]>> {
        let host = Target::host()?.platform;
        Ok(match self.shipped.iter().find(|it| it.platform == host) {
            Some(native) => Cow::Borrowed(&native.library),
            None => fs::read(&self.describer.path)?.into(),
        })
    }
}

fn archive(
    ingredients: &Ingredients,
    variant: Variant,
    sample: &Sample,
    review: &Review,
) -> Result<Fmu> {
    let &Ingredients { plant, descriptions, shipped, module, is_audit, .. } = ingredients;
    let exchanged = descriptions
        .model_exchange
        .as_ref()
        .filter(|_| variant.interface == Interface::ModelExchange);
    let Layouts { scalars, arrays } = exchanged.unwrap_or(&descriptions.co_simulation);
    let Described { xml, description } =
        &review.correct(if variant.layout == Layout::Scalars { scalars } else { arrays })?;
    let identifier = &description.interface().context("no interface")?.model_identifier;
    let xml = match variant.version {
        Version::Two => fmi2_xml(description, module.map(|_| sources::main_file(identifier)))?,
        Version::Three => xml.clone(),
    };
    let header = header::c(identifier, variant.version, &arrays.description, description)?;
    let mut texts = vec![
        ("modelDescription.xml".to_owned(), xml),
        (
            "documentation/index.html".into(),
            page::html(plant, &arrays.description, variant, identifier)?,
        ),
        ("documentation/sample.svg".into(), test_harness::plot(&sample.result, None)?),
        ("documentation/licenses/license.txt".into(), licence::text(plant)?),
        (format!("{HEADER_FOLDER}/{identifier}.h"), header),
    ];
    // The sample run is a co-simulation, and an importer's solver need not repeat it. An audit
    // still needs its input.
    let has_result = variant.interface == Interface::CoSimulation;
    if has_result || is_audit {
        texts.extend(reference::files(identifier, sample, variant.layout, has_result)?);
    }
    if !plant.settings.terminals.is_empty() {
        let xml = terminals::xml(&plant.settings.terminals, description)?;
        texts.push(("terminalsAndIcons/terminalsAndIcons.xml".into(), xml));
    }
    if let Some(module) = module {
        let count = scalars.description.model_variables.len();
        let sources = sources::files(module, identifier, variant.version, count)?;
        texts.extend(sources.into_iter().map(|(name, text)| (format!("sources/{name}"), text)));
    }
    let mut files: Files = texts.into_iter().map(|(path, text)| (path, text.into())).collect();
    for Shipped { platform, extension, library } in shipped {
        let folder = variant.platform_folder(platform);
        files.insert(format!("binaries/{folder}/{identifier}.{extension}"), library.clone());
    }
    if let Some(text) = dependencies::text(&files)? {
        files.insert("documentation/externalDependencies.txt".into(), text.into());
    }
    files.extend(resources::files(plant.folder())?);
    Ok(Fmu { file_name: variant.file_name(&description.model_name, is_audit), files })
}

/// FMI 2 lists the source files in the description.
fn fmi2_xml(description: &ModelDescription, source_file: Option<String>) -> Result<String> {
    let mut description = description.clone();
    for interface in description.co_simulation.iter_mut().chain(&mut description.model_exchange) {
        interface.source_files.extend(source_file.clone());
    }
    Ok(description.to_fmi2_xml()?)
}

fn xml_document(root: impl FnOnce(&mut Writer<Vec<u8>>) -> std::io::Result<()>) -> Result<String> {
    let mut writer = Writer::new_with_indent(Vec::new(), ' ', 2);
    writer.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    root(&mut writer)?;
    Ok(String::from_utf8(writer.into_inner())? + "\n")
}
