//! A system and those nested in it, as flat lists with dotted names.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use model_description::{Causality, DefaultExperiment, Dimension, Unit, Variable};

use super::bindings::{self, Binding};
use super::sources::{Base, Document, Sources};
use super::ssp::{self, GENERATION_TOOL, allow_only, contents, items, unsupported};
use crate::files::xml::Element;
use crate::importer::fmu::{Fmu, InterfaceType, in_component};

/// Components and nested systems together.
const MOST_ELEMENTS: usize = 10_000;
const MOST_NESTING: usize = 32;
const SYSTEM_TYPES: [&str; 2] = ["application/x-ssp-definition", "application/x-ssp-package"];
const FMU_TYPE: &str = "application/x-fmu-sharedlibrary";

#[derive(Default)]
pub struct Layout {
    pub name: String,
    pub description: Option<String>,
    pub experiment: DefaultExperiment,
    pub components: Vec<(String, Arc<Fmu>)>,
    /// The fixed communication step that the outermost file asks for.
    pub step_size: Option<f64>,
    /// Those of systems: the system's name and a dot, and a variable with the kind as its causality.
    pub connectors: Vec<(String, Variable)>,
    /// How many of those are the outermost system's. They come first.
    pub outer_connectors: usize,
    /// The units that connectors declare, of systems and components alike, by owner and name.
    pub units: HashMap<(String, String), Unit>,
    pub connections: Vec<Connection>,
    /// In rising priority.
    pub bindings: Vec<Binding>,
    /// The sources of parameter mappings that no set has.
    pub lacking_parameters: Vec<String>,
    pub sources: Sources,
    elements: usize,
}

pub struct Connection {
    pub ends: [End; 2],
    pub element: Element,
    pub file: String,
}

pub struct End {
    /// The name of the component or system that has the connector, and a dot.
    pub owner: String,
    /// With that in front, and with the indices of an element.
    pub name: String,
    /// Whether the owner is the system that holds the connection.
    pub is_inside: bool,
}

impl Layout {
    pub fn read(path: &Path) -> Result<Self> {
        let mut layout = Self::default();
        let document = layout.sources.document(path, None, None)?;
        let root = &document.root;
        (layout.name, layout.description) =
            (root.get("name").unwrap_or_default().into(), root.get("description").map(Into::into));
        if let Some(times) = root.child("DefaultExperiment") {
            let time = |name| times.number(name).with_context(|| document.name.clone());
            (layout.experiment.start_time, layout.experiment.stop_time) =
                (time("startTime")?, time("stopTime")?);
        }
        layout.step_size = ssp::asked_step(root).with_context(|| document.name.clone())?;
        layout.add_document(&document, "", 0).map(|()| layout)
    }

    /// `scope` is empty, or the system's name and a dot.
    fn add_document(&mut self, document: &Document, scope: &str, depth: usize) -> Result<()> {
        let root = &document.root;
        let mut add = || {
            allow_only(root, &["System", "Enumerations", "Units", "DefaultExperiment"])?;
            let system = root.child("System").ok_or_else(|| root.problem("it has no System"))?;
            self.add_system(system, document, scope, depth)
        };
        add().with_context(|| document.name.clone())
    }

    fn add_system(
        &mut self,
        system: &Element,
        document: &Document,
        scope: &str,
        depth: usize,
    ) -> Result<()> {
        ensure!(depth <= MOST_NESTING, "systems nest past the limit of {MOST_NESTING}");
        allow_only(system, &["Connectors", "ParameterBindings", "Elements", "Connections"])?;
        let connectors = self.read_connectors(system, document, scope)?;
        self.outer_connectors += if depth == 0 { connectors.len() } else { 0 };
        self.connectors.extend(connectors.into_iter().map(|it| (scope.into(), it)));
        for element in system.list("Elements") {
            self.elements += 1;
            ensure!(
                self.elements <= MOST_ELEMENTS,
                "the system has more than the limit of {MOST_ELEMENTS} elements"
            );
            let name = format!("{scope}{}", element.required("name")?);
            match element.name.as_str() {
                "System" => self.add_system(element, document, &format!("{name}."), depth + 1)?,
                "Component" => self
                    .add_component(element, document, &name, depth)
                    .with_context(|| in_component(&name))?,
                other => return Err(unsupported(element, format!("the {other} {name}"))),
            }
        }
        for connection in items(system, "Connections", "Connection")? {
            self.connections.push(Connection::read(connection, document, scope)?);
        }
        self.add_bindings(system, scope, document, None)
    }

