//! The ranges of variables.
#![allow(missing_docs, reason = "only the derive macro's output uses these")]

use std::fmt;

/// The values that a variable may be set to. Displays as the rule: "above 0 and at most 1".
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Range {
    pub min: f64,
    pub min_excluded: bool,
    pub max: f64,
    pub whole: bool,
}

impl Range {
    pub const FINITE: Self =
        Self { min: f64::MIN, min_excluded: false, max: f64::MAX, whole: false };

    pub const fn is_bounded(&self) -> bool {
        self.min > f64::MIN || self.max < f64::MAX
    }

    #[inline]
    pub const fn admits(&self, value: f64) -> bool {
        (value > self.min || value == self.min && !self.min_excluded)
            && value <= self.max
            && (!self.whole || value % 1.0 == 0.0)
    }
}

impl fmt::Display for Range {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(if self.whole { "a whole number" } else { "a finite number" })?;
        if self.min > f64::MIN {
            let relation = if self.min_excluded { "above" } else { "of at least" };
            write!(formatter, " {relation} {}", self.min)?;
        }
        if self.max < f64::MAX {
            write!(formatter, " up to {}", self.max)?;
        }
        Ok(())
    }
}
