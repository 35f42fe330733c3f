//! What a unit's spelling, such as `N.s/m` or `kg/(m.s2)`, means in SI.
//!
//! This is a crate of its own, without dependencies, because the derive macro checks units. Whatever
//! a macro depends on is compiled a second time, and before any plant.
#![forbid(unsafe_code)]

mod symbols;

use std::fmt;

use symbols::Meaning;

/// A unit in SI: a value in it is `factor · value + offset` there.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Definition {
    /// The size of the unit.
    pub factor: f64,
    /// Only a scale of temperature has one.
    pub offset: Option<f64>,
    /// The powers of kg, m, s, A, K, mol, cd and rad.
    pub exponents: [i32; 8],
}

/// A spelling that is no product of known symbols, or a unit that doesn't suit its use.
#[derive(Debug)]
pub struct UnitError(String);

impl UnitError {
    /// The display unit measures another kind of thing than the unit.
    pub fn cannot_display(unit: &str, display_unit: &str) -> Self {
        Self(format!("`{unit}` can't be displayed as `{display_unit}`"))
    }
}

impl fmt::Display for UnitError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for UnitError {}

impl Definition {
    /// Reads a spelling. `definitions` adds symbols, each written like `furlong = 201.168 m`.
    pub fn parse(name: &str, definitions: &[&str]) -> Result<Self, UnitError> {
        let defined = definitions.iter().map(|text| define(text)).collect::<Result<Vec<_>, _>>()?;
        if let Some((symbol, _)) =
            defined.iter().find(|a| defined.iter().any(|b| a.0 == b.0 && a.1 != b.1))
        {
            return Err(UnitError(format!("the unit `{symbol}` has two definitions")));
        }
        let (factor, exponents) = meaning(name, &defined)?;
        Ok(Self { factor, offset: symbols::offset(name), exponents })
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
