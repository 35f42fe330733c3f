//! Unit definitions, and their derivation from a spelling such as `N.s/m` or `kg/(m.s2)`.

use serde::{Deserialize, Serialize};
use serde_with::{apply, skip_serializing_none};

use crate::symbols::{self, Meaning};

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

/// A `<DisplayUnit>`. The value to show is `factor · value + offset`.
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

/// A spelling that is no product of known symbols, or a unit that doesn't suit its use.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct UnitError(String);

impl Unit {
    /// The definition of the unit that `name` spells.
    pub fn parse(name: &str) -> Result<Self, UnitError> {
        Self::parse_with(name, &[])
    }

    /// The same with more symbols, each defined like `furlong = 201.168 m`.
    pub fn parse_with(name: &str, definitions: &[&str]) -> Result<Self, UnitError> {
        let defined = definitions.iter().map(|text| define(text)).collect::<Result<Vec<_>, _>>()?;
        if let Some((symbol, _)) =
            defined.iter().find(|a| defined.iter().any(|b| a.0 == b.0 && a.1 != b.1))
        {
            return Err(UnitError(format!("the unit `{symbol}` has two definitions")));
        }
        let (factor, [kg, m, s, ampere, kelvin, mol, cd, rad]) = meaning(name, &defined)?;
        let (factor, offset) = ((factor != 1.0).then_some(factor), symbols::offset(name));
        let base_unit = BaseUnit { kg, m, s, ampere, kelvin, mol, cd, rad, factor, offset };
        Ok(Self { name: name.to_owned(), base_unit: Some(base_unit), display_units: Vec::new() })
    }

    /// Adds a display unit, which must measure the same kind of thing.
    pub fn display_as(&mut self, other: &Self) -> Result<(), UnitError> {
        let [from, to] = [&*self, other].map(|unit| unit.base_unit.unwrap_or_default());
        if (BaseUnit { factor: to.factor, offset: to.offset, ..from }) != to {
            return Err(UnitError(format!(
                "`{}` can't be displayed as `{}`",
                self.name, other.name
            )));
        }
        if self.display_units.iter().all(|known| known.name != other.name) {
            let scale = to.factor.unwrap_or(1.0);
            let offset = (from.offset.unwrap_or(0.0) - to.offset.unwrap_or(0.0)) / scale;
            let (factor, offset) =
                (Some(from.factor.unwrap_or(1.0) / scale), (offset != 0.0).then_some(offset));
            self.display_units.push(DisplayUnit { name: other.name.clone(), factor, offset });
        }
        Ok(())
    }
}

fn meaning(name: &str, defined: &[(&str, Meaning)]) -> Result<Meaning, UnitError> {
    let unknown = || {
        UnitError(format!(
            "unknown unit `{name}`: write one like `m/s2`, `N.s/m` or `kg/(m.s)` from {}; or add \
             an option like `define = \"stone = 6.35 kg\"`",
            symbols::listed()
        ))
    };
    let (mut factor, mut total) = (1.0, [0; 8]);
    for (symbol, power) in powers(name).ok_or_else(unknown)? {
        let own = defined.iter().find(|known| known.0 == symbol).map(|known| known.1);
        let (scale, exponents) = own.or_else(|| symbols::find(symbol)).ok_or_else(unknown)?;
        // Not `powi`, whose rounding depends on the platform.
        for _ in 0..power.abs() {
            factor = if power > 0 { factor * scale } else { factor / scale };
        }
        total = std::array::from_fn(|base| total[base] + power * exponents[base]);
    }
    Ok((factor, total))
}

fn define(text: &str) -> Result<(&str, Meaning), UnitError> {
    let wrong = || UnitError(format!("`{text}` is no definition like `furlong = 201.168 m`"));
    let (symbol, size) = text.split_once('=').ok_or_else(wrong)?;
    let (symbol, (count, unit)) =
        (symbol.trim(), size.trim().split_once(' ').unwrap_or((size, "1")));
    let count = count
        .trim()
        .parse()
        .ok()
        .filter(|it: &f64| it.is_normal() && *it > 0.0)
        .ok_or_else(wrong)?;
    if symbol.is_empty() || !symbol.chars().all(|c| c.is_alphabetic() || c == '_') {
        return Err(wrong());
    }
    if symbols::find(symbol).is_some() {
        return Err(UnitError(format!("`{symbol}` is a known unit already; choose another name")));
    }
    let (factor, exponents) = meaning(unit.trim(), &[])?;
    Ok((symbol, (count * factor, exponents)))
}

/// The unit of a quantity's rate of change: `m/s2` for `m/s`, and `1/s` for `1`.
pub fn per_second(unit: &str) -> Option<String> {
    let mut powers = powers(unit)?;
    match powers.iter_mut().find(|(symbol, _)| *symbol == "s") {
        Some((_, power)) => *power -= 1,
        None => powers.push(("s", -1)),
    }
    let side = |sign: i32| -> Vec<String> {
        let spell = |&(symbol, power): &(&str, i32)| match power * sign {
            ..=0 => None,
            1 => Some(symbol.to_owned()),
            power => Some(format!("{symbol}{power}")),
        };
        powers.iter().filter_map(spell).collect()
    };
    let above = if side(1).is_empty() { "1".to_owned() } else { side(1).join(".") };
    Some(match side(-1).as_slice() {
        [] => above,
        [below] => format!("{above}/{below}"),
        below => format!("{above}/({})", below.join(".")),
    })
}

fn powers(unit: &str) -> Option<Vec<(&str, i32)>> {
    let (above, below) = unit.split_once('/').unwrap_or((unit, "1"));
    let below = match below.strip_prefix('(') {
        Some(bracketed) => bracketed.strip_suffix(')')?,
        // `a/b.c` could mean either of two things.
        None if below.contains('.') => return None,
        None => below,
    };
    let terms = above.split('.').map(|term| (term, 1)).chain(below.split('.').map(|t| (t, -1)));
    let power = |(term, sign): (_, i32)| {
        let symbol = str::trim_end_matches(term, |c: char| c.is_ascii_digit() || c == '-');
        let digits = &term[symbol.len()..];
        let power: i8 = if digits.is_empty() { 1 } else { digits.parse().ok()? };
        Some((symbol, sign * i32::from(power)))
    };
    terms.filter(|(term, _)| *term != "1").map(power).collect()
}