    fn add_component(
        &mut self,
        component: &Element,
        document: &Document,
        name: &str,
        depth: usize,
    ) -> Result<()> {
        allow_only(component, &["Connectors", "ParameterBindings"])?;
        let (scope, media_type) = (format!("{name}."), component.get("type").unwrap_or(FMU_TYPE));
        if media_type != FMU_TYPE && !SYSTEM_TYPES.contains(&media_type) {
            return Err(unsupported(component, format!("the type {media_type}")));
        }
        if component.get("source").is_none() {
            return Err(unsupported(component, "a component without a source"));
        }
        let (path, variant) = self.sources.find(component, &document.base)?;
        let base = if media_type == FMU_TYPE {
            let interface = match component.get("implementation").unwrap_or("any") {
                "any" => None,
                "CoSimulation" => Some(InterfaceType::CoSimulation),
                "ModelExchange" => Some(InterfaceType::ModelExchange),
                other => return Err(unsupported(component, format!("the implementation {other}"))),
            };
            let source = component.required("source")?;
            let fmu = self
                .sources
                .fmu(path, interface)
                .with_context(|| format!("can't open {source}"))?;
            self.read_connectors(component, document, &scope)?;
            let base = Base { folder: fmu.folder().into(), fence: Some(fmu.folder().into()) };
            self.components.push((name.into(), fmu));
            base
        } else {
            let inner = self.sources.document(&path, variant, document.base.fence.clone())?;
            self.add_document(&inner, &scope, depth + 1)?;
            inner.base
        };
        self.add_bindings(component, &scope, document, Some(&base))
    }

    fn add_bindings(
        &mut self,
        owner: &Element,
        scope: &str,
        document: &Document,
        component: Option<&Base>,
    ) -> Result<()> {
        let (bindings, lacking) =
            bindings::read(owner, scope, document, component, &mut self.sources)?;
        self.bindings.extend(bindings);
        self.lacking_parameters.extend(lacking);
        Ok(())
    }

    /// Also notes their units.
    fn read_connectors(
        &mut self,
        owner: &Element,
        document: &Document,
        scope: &str,
    ) -> Result<Vec<Variable>> {
        let mut variables = Vec::new();
        for connector in items(owner, "Connectors", "Connector")? {
            let name = format!("{scope}{}", connector.required("name")?);
            let mut variable = Variable {
                name,
                description: connector.get("description").map(Into::into),
                ..Variable::default()
            };
            variable.causality = match connector.required("kind")? {
                "inout" | "unspecified" => Causality::Local,
                "local" | "constant" => Causality::Output,
                kind => {
                    kind.parse().map_err(|_| unsupported(connector, format!("the kind {kind}")))?
                }
            };
            for child in contents(connector) {
                if child.name == "Dimension" {
                    let (start, is_needed) = (child.number("size")?, owner.name == "System");
                    ensure!(
                        start.is_some() || !is_needed,
                        unsupported(child, "a system's connector without a fixed size")
                    );
                    variable.dimensions.push(Dimension { start, value_reference: None });
                    continue;
                }
                variable.variable_type = ssp::type_of(child)?;
                if let Some(unit) = ssp::unit_of(child, &document.root)? {
                    variable.unit = Some(unit.name.clone());
                    self.units.insert((scope.into(), variable.name.clone()), unit);
                }
            }
            variables.push(variable);
        }
        Ok(variables)
    }
}

impl Connection {
    fn read(element: &Element, document: &Document, scope: &str) -> Result<Self> {
        let end = |side: &str| {
            let connector = element.required(&format!("{side}Connector"))?;
            let holder = element.get(&format!("{side}Element")).filter(|it| !it.is_empty());
            let owner = holder.map_or(scope.into(), |holder| format!("{scope}{holder}."));
            let indices = element_indices(element, side, document)?;
            anyhow::Ok(End {
                name: format!("{owner}{connector}{indices}"),
                owner,
                is_inside: holder.is_none(),
            })
        };
        Ok(Self {
            ends: [end("start")?, end("end")?],
            element: element.clone(),
            file: document.name.clone(),
        })
    }
}

/// As in `[2,1]`, or empty for the whole connector.
fn element_indices(connection: &Element, side: &str, document: &Document) -> Result<String> {
    let Some(indices) = connection.get(&format!("{side}Indices")) else { return Ok(String::new()) };
    // The standard does not say whether they count from 0 or from 1, and `connect` counts from 1.
    if document.root.get("generationTool") != Some(GENERATION_TOOL) {
        let what = format!("another tool's {side}Indices, in place of a connector such as m[2],");
        return Err(unsupported(connection, what));
    }
    Ok(format!("[{}]", indices.split_whitespace().collect::<Vec<_>>().join(",")))
}
