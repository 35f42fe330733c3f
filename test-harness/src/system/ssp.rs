//! The elements that SSP's files have in common: units, types and transformations.

use anyhow::{Context, Result, ensure};
use model_description::{BaseUnit, ModelDescription, Unit, Variable, VariableType};

use crate::files::units::Conversion;
use crate::files::value::Value;
use crate::files::xml::Element;
use crate::importer::fmu::{Fmu, Unsupported};

pub const GENERATION_TOOL: &str = "fmu-harness";

/// Children that only document, draw or sign. A tool may ignore them.
const DECORATIONS: [&str; 8] = [
    "Annotations",
    "MetaData",
    "Signature",
    "ElementGeometry",
    "ConnectorGeometry",
    "ConnectionGeometry",
    "SystemGeometry",
    "GraphicalElements",
];

pub fn unsupported(element: &Element, what: impl std::fmt::Display) -> anyhow::Error {
    anyhow::Error::new(Unsupported(format!("{what} is not supported"))).context(element.place())
}

/// The fixed step that another master's annotation asks for, anywhere below an element.
pub fn asked_step(element: &Element) -> Result<Option<f64>> {
    // Those of libcosim and ecos, and that of OMSimulator.
    if ["FixedStepAlgorithm", "FixedStepMaster"].contains(&element.name.as_str()) {
        let step = element.number("baseStepSize")?.or(element.number("stepSize")?);
        ensure!(
            step.is_none_or(|it: f64| it > 0.0 && it.is_finite()),
            element.problem("the step must be above 0")
        );
        return Ok(step);
    }
    let mut own = element.children.iter().filter(|child| child.name != "Elements");
    own.find_map(|child| asked_step(child).transpose()).transpose()
}

/// The children that matter to a simulation.
pub fn contents(element: &Element) -> impl Iterator<Item = &Element> {
    element.children.iter().filter(|child| !DECORATIONS.contains(&child.name.as_str()))
}

/// Refuses any other child that matters, rather than skip it.
pub fn allow_only(element: &Element, known: &[&str]) -> Result<()> {
    let other = contents(element).find(|child| !known.contains(&child.name.as_str()));
    other.map_or(Ok(()), |other| {
        Err(unsupported(other, format!("{} within {}", other.name, element.name)))
    })
}

/// The items of a list such as `Connectors`, which must all have that name.
pub fn items<'a>(element: &'a Element, list: &'a str, item: &str) -> Result<Vec<&'a Element>> {
    let lists = element.children.iter().filter(|child| child.name == list);
    lists.clone().try_for_each(|list| allow_only(list, &[item]))?;
    Ok(lists.flat_map(contents).collect())
}

pub fn check_root(root: &Element, name: &str) -> Result<()> {
    ensure!(root.name == name, root.problem(format!("a {name} should be here")));
    match root.get("version").map(str::trim) {
        Some(version) if !version.starts_with("1.") && !version.starts_with("2.") => {
            Err(unsupported(root, format!("version {version} of SSP")))
        }
        _ => Ok(()),
    }
}

/// The type that an element such as `Real` stands for.
pub fn type_of(element: &Element) -> Result<VariableType> {
    match element.name.as_str() {
        "Real" => Ok(VariableType::Float64),
        "Integer" => Ok(VariableType::Int32),
        name => name
            .parse()
            .ok()
            .filter(|&it| it != VariableType::Clock)
            .ok_or_else(|| unsupported(element, format!("the type {name}"))),
    }
}

/// The unit that a type's element names, as the file with that `root` defines it.
pub fn unit_of(element: &Element, root: &Element) -> Result<Option<Unit>> {
    let Some(name) = element.get("unit").filter(|name| !name.is_empty()) else { return Ok(None) };
    let definition = root.list("Units").find(|unit| unit.get("name") == Some(name));
    let base = |base: &Element| {
        let power = |name| base.number(name).map(Option::unwrap_or_default);
        anyhow::Ok(BaseUnit {
            kg: power("kg")?,
            m: power("m")?,
            s: power("s")?,
            ampere: power("A")?,
            kelvin: power("K")?,
            mol: power("mol")?,
            cd: power("cd")?,
            rad: power("rad")?,
            factor: base.number("factor")?,
            offset: base.number("offset")?,
        })
    };
    // The schema demands a BaseUnit, so tools write an empty one for a unit that they don't know.
    let base_unit =
        definition.and_then(|it| it.child("BaseUnit")).filter(|it| !it.attributes.is_empty());
    Ok(Some(Unit {
        name: name.into(),
        base_unit: base_unit.map(base).transpose()?,
        ..Unit::default()
    }))
}

