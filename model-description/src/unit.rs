//! Unit definitions.

use model_description_units::{Definition, UnitError};
use serde::{Deserialize, Serialize};
use serde_with::{apply, skip_serializing_none};

/// A `<Unit>`.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Unit {
    /// The spelling that variables use.
    #[serde(rename = "@name")]
    pub name: String,
    /// What it is in SI.
    #[serde(rename = "BaseUnit")]
    pub base_unit: Option<BaseUnit>,
    /// Other units that a tool may show its values in.
    #[serde(rename = "DisplayUnit", default)]
    pub display_units: Vec<DisplayUnit>,
}

/// A `<DisplayUnit>`. The value to show is `factor · value + offset`, or if inverse `factor / value`.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs)]
#[non_exhaustive]
pub struct DisplayUnit {
    #[serde(rename = "@name")]
    pub name: String,
    #[serde(rename = "@factor")]
    pub factor: Option<f64>,
    #[serde(rename = "@offset")]
    pub offset: Option<f64>,
    #[serde(rename = "@inverse")]
    pub inverse: Option<bool>,
}

/// Exponents of the SI base units and the radian. The SI value is `factor · value + offset`.
#[apply(i32 => #[serde(default, skip_serializing_if = "is_zero")])]
#[skip_serializing_none]
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct BaseUnit {
    #[serde(rename = "@kg")]
    pub kg: i32,
    #[serde(rename = "@m")]
    pub m: i32,
    #[serde(rename = "@s")]
    pub s: i32,
    #[serde(rename = "@A")]
    pub ampere: i32,
    #[serde(rename = "@K")]
    pub kelvin: i32,
    #[serde(rename = "@mol")]
    pub mol: i32,
    #[serde(rename = "@cd")]
    pub cd: i32,
    #[serde(rename = "@rad")]
    pub rad: i32,
    #[serde(rename = "@factor")]
    pub factor: Option<f64>,
    #[serde(rename = "@offset")]
    pub offset: Option<f64>,
}

fn is_zero(exponent: &i32) -> bool {
    *exponent == 0
}

impl Unit {
    /// The definition of the unit that `name` spells.
    pub fn parse(name: &str) -> Result<Self, UnitError> {
        Self::parse_with(name, &[])
    }

    /// The same with more symbols, each defined like `furlong = 201.168 m`.
    pub fn parse_with(name: &str, definitions: &[&str]) -> Result<Self, UnitError> {
        let Definition { factor, offset, exponents } = Definition::parse(name, definitions)?;
        let ([kg, m, s, ampere, kelvin, mol, cd, rad], factor) =
            (exponents, (factor != 1.0).then_some(factor));
        let base_unit = BaseUnit { kg, m, s, ampere, kelvin, mol, cd, rad, factor, offset };
        Ok(Self { name: name.to_owned(), base_unit: Some(base_unit), display_units: Vec::new() })
    }

    /// Adds a display unit, which must measure the same kind of thing.
    pub fn display_as(&mut self, other: &Self) -> Result<(), UnitError> {
        let [from, to] = [&*self, other].map(|unit| unit.base_unit.unwrap_or_default());
        if (BaseUnit { factor: to.factor, offset: to.offset, ..from }) != to {
            return Err(UnitError::cannot_display(&self.name, &other.name));
        }
        if self.display_units.iter().all(|known| known.name != other.name) {
            let scale = to.factor.unwrap_or(1.0);
            let offset = (from.offset.unwrap_or(0.0) - to.offset.unwrap_or(0.0)) / scale;
            let (factor, offset) =
                (Some(from.factor.unwrap_or(1.0) / scale), (offset != 0.0).then_some(offset));
            self.display_units.push(DisplayUnit {
                name: other.name.clone(),
                factor,
                offset,
                inverse: None,
            });
        }
        Ok(())
    }
}
