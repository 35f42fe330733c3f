//! Parameter bindings: values inline or in .ssv files, under their own names or mapped to others.

use anyhow::{Context, Result, ensure};
use model_description::{ModelDescription, Unit, Variable};

use super::sources::{Base, Document, Sources};
use super::ssp::{self, Transformation, check_root, contents, items, unsupported};
use crate::files::value::Value;
use crate::files::xml::Element;

/// Values for one name, which the system may not have.
pub struct Binding {
    pub name: String,
    /// The name of the component or system that it is in, and a dot. It sets nothing outside that.
    pub scope: String,
    texts: Vec<String>,
    pub unit: Option<Unit>,
    /// The `MappingEntry` that gave it its name.
    entry: Option<Element>,
}

/// The bindings of a component or a system, in rising priority, and the sources of mappings that are in
/// no set. `scope` goes before each name.
pub fn read(
    owner: &Element,
    scope: &str,
    document: &Document,
    component: Option<&Base>,
    sources: &mut Sources,
) -> Result<(Vec<Binding>, Vec<String>)> {
    let (mut bindings, mut lacking) = (Vec::new(), Vec::new());
    for binding in items(owner, "ParameterBindings", "ParameterBinding")? {
        ssp::allow_only(binding, &["ParameterValues", "ParameterMapping"])?;
        let mut content = |holder: &Element, inline: Option<&Element>, kind: (&str, &str)| {
            let base = match holder.get("sourceBase") {
                Some("component") => component
                    .ok_or_else(|| holder.problem("a system has no component to look in"))?,
                _ => &document.base,
            };
            read_content(holder, inline, kind, base, sources)
        };
        let inline = binding.list("ParameterValues").next();
        let (set, file) =
            content(binding, inline, ("ParameterSet", "application/x-ssp-parameter-set"))?;
        let mapping = binding.child("ParameterMapping").map(|holder| {
            content(
                holder,
                contents(holder).next(),
                ("ParameterMapping", "application/x-ssp-parameter-mapping"),
            )
        });
        let mapping = mapping.transpose()?;
        let prefix = binding.get("prefix").unwrap_or_default();
        let values = parameters(&set, prefix, &document.root).with_context(|| file)?;
        let values = match mapping {
            Some((mapping, file)) => {
                mapped(&values, &mapping, &mut lacking).with_context(|| file)?
            }
            None => values,
        };
        bindings.extend(values.into_iter().map(|it| Binding {
            name: format!("{scope}{}", it.name),
            scope: scope.into(),
            ..it
        }));
    }
    Ok((bindings, lacking))
}

/// The root that is inline or in a file, and where that is.
fn read_content(
    holder: &Element,
    inline: Option<&Element>,
    (root, media_type): (&str, &str),
    base: &Base,
    sources: &mut Sources,
) -> Result<(Element, String)> {
    if let Some(other) = holder.get("type").filter(|&it| it != media_type) {
        return Err(unsupported(holder, format!("the type {other}")));
    }
    let (content, place) = match (holder.get("source").filter(|it| !it.is_empty()), inline) {
        (Some(source), None) => (Element::read(&sources.find(holder, base)?.0), source.to_owned()),
        (None, Some(inline)) => (Ok(inline.clone()), holder.place()),
        _ => return Err(holder.problem(format!("it needs either a source or a {root} within it"))),
    };
    let content = content.and_then(|it| check_root(&it, root).map(|()| it));
    Ok((content.with_context(|| place.clone())?, place))
}

fn parameters(set: &Element, prefix: &str, description: &Element) -> Result<Vec<Binding>> {
    ssp::allow_only(set, &["Parameters", "Enumerations", "Units"])?;
    let parameter = |parameter: &Element| {
        let typed =
            contents(parameter).next().ok_or_else(|| parameter.problem("it has no value"))?;
        let is_text = matches!(typed.name.as_str(), "String" | "Enumeration" | "Binary");
        ssp::type_of(typed)?;
        let texts: Vec<_> = match typed.get("value") {
            Some(list) if !is_text => list.split_whitespace().collect(),
            Some(text) => vec![text],
            None => contents(typed).map(|it| it.required("value")).collect::<Result<_>>()?,
        };
        // An inline set often leaves its units to the description around it.
        let units = if set.child("Units").is_some() { set } else { description };
        Ok(Binding {
            name: format!("{prefix}{}", parameter.required("name")?),
            scope: String::new(),
            texts: texts.into_iter().map(Into::into).collect(),
            unit: ssp::unit_of(typed, units)?,
            entry: None,
        })
    };
    items(set, "Parameters", "Parameter")?.into_iter().map(parameter).collect()
}

/// With a mapping, only the parameters that it names are applied.
fn mapped(
    values: &[Binding],
    mapping: &Element,
    lacking: &mut Vec<String>,
) -> Result<Vec<Binding>> {
    ssp::allow_only(mapping, &["MappingEntry"])?;
    let by_name: std::collections::HashMap<_, _> =
        values.iter().map(|it| (it.name.as_str(), it)).collect();
    let mut bindings = Vec::new();
    for entry in contents(mapping) {
        let (source, target) = (by_name.get(entry.required("source")?), entry.required("target")?);
        lacking.extend(entry.get("source").filter(|_| source.is_none()).map(Into::into));
        bindings.extend(source.map(|source| Binding {
            name: target.into(),
            scope: String::new(),
            texts: source.texts.clone(),
            unit: source.unit.clone().filter(|_| !entry.is_true("suppressUnitConversion")),
            entry: Some(entry.clone()),
        }));
    }
    Ok(bindings)
}

impl Binding {
    /// The values for `count` elements. One stands for all.
    pub fn check_count(&self, count: usize) -> Result<()> {
        ensure!(
            [1, count].contains(&self.texts.len()),
            "it takes {count} values, not {}",
            self.texts.len()
        );
        Ok(())
    }

    /// The value for the element at `index`, which belongs to a variable with that unit.
    pub fn value(
        &self,
        index: usize,
        variable: &Variable,
        (unit, is_difference): (Option<&Unit>, bool),
        description: &ModelDescription,
    ) -> Result<Value> {
        let mut text = self.texts[index % self.texts.len()].as_str();
        let mut steps =
            Vec::from_iter(Transformation::of_units(self.unit.as_ref(), unit, is_difference)?);
        match self
            .entry
            .as_ref()
            .map(|entry| (entry, entry.child("EnumerationMappingTransformation")))
        {
            // Its sources are the names of items that the variable need not have.
            Some((_, Some(map))) => {
                let entry = contents(map).find(|it| it.get("source") == Some(text));
                text = entry.map_or(Ok(text), |entry| entry.required("target"))?;
            }
            Some((entry, None)) => {
                steps.extend(Transformation::within(entry, [(variable, description); 2])?)
            }
            None => {}
        }
        Ok(Transformation::apply(
            &steps,
            &Value::parse(text, variable, description)?,
            variable.variable_type,
        ))
    }
}
