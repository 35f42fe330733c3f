//! Units: in the header of a table, and from one to another.

use anyhow::{Result, bail};
use model_description::{BaseUnit, ModelDescription, Unit, Variable};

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
    has_mark.then_some(Conversion::linear(scale, 0.0))
}

/// From the values in one unit to those in another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Conversion {
    pub scale: f64,
    pub shift: f64,
    /// Whether it is `scale` over the value, as from siemens to ohm.
    pub is_inverse: bool,
}

impl Conversion {
    pub const NONE: Self = Self::linear(1.0, 0.0);

    pub const fn linear(scale: f64, shift: f64) -> Self {
        Self { scale, shift, is_inverse: false }
    }

    /// From one unit to another for the values of a variable. `None` stands for its own unit, if it has one.
    pub fn for_variable(
        [from, to]: [Option<&str>; 2],
        variable: &Variable,
        description: &ModelDescription,
    ) -> Result<Self> {
        let [from, to] = [from, to]
            .map(|unit| unit.or(description.unit_of(variable)).filter(|it| !it.is_empty()));
        let Some((from, to)) = from.zip(to) else { return Ok(Self::NONE) };
        Ok(Self::between(from, to, &description.unit_definitions)?
            .of_difference(description.is_relative(variable)))
    }

    /// A difference of 10 degC is 10 K.
    pub fn of_difference(self, is_difference: bool) -> Self {
        if is_difference { Self { shift: 0.0, ..self } } else { self }
    }

    /// A unit that is not among the `defined` ones means what it spells.
    pub fn between(from: &str, to: &str, defined: &[Unit]) -> Result<Self> {
        if from == to {
            return Ok(Self::NONE);
        }
        let unit = |name: &str| {
            let named = defined.iter().find(|unit| unit.name == name);
            named.cloned().unwrap_or(Unit { name: name.into(), ..Unit::default() })
        };
        Self::between_units(&unit(from), &unit(to))
    }

    /// For units from two files. One that has no definition means what it spells.
    pub fn between_units(from: &Unit, to: &Unit) -> Result<Self> {
        let mut displays = to.display_units.iter().filter(|_| from.name != to.name);
        if let Some(display) = displays.find(|display| display.name == from.name) {
            let factor = display.factor.unwrap_or(1.0);
            match display.inverse {
                Some(true) => return Ok(Self { is_inverse: true, ..Self::linear(factor, 0.0) }),
                _ if from.base_unit.is_none() => {
                    return Ok(Self::linear(1.0 / factor, -display.offset.unwrap_or(0.0) / factor));
                }
                _ => {}
            }
        }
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
        Ok(Self::linear(factors[0] / factors[1], (offsets[0] - offsets[1]) / factors[1]))
    }

    pub fn apply(self, value: f64) -> f64 {
        if self.is_inverse {
            return self.scale / value;
        }
        // Dividing by 1000 gives 0.009 where multiplying gives 0.009000000000000001.
        let divisor = (1.0 / self.scale).round();
        self.shift + if 1.0 / divisor == self.scale { value / divisor } else { value * self.scale }
    }
}