pub fn unit_element(unit: &Unit) -> Element {
    let BaseUnit { kg, m, s, ampere, kelvin, mol, cd, rad, factor, offset } =
        unit.base_unit.unwrap_or_default();
    let powers = [
        ("kg", kg),
        ("m", m),
        ("s", s),
        ("A", ampere),
        ("K", kelvin),
        ("mol", mol),
        ("cd", cd),
        ("rad", rad),
    ];
    let powers = powers.map(|(name, power)| (name, (power != 0).then_some(f64::from(power))));
    let numbers = powers.into_iter().chain([("factor", factor), ("offset", offset)]);
    let attributes = numbers.filter_map(|(name, number)| Some((name.into(), number?.to_string())));
    let base = Element { attributes: attributes.collect(), ..Element::new("ssc:BaseUnit") };
    Element::new("ssc:Unit").with("name", &unit.name).holding([base])
}

/// A variable's unit, as its FMU defines it.
pub fn unit_in(fmu: &Fmu, variable: &Variable) -> Option<Unit> {
    let name = fmu.description().unit_of(variable).filter(|name| !name.is_empty())?;
    let defined = fmu.description().unit_definitions.iter().find(|unit| unit.name == name);
    Some(defined.cloned().unwrap_or(Unit { name: name.into(), ..Unit::default() }))
}

/// What a connection or a mapping does to a value.
#[derive(Clone, Debug, PartialEq)]
pub enum Transformation {
    Linear(Conversion),
    /// From one unit to another.
    Unit(Conversion),
    /// Pairs of a source and a target. Other values stay as they are.
    Map(Vec<(Value, Value)>),
}

impl Transformation {
    /// The one within `parent`, if there is one, between variables of these two descriptions.
    pub fn within(
        parent: &Element,
        [from, to]: [(&Variable, &ModelDescription); 2],
    ) -> Result<Option<Self>> {
        let Some(element) = contents(parent).next() else { return Ok(None) };
        let is_float = to.0.variable_type.is_float();
        let entry = |entry: &Element| {
            let value = |side, (variable, description)| {
                Value::parse(entry.required(side)?, variable, description)
                    .with_context(|| entry.place())
            };
            anyhow::Ok((value("source", from)?, value("target", to)?))
        };
        Ok(Some(match element.name.as_str() {
            "LinearTransformation" if is_float => Self::Linear(Conversion::linear(
                element.number("factor")?.unwrap_or(1.0),
                element.number("offset")?.unwrap_or(0.0),
            )),
            "BooleanMappingTransformation"
            | "IntegerMappingTransformation"
            | "EnumerationMappingTransformation"
                if !is_float =>
            {
                Self::Map(contents(element).map(entry).collect::<Result<_>>()?)
            }
            name => {
                return Err(unsupported(
                    element,
                    format!("{name} to the {} {}", to.0.variable_type, to.0.name),
                ));
            }
        }))
    }

    /// From one unit to another, if both are known and they differ.
    pub fn of_units(
        from: Option<&Unit>,
        to: Option<&Unit>,
        is_difference: bool,
    ) -> Result<Option<Self>> {
        let conversion = from.zip(to).map(|(from, to)| Conversion::between_units(from, to));
        Ok(conversion
            .transpose()?
            .map(|it| it.of_difference(is_difference))
            .filter(|it| *it != Conversion::NONE)
            .map(Self::Unit))
    }

    /// The transformation that undoes it, if there is one.
    pub fn inverse(&self) -> Option<Self> {
        match self {
            Self::Unit(line) if line.is_inverse => Some(self.clone()),
            Self::Linear(line) | Self::Unit(line) => (line.scale != 0.0).then(|| {
                Self::Linear(Conversion::linear(1.0 / line.scale, -line.shift / line.scale))
            }),
            Self::Map(pairs) => {
                Some(Self::Map(pairs.iter().map(|it| (it.1.clone(), it.0.clone())).collect()))
            }
        }
    }

    /// Applies each in turn, and gives the value as a variable of that type holds it.
    pub fn apply(all: &[Self], value: &Value, kind: VariableType) -> Value {
        let step = |value: Value, transformation: &Self| match (transformation, value.number()) {
            (Self::Linear(line) | Self::Unit(line), Some(number)) => {
                Value::Float(if line.is_inverse {
                    line.apply(number)
                } else {
                    line.shift + line.scale * number
                })
            }
            (Self::Map(pairs), _) => {
                pairs.iter().find(|it| it.0 == value).map_or(value, |it| it.1.clone())
            }
            _ => value,
        };
        match (all.iter().fold(value.clone(), step), kind) {
            (Value::Float(number), VariableType::Float32) => Value::Float32(number as f32),
            (Value::Float32(number), VariableType::Float64) => Value::Float(number.into()),
            (value, _) => value,
        }
    }
}
