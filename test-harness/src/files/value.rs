//! One value of any FMI type.

use std::fmt;

use anyhow::{Context, Result, bail};
use model_description::{ModelDescription, Variable, VariableType};
use serde::{Deserialize, Serialize};

/// One value of a variable. Two floats are equal if their bits are.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Value {
    /// A Float64.
    Float(f64),
    /// A Float32, which prints with fewer digits.
    Float32(f32),
    /// Any integer type, or an enumeration.
    Integer(i128),
    /// A Boolean.
    Boolean(bool),
    /// A String, or a Binary in hexadecimal.
    Text(String),
}

impl Value {
    /// Reads a value for a variable. An enumeration also takes an item's name.
    pub fn parse(text: &str, variable: &Variable, description: &ModelDescription) -> Result<Self> {
        let kind = variable.variable_type;
        let mut items = description.declared_type(variable).into_iter().flat_map(|it| &it.items);
        if let Some(item) = items
            .clone()
            .find(|item| item.name == text)
            .or_else(|| items.find(|item| item.name == text.trim()))
        {
            return Ok(Self::Integer(item.value.into()));
        }
        let text = if kind == VariableType::String { text } else { text.trim() };
        match (kind, text.parse()) {
            (VariableType::String | VariableType::Binary, _) => Ok(Self::Text(text.to_owned())),
            // Straight to an integer, since a float would round the large ones.
            (_, Ok(integer)) if kind != VariableType::Boolean && !kind.is_float() => {
                Ok(Self::Integer(integer))
            }
            _ => {
                let number = match kind {
                    VariableType::Boolean => parse_number(text),
                    _ => text.parse().ok(),
                };
                let number = number.filter(|number: &f64| !number.is_nan());
                Self::from_number(
                    number.with_context(|| format!("{text:?} is no {kind} value"))?,
                    kind,
                )
            }
        }
    }

    /// Reads a value as a description spells it, where a float may be `NaN` and an enumeration is a
    /// number.
    pub(crate) fn declared(text: &str, variable: &Variable) -> Result<Self> {
        match text.trim().parse() {
            Ok(number) if variable.variable_type.is_float() => {
                Self::from_number(number, variable.variable_type)
            }
            _ => Self::parse(text, variable, &ModelDescription::default()),
        }
    }

    /// The words of a cell that should hold `count` values. A lone value may have spaces in it.
    pub(crate) fn split(cell: &str, count: usize) -> Vec<&str> {
        if count == 1 { vec![cell] } else { cell.split_whitespace().collect() }
    }

    /// A number as a value of the given type, if it is one.
    pub fn from_number(number: f64, kind: VariableType) -> Result<Self> {
        Ok(match kind {
            VariableType::Float64 => Self::Float(number),
            VariableType::Float32 => Self::Float32(number as f32),
            VariableType::Boolean if number == 0.0 || number == 1.0 => Self::Boolean(number == 1.0),
            VariableType::Boolean => bail!("{number} is no Boolean; write true, false, 1 or 0"),
            VariableType::String | VariableType::Binary => bail!("a {kind} takes text"),
            _ if number.fract() == 0.0 => Self::Integer(number as i128),
            _ => bail!("{number} is no whole number, as the type {kind} needs"),
        })
    }

    /// The value as a number, with 0 and 1 for a Boolean. Text has none.
    pub fn number(&self) -> Option<f64> {
        match *self {
            Self::Float(number) => Some(number),
            Self::Float32(number) => Some(number.into()),
            Self::Integer(number) => Some(number as f64),
            Self::Boolean(flag) => Some(flag.into()),
            Self::Text(_) => None,
        }
    }
}

/// A number, or `true` or `false` in any letter case.
pub(crate) fn parse_number(text: &str) -> Option<f64> {
    let flag = || ["false", "true"].iter().position(|word| word.eq_ignore_ascii_case(text));
    text.parse().ok().or_else(|| Some(flag()? as f64))
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Text(left), Self::Text(right)) => left == right,
            (Self::Integer(left), Self::Integer(right)) => left == right,
            _ => self.number().map(f64::to_bits) == other.number().map(f64::to_bits),
        }
    }
}

/// The shortest text that reads back exactly. Booleans are 0 and 1, which every tool reads.
impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let mut plain =
            |digits: &str| formatter.write_str(digits.strip_suffix(".0").unwrap_or(digits));
        match self {
            Self::Float(number) => plain(zmij::Buffer::new().format(*number)),
            Self::Float32(number) => plain(zmij::Buffer::new().format(*number)),
            Self::Integer(number) => number.fmt(formatter),
            Self::Boolean(flag) => u8::from(*flag).fmt(formatter),
            Self::Text(text) => formatter.write_str(text),
        }
    }
}
