//! Unit definitions, and their derivation from a spelling such as `N.s/m` or `kg/(m.s2)`.

use std::f64::consts::PI;

use serde::{Deserialize, Serialize};
use serde_with::{apply, skip_serializing_none};

/// A `<Unit>`.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unit {
    /// The spelling that variables use.
    #[serde(rename = "@name")]
    pub name: String,
    /// What it is in SI.
    #[serde(rename = "BaseUnit")]
    pub base_unit: Option<BaseUnit>,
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

/// A spelling that is no product of known symbols.
#[derive(Debug, thiserror::Error)]
#[error(
    "unknown unit `{0}`: write one like `m/s2`, `N.s/m` or `kg/(m.s)` from the symbols {symbols}",
    symbols = SYMBOLS.map(|(symbol, ..)| symbol).join(" ")
)]
pub struct UnitError(String);

/// Symbol, factor, and the exponents of kg, m, s, A, K, mol, cd and rad.
const SYMBOLS: [(&str, f64, [i32; 8]); 38] = [
    ("kg", 1.0, [1, 0, 0, 0, 0, 0, 0, 0]),
    ("g", 1e-3, [1, 0, 0, 0, 0, 0, 0, 0]),
    ("m", 1.0, [0, 1, 0, 0, 0, 0, 0, 0]),
    ("mm", 1e-3, [0, 1, 0, 0, 0, 0, 0, 0]),
    ("cm", 1e-2, [0, 1, 0, 0, 0, 0, 0, 0]),
    ("km", 1e3, [0, 1, 0, 0, 0, 0, 0, 0]),
    ("L", 1e-3, [0, 3, 0, 0, 0, 0, 0, 0]),
    ("s", 1.0, [0, 0, 1, 0, 0, 0, 0, 0]),
    ("ms", 1e-3, [0, 0, 1, 0, 0, 0, 0, 0]),
    ("min", 60.0, [0, 0, 1, 0, 0, 0, 0, 0]),
    ("h", 3600.0, [0, 0, 1, 0, 0, 0, 0, 0]),
    ("Hz", 1.0, [0, 0, -1, 0, 0, 0, 0, 0]),
    ("A", 1.0, [0, 0, 0, 1, 0, 0, 0, 0]),
    ("K", 1.0, [0, 0, 0, 0, 1, 0, 0, 0]),
    ("degC", 1.0, [0, 0, 0, 0, 1, 0, 0, 0]),
    ("mol", 1.0, [0, 0, 0, 0, 0, 1, 0, 0]),
    ("cd", 1.0, [0, 0, 0, 0, 0, 0, 1, 0]),
    ("rad", 1.0, [0, 0, 0, 0, 0, 0, 0, 1]),
    ("deg", PI / 180.0, [0, 0, 0, 0, 0, 0, 0, 1]),
    ("rev", 2.0 * PI, [0, 0, 0, 0, 0, 0, 0, 1]),
    ("rpm", PI / 30.0, [0, 0, -1, 0, 0, 0, 0, 1]),
    ("%", 1e-2, [0, 0, 0, 0, 0, 0, 0, 0]),
    ("N", 1.0, [1, 1, -2, 0, 0, 0, 0, 0]),
    ("kN", 1e3, [1, 1, -2, 0, 0, 0, 0, 0]),
    ("Pa", 1.0, [1, -1, -2, 0, 0, 0, 0, 0]),
    ("kPa", 1e3, [1, -1, -2, 0, 0, 0, 0, 0]),
    ("bar", 1e5, [1, -1, -2, 0, 0, 0, 0, 0]),
    ("J", 1.0, [1, 2, -2, 0, 0, 0, 0, 0]),
    ("W", 1.0, [1, 2, -3, 0, 0, 0, 0, 0]),
    ("kW", 1e3, [1, 2, -3, 0, 0, 0, 0, 0]),
    ("C", 1.0, [0, 0, 1, 1, 0, 0, 0, 0]),
    ("V", 1.0, [1, 2, -3, -1, 0, 0, 0, 0]),
    ("Ohm", 1.0, [1, 2, -3, -2, 0, 0, 0, 0]),
    ("S", 1.0, [-1, -2, 3, 2, 0, 0, 0, 0]),
    ("F", 1.0, [-1, -2, 4, 2, 0, 0, 0, 0]),
    ("H", 1.0, [1, 2, -2, -2, 0, 0, 0, 0]),
    ("Wb", 1.0, [1, 2, -2, -1, 0, 0, 0, 0]),
    ("T", 1.0, [1, 0, -2, -1, 0, 0, 0, 0]),
];

impl Unit {
    /// The definition of the unit that `name` spells.
    pub fn parse(name: &str) -> Result<Self, UnitError> {
        let unknown = || UnitError(name.to_owned());
        let (mut factor, mut total) = (1.0, [0; 8]);
        for (symbol, power) in powers(name).ok_or_else(unknown)? {
            let (_, scale, exponents) =
                SYMBOLS.iter().find(|known| known.0 == symbol).ok_or_else(unknown)?;
            // Not `powi`, whose rounding depends on the platform.
            for _ in 0..power.abs() {
                factor = if power > 0 { factor * scale } else { factor / scale };
            }
            total = std::array::from_fn(|base| total[base] + power * exponents[base]);
        }
        let [kg, m, s, ampere, kelvin, mol, cd, rad] = total;
        let factor = (factor != 1.0).then_some(factor);
        let offset = (name == "degC").then_some(273.15);
        let base_unit = BaseUnit { kg, m, s, ampere, kelvin, mol, cd, rad, factor, offset };
        Ok(Self { name: name.to_owned(), base_unit: Some(base_unit) })
    }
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
