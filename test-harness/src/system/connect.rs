//! Writes a system of FMUs as an SSP package.

use std::collections::BTreeMap;
use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result, bail, ensure};
use model_description::{Causality, Unit, Variable, VariableType};
use tempfile::Builder;
use zip::write::SimpleFileOptions;
use zip::{DateTime, ZipWriter};

use super::open::open;
use super::sources::{DEFAULT_DESCRIPTION, is_system};
use super::ssp::{GENERATION_TOOL, Transformation, unit_element, unit_in};
use super::wiring::check_types;
use crate::files::value::Value;
use crate::files::xml::Element;
use crate::importer::assignment::Given;
use crate::importer::catalog::{Catalog, is_settable};
use crate::importer::fmu::Fmu;
use crate::importer::selection::Signal;

const NAMESPACES: [(&str, &str); 3] = [
    ("ssc", "SystemStructureCommon"),
    ("ssd", "SystemStructureDescription"),
    ("ssv", "SystemStructureParameterValues"),
];

/// A system to write. Variables have their component's name in front, as in `auv.psi`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Blueprint {
    /// The system's name.
    pub name: String,
    /// Each component's name and archive.
    pub components: Vec<(String, PathBuf)>,
    /// Outputs, and the inputs that they drive.
    pub connections: Vec<(String, String)>,
    /// Names and values.
    pub start_values: Vec<(String, String)>,
    /// The end of its default run. If not given, the latest of the components'.
    pub stop_time: Option<f64>,
}

struct Component<'a> {
    name: &'a str,
    catalog: Catalog<'a>,
    connectors: BTreeMap<String, Element>,
    parameters: Vec<Element>,
    /// The start value of each element that is given one.
    bound: BTreeMap<String, Value>,
}

/// The description so far.
struct Draft<'a> {
    components: Vec<Component<'a>>,
    units: BTreeMap<String, Unit>,
    /// SSP 1 is what most tools read, so 2 is written only for what 1 can't say.
    needs_version_2: bool,
}

impl Blueprint {
    /// The content of a .ssp file. The same blueprint and FMUs always give the same bytes.
    pub fn package(&self) -> Result<Vec<u8>> {
        let mut fmus = Vec::new();
        for (position, (name, path)) in self.components.iter().enumerate() {
            let is_plain = !name.is_empty()
                && name.chars().all(|it| it.is_alphanumeric() || "_-".contains(it));
            ensure!(
                is_plain,
                "{name:?} is no name of letters, digits, _ and -; give one as NAME={}",
                path.display()
            );
            ensure!(
                self.components[..position].iter().all(|it| it.0 != *name),
                "two components are named {name}; name one as NAME=FILE"
            );
            ensure!(
                !path.is_dir(),
                "{} is a folder, but a system holds FMUs as archives",
                path.display()
            );
            ensure!(
                !is_system(path),
                "{} is a system, and only FMUs can be connected",
                path.display()
            );
            fmus.push(Fmu::open_single(path)?);
        }
        let bytes = self.zip(&self.describe(&fmus)?.to_xml()?)?;
        // Opening it finds what is wrong with the whole, such as an input with two sources.
        let mut trial = Builder::new().suffix(".ssp").tempfile()?;
        trial.write_all(&bytes)?;
        open(trial.path()).map_err(|error| anyhow::anyhow!("{}", error.root_cause()))?;
        Ok(bytes)
    }

    /// The name in the package of a component's FMU. Those with one file share it.
    fn source_of(&self, path: &Path) -> String {
        let first = self.components.iter().find(|it| it.1 == path).map_or("", |it| &it.0);
        format!("resources/{first}.fmu")
    }

    fn zip(&self, description: &[u8]) -> Result<Vec<u8>> {
        let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
        let options = SimpleFileOptions::default().last_modified_time(DateTime::default());
        archive.start_file(DEFAULT_DESCRIPTION, options)?;
        archive.write_all(description)?;
        // Some tools make only the folders that have an entry.
        archive.add_directory("resources", options)?;
        for (source, path) in self
            .components
            .iter()
            .map(|it| (self.source_of(&it.1), &it.1))
            .collect::<BTreeMap<_, _>>()
        {
            archive.start_file(source, options)?;
            io::copy(&mut fs::File::open(path)?, &mut archive)?;
        }
        Ok(archive.finish()?.into_inner())
    }

