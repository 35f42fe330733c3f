//! Start values from flags, and from JSON files: the results of `trim` and `fit`, or plain names and values.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};
use serde_json::Value;

use super::parsers::assignment;

#[derive(clap::Args)]
pub struct StartValues {
    /// Set a variable before initialization, an array as "1 2 3"; repeatable
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    start_value: Vec<(String, String)>,
    /// Take start values from the JSON of trim or fit, or from one such as {"mass": 2}; repeatable. --start-value overrides them
    #[arg(long, value_name = "FILE")]
    pub start_value_file: Vec<PathBuf>,
}

impl StartValues {
    /// Later ones win.
    pub fn read(&self) -> Result<Vec<(String, String)>> {
        let mut all = Vec::new();
        for path in &self.start_value_file {
            all.extend(read_file(path).with_context(|| format!("can't read {}", path.display()))?);
        }
        Ok([all, self.start_value.clone()].concat())
    }
}

fn read_file(path: &Path) -> Result<Vec<(String, String)>> {
    let json: Value = serde_json::from_str(&test_harness::read_text(path)?)?;
    let found = json["values"].as_object();
    ensure!(
        found.is_none() || json["converged"] != false,
        "it is from a search that found no solution"
    );
    let values = found
        .or(json.as_object())
        .context("it must be an object of names and values, such as {\"mass\": 2}")?;
    // What was given to the search, and then what that found.
    let given: Vec<(String, String)> = json
        .get("start_values")
        .filter(|_| found.is_some())
        .map_or(Ok(Vec::new()), |it| serde_json::from_value(it.clone()))?;
    let found = values
        .iter()
        .map(|(name, value)| Ok((name.clone(), text(value).with_context(|| name.clone())?)));
    given.into_iter().map(Ok).chain(found).collect()
}

fn text(value: &Value) -> Result<String> {
    Ok(match value {
        Value::String(text) => text.clone(),
        Value::Array(values) => values.iter().map(text).collect::<Result<Vec<_>>>()?.join(" "),
        Value::Number(_) | Value::Bool(_) => value.to_string(),
        _ => bail!("{value} is no value"),
    })
}

/// Pairs as a JSON object, in their order.
pub struct ByName<'a, T>(pub &'a [(String, T)]);

impl<T: Serialize> Serialize for ByName<'_, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut object = serializer.serialize_map(Some(self.0.len()))?;
        self.0.iter().try_for_each(|(name, value)| object.serialize_entry(name, value))?;
        object.end()
    }
}
