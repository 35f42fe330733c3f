//! Limits on signals, which make a flight pass or fail.

use std::ops::RangeInclusive;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::importer::instance::Instance;
use crate::importer::selection::Selection;

/// A range that a signal must keep to.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Limit {
    /// A variable, an array or a pattern.
    pub name: String,
    /// The values that it may have.
    pub values: RangeInclusive<f64>,
    /// When that holds.
    pub times: RangeInclusive<f64>,
}

/// What a limit's signal has done so far.
#[derive(Serialize, Deserialize)]
pub struct Watch {
    limit: Limit,
    /// The least and the greatest value within the times.
    extent: Option<[f64; 2]>,
    breach: Option<String>,
    /// The latest time that the vehicle has been at.
    reached: f64,
}

impl Watch {
    pub fn new(limit: &Limit) -> Self {
        Self { limit: limit.clone(), extent: None, breach: None, reached: f64::MIN }
    }

    pub fn look(&mut self, instance: &mut Instance, selection: &mut Selection) -> Result<()> {
        self.reached = self.reached.max(instance.time());
        if self.limit.times.contains(&instance.time()) {
            instance.read(selection)?;
            for (at, value) in selection.numbers().enumerate() {
                let [least, greatest] = self.extent.get_or_insert([value; 2]);
                (*least, *greatest) = (least.min(value), greatest.max(value));
                if self.breach.is_none() && !self.limit.values.contains(&value) {
                    self.breach = Some(format!(
                        "{} is {value} at t = {}",
                        selection.element_names()[at],
                        instance.time()
                    ));
                }
            }
        }
        Ok(())
    }

    /// Whether it held, and a line that says so. Times that the flight did not get through are no pass.
    pub fn verdict(&self, slack: f64) -> (bool, String) {
        let (Limit { name, values, times }, end) = (&self.limit, *self.limit.times.end());
        let within = format!("{} to {}", values.start(), values.end());
        match (&self.breach, self.extent) {
            (Some(breach), _) => (false, format!("FAIL {breach}, outside {within}")),
            (None, None) => (
                false,
                format!(
                    "FAIL {name} was never judged, as no step ended from t = {} to {end}",
                    times.start()
                ),
            ),
            _ if end.is_finite() && self.reached < end - slack => (
                false,
                format!("FAIL {name} was judged only until t = {}, and not {end}", self.reached),
            ),
            (None, Some([least, greatest])) => (
                true,
                format!("pass {name} stayed from {least:.6} to {greatest:.6}, within {within}"),
            ),
        }
    }
}