    fn describe(&self, fmus: &[Fmu]) -> Result<Element> {
        let mut draft =
            Draft { components: Vec::new(), units: BTreeMap::new(), needs_version_2: false };
        for ((name, _), fmu) in self.components.iter().zip(fmus) {
            draft.components.push(Component {
                name,
                catalog: Catalog::new(fmu)?,
                connectors: BTreeMap::new(),
                parameters: Vec::new(),
                bound: BTreeMap::new(),
            });
        }
        for (name, text) in &self.start_values {
            draft.bind(name, text).with_context(|| format!("can't set {name}"))?;
        }
        let mut connections = Vec::new();
        for (from, to) in &self.connections {
            connections.extend(
                draft.connect(from, to).with_context(|| format!("can't connect {from} to {to}"))?,
            );
        }
        let version = if draft.needs_version_2 { "2.0" } else { "1.0" };
        let components = draft.components.into_iter().zip(&self.components);
        let components =
            components.map(|(it, (_, path))| it.into_element(&self.source_of(path), version));
        let system = Element::new("ssd:System")
            .with("name", &self.name)
            .holding(list("ssd:Elements", components));

        let usual = fmus
            .iter()
            .filter_map(|it| it.description().default_experiment?.stop_time)
            .reduce(f64::max);
        let experiment = self.stop_time.or(usual).map(|stop| {
            Element::new("ssd:DefaultExperiment").with("startTime", 0).with("stopTime", stop)
        });
        let root = NAMESPACES.iter().fold(
            Element::new("ssd:SystemStructureDescription"),
            |root, (prefix, name)| {
                root.with(
                    &format!("xmlns:{prefix}"),
                    format!("http://ssp-standard.org/SSP1/{name}"),
                )
            },
        );
        let root = root
            .with("version", version)
            .with("name", &self.name)
            .with("generationTool", GENERATION_TOOL);
        Ok(root
            .holding([system.holding(list("ssd:Connections", connections))])
            .holding(list("ssd:Units", draft.units.values().map(unit_element)))
            .holding(experiment))
    }
}

/// The schema allows no empty list.
fn list(name: &str, items: impl IntoIterator<Item = Element>) -> Option<Element> {
    Some(Element::new(name).holding(items)).filter(|list| !list.children.is_empty())
}

