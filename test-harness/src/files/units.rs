//! Units: in the header of a table, and from one to another.

use anyhow::{Result, bail};
use model_description::{BaseUnit, Unit};

/// The name and the unit of `speed [m/s]` or `speed (m/s)`. An index is no unit.
pub fn split_unit(header: &str) -> Option<(&str, &str)> {
    let bracketed = header.strip_suffix(']').and_then(|rest| rest.rsplit_once('['));
    let (name, unit) = bracketed.or_else(|| header.strip_suffix(')')?.split_once(" ("))?;
    let is_index = !name.ends_with(' ') && unit.chars().all(|it| it.is_ascii_digit() || it == ',');
    (!is_index).then(|| (name.trim_end(), unit.trim()))
}

/// If the header is that of time, its unit: `Time`, `time [ms]`, `time(s)`, `time_s` or `time/s`.
pub fn time_unit(header: &str) -> Option<Conversion> {
    let lower = header.to_ascii_lowercase();
    let unit = lower.strip_prefix("time")?;
    let has_mark = unit.is_empty() || unit.trim_start().starts_with(['[', '(', '_', '/']);
    let scale = match unit.trim_matches([' ', '[', ']', '(', ')', '_', '/']) {
        "" | "s" | "sec" | "secs" | "seconds" => 1.0,
        "ms" | "msec" | "milliseconds" => 1e-3,
        "us" | "µs" | "μs" | "usec" | "microseconds" => 1e-6,
        "ns" => 1e-9,
        "min" | "minutes" => 60.0,
        "h" | "hours" => 3600.0,
        _ => return None,
    };
    has_mark.then_some(Conversion { scale, shift: 0.0 })
}

/// From the values in one unit to those in another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Conversion {
    pub scale: f64,
    pub shift: f64,
}

impl Conversion {
    pub const NONE: Self = Self { scale: 1.0, shift: 0.0 };

    /// A unit that is not among the `defined` ones means what it spells.
    pub fn between(from: &str, to: &str, defined: &[Unit]) -> Result<Self> {
        if from == to {
            return Ok(Self::NONE);
        }
        let named = |name: &str| defined.iter().find(|unit| unit.name == name);
        let mut displays = named(to).into_iter().flat_map(|unit| &unit.display_units);
        if let Some(display) = displays.find(|display| display.name == from) {
            let scale = 1.0 / display.factor.unwrap_or(1.0);
            return Ok(Self { scale, shift: -display.offset.unwrap_or(0.0) * scale });
        }
        let unit = |name: &str| {
            named(name).cloned().unwrap_or(Unit { name: name.into(), ..Unit::default() })
        };
        Self::between_units(&unit(from), &unit(to))
    }

    /// For units from two files. One that has no definition means what it spells.
    pub fn between_units(from: &Unit, to: &Unit) -> Result<Self> {
        let spelt = |unit: &Unit| Unit::parse(unit.name.trim_matches(['[', ']'])).ok()?.base_unit;
        let base = |unit: &Unit| unit.base_unit.or_else(|| spelt(unit));
        let dimension = |unit| BaseUnit { factor: None, offset: None, ..unit };
        // Tools differ in whether the radian is a dimension, so what the names spell is tried too.
        let mut meanings =
            [base(from).zip(base(to)), spelt(from).zip(spelt(to))].into_iter().flatten();
        let Some((source, target)) = meanings.find(|it| dimension(it.0) == dimension(it.1)) else {
            let unknown = [from, to].into_iter().find(|unit| base(unit).is_none());
            let (from, to) = (&from.name, &to.name);
            match unknown {
                _ if from == to => return Ok(Self::NONE),
                Some(Unit { name, .. }) => {
                    bail!("can't convert {from} to {to}, as {name} is no known unit")
                }
                None => bail!("{from} can't be converted to {to}"),
            }
        };
        let [factors, offsets] = [
            [source, target].map(|unit| unit.factor.unwrap_or(1.0)),
            [source, target].map(|unit| unit.offset.unwrap_or(0.0)),
        ];
        Ok(Self { scale: factors[0] / factors[1], shift: (offsets[0] - offsets[1]) / factors[1] })
    }

    pub fn apply(self, value: f64) -> f64 {
        // Dividing by 1000 gives 0.009 where multiplying gives 0.009000000000000001.
        let divisor = (1.0 / self.scale).round();
        self.shift + if 1.0 / divisor == self.scale { value / divisor } else { value * self.scale }
    }
}
