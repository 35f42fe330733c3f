//! One mistake of an importer.

use std::fmt;

use serde::Serialize;

#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub rule: String,
    /// The FMI function, if the mistake lies in a call.
    pub call: Option<String>,
    /// The section of the standard, such as `FMI 3.0.2, 2.2.4`, if the rule comes from there.
    pub section: Option<String>,
    pub detail: String,
}

impl Finding {
    pub fn new(rule: &str, detail: impl Into<String>) -> Self {
        Self { rule: rule.into(), call: None, section: None, detail: detail.into() }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.rule)?;
        self.call.iter().try_for_each(|call| write!(formatter, " in {call}"))?;
        write!(formatter, ": {}", self.detail)?;
        self.section.iter().try_for_each(|section| write!(formatter, " [{section}]"))
    }
}