impl<'a> Draft<'a> {
    /// The component that a name starts with, and the rest of the name.
    fn split<'n>(&self, name: &'n str) -> Result<(usize, &'n str)> {
        let found = name.split_once('.').and_then(|(first, rest)| {
            Some((self.components.iter().position(|it| it.name == first)?, rest))
        });
        let names = || self.components.iter().map(|it| it.name).collect::<Vec<_>>().join(", ");
        found.with_context(|| {
            format!("{name} starts with no component's name; there are {}", names())
        })
    }

    /// The element for a variable's type, under the prefix of its file.
    fn typed(&mut self, prefix: &str, variable: &Variable) -> Element {
        let (name, is_old) = match variable.variable_type {
            VariableType::Float64 => ("Real".into(), true),
            // An enumeration is passed as its number, so its items need no second definition.
            VariableType::Int32 | VariableType::Enumeration => ("Integer".into(), true),
            kind @ (VariableType::Boolean | VariableType::String | VariableType::Binary) => {
                (kind.to_string(), true)
            }
            kind => (kind.to_string(), false),
        };
        self.needs_version_2 |= !is_old;
        Element::new(&format!("{prefix}:{name}"))
    }

    fn dimensions(&mut self, component: usize, signal: &Signal) -> Vec<Element> {
        let shape = self.components[component].catalog.shape_of(signal.variable);
        self.needs_version_2 |= !shape.is_empty();
        shape.into_iter().map(|size| Element::new("ssc:Dimension").with("size", size)).collect()
    }

    fn bind(&mut self, name: &str, text: &str) -> Result<()> {
        let (component, name) = self.split(name)?;
        let catalog = &mut self.components[component].catalog;
        catalog.resize(&[(name, Given::Text(text))])?;
        let selection = catalog.assigned(name, Given::Text(text))?;
        for (signal, values) in selection.signals().iter().zip(selection.cells()) {
            ensure!(is_settable(signal.variable), "it is read-only");
            let values = self.components[component].start_values(signal, values)?;
            let texts = values.iter().map(|it| {
                if let Value::Boolean(flag) = it { flag.to_string() } else { it.to_string() }
            });
            let typed = self.typed("ssv", signal.variable);
            let typed = match &values[..] {
                [Value::Text(_), _, ..] => {
                    typed.holding(texts.map(|it| Element::new("ssv:Value").with("value", it)))
                }
                _ => typed.with("value", texts.collect::<Vec<_>>().join(" ")),
            };
            let parameter = Element::new("ssv:Parameter")
                .with("name", whole_name(signal))
                .holding([typed])
                .holding(self.dimensions(component, signal));
            let parameters = &mut self.components[component].parameters;
            parameters.retain(|it| it.get("name") != Some(whole_name(signal)));
            parameters.push(parameter);
        }
        Ok(())
    }

    fn connect(&mut self, from: &str, to: &str) -> Result<Vec<Element>> {
        let end = |name| {
            let (component, name) = self.split(name)?;
            anyhow::Ok((component, self.components[component].catalog.signals_matching(name)?))
        };
        let mut ends = [end(from)?, end(to)?];
        let takes = |end: &(_, Vec<Signal>)| {
            matches!(end.1[0].variable.causality, Causality::Input | Causality::Parameter)
        };
        match ends.each_ref().map(takes) {
            [true, true] => bail!("neither is an output"),
            [false, false] => bail!("neither is an input or a parameter"),
            [true, false] => ends.reverse(),
            [false, true] => {}
        }
        let [from, to] =
            ends.each_ref().map(|end| end.1.iter().map(|it| it.elements.len()).sum::<usize>());
        ensure!(from == to, "one has {from} values, and the other {to}");
        // An array meets the scalars of the other layout element by element.
        if ends[0].1.len() != ends[1].1.len() {
            for (component, signals) in &mut ends {
                let catalog = &self.components[*component].catalog;
                *signals = signals
                    .iter()
                    .flat_map(|it| &it.elements)
                    .flat_map(|name| catalog.find(name))
                    .collect();
            }
        }
        let [(source, sources), (target, targets)] = ends;
        sources
            .iter()
            .zip(&targets)
            .map(|(from, to)| self.connection([(source, from), (target, to)]))
            .collect()
    }

    fn connection(&mut self, ends: [(usize, &Signal); 2]) -> Result<Element> {
        check_types(ends[0].1.variable, ends[1].1.variable)?;
        let units = ends.map(|(component, signal)| {
            unit_in(self.components[component].catalog.fmu, signal.variable)
        });
        let mut connection = Element::new("ssd:Connection");
        for (((component, signal), unit), side) in
            ends.into_iter().zip(&units).zip(["start", "end"])
        {
            let mut typed = self.typed("ssc", signal.variable);
            if let Some(unit) = unit {
                typed = typed.with("unit", &unit.name);
                self.units.entry(unit.name.clone()).or_insert(unit.clone());
            }
            let is_bound =
                signal.elements.iter().all(|it| self.components[component].bound.contains_key(it));
            ensure!(
                side == "start" || !is_bound,
                "{} also has a start value, which would have no effect",
                signal.name
            );
            let causality = signal.variable.causality;
            self.needs_version_2 |= causality == Causality::Local;
            let connector = Element::new("ssd:Connector")
                .with("name", whole_name(signal))
                .with("kind", causality);
            let connector = connector.holding([typed]).holding(self.dimensions(component, signal));
            let Component { name, connectors, .. } = &mut self.components[component];
            connectors.insert(whole_name(signal).into(), connector);
            connection = connection
                .with(&format!("{side}Element"), name)
                .with(&format!("{side}Connector"), whole_name(signal));
            if let Some((_, indices)) =
                signal.name.rsplit_once('[').filter(|_| whole_name(signal) != signal.name)
            {
                connection = connection.with(
                    &format!("{side}Indices"),
                    indices.trim_end_matches([']', ')']).replace(',', " "),
                );
            }
        }
        // Few tools convert units, but they do apply a linear transformation.
        let is_difference = ends.iter().any(|(component, signal)| {
            self.components[*component].catalog.fmu.description().is_relative(signal.variable)
        });
        let line = match Transformation::of_units(units[0].as_ref(), units[1].as_ref(), false)? {
            Some(Transformation::Unit(line)) if !line.is_inverse => {
                line.of_difference(is_difference)
            }
            _ => return Ok(connection),
        };
        let line = Element::new("ssc:LinearTransformation")
            .with("factor", Value::Float(line.scale))
            .with("offset", Value::Float(line.shift));
        Ok(connection.with("suppressUnitConversion", true).holding([line]))
    }
}

/// SSP names variables, and no elements of them.
fn whole_name<'s>(signal: &'s Signal) -> &'s str {
    signal.variable.names().find(|&name| name == signal.name).unwrap_or(&signal.variable.name)
}

impl Component<'_> {
    /// Notes the values of a signal, and gives those of its whole variable.
    fn start_values(&mut self, signal: &Signal, values: &[Value]) -> Result<Vec<Value>> {
        self.bound.extend(signal.elements.iter().cloned().zip(values.iter().cloned()));
        if whole_name(signal) == signal.name {
            return Ok(values.into());
        }
        let declared = self
            .catalog
            .starts_of(signal.variable)
            .context("the rest of its array has no start values")??;
        let names = self.catalog.select_variables([signal.variable]).element_names();
        Ok(names
            .iter()
            .zip(declared)
            .map(|(name, it)| self.bound.get(name).cloned().unwrap_or(it))
            .collect())
    }

    fn into_element(self, source: &str, version: &str) -> Element {
        let binding = list("ssv:Parameters", self.parameters).map(|parameters| {
            // libcosim and ecos know a set of start values by this name.
            let set = Element::new("ssv:ParameterSet")
                .with("version", version)
                .with("name", "initialValues");
            Element::new("ssd:ParameterBinding")
                .holding([Element::new("ssd:ParameterValues").holding([set.holding([parameters])])])
        });
        let component =
            Element::new("ssd:Component").with("name", self.name).with("source", source);
        component
            .holding(list("ssd:Connectors", self.connectors.into_values()))
            .holding(list("ssd:ParameterBindings", binding))
    }
}
